"""A decision's classifiers, in the order in which the cascade would ask them."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractItemView,
    QFrame,
    QHeaderView,
    QSizePolicy,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from kiosk.domain.decision import Decision, Vote
from kiosk.experts.classifiers import plain_name
from kiosk.fusion.rules import CASCADE_DEPTH
from kiosk.text.wording import who
from kiosk.ui import theme
from kiosk.ui.theme import Tone


class Table(QTableWidget):
    """Read-only rows of plain text; the column `wide` takes the spare room."""

    def __init__(self, columns: Sequence[str], wide: int) -> None:
        super().__init__(0, len(columns))
        self.setHorizontalHeaderLabels(list(columns))
        theme.plain_table(self)
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setSectionResizeMode(wide, QHeaderView.ResizeMode.Stretch)

    def fill(self, rows: Sequence[Sequence[tuple[str, Tone]]]) -> None:
        """Each cell is its text and its tone."""
        self.setRowCount(0)
        self.setRowCount(len(rows))
        for row, cells in enumerate(rows):
            for column, (text, tone) in enumerate(cells):
                item = QTableWidgetItem(text)
                item.setForeground(theme.colour(tone))
                self.setItem(row, column, item)
        for column in range(self.columnCount()):
            self.resizeColumnToContents(column)


class VoteTable(Table):
    """Each classifier's vote or abstention, in a table that is as tall as its rows."""

    def __init__(self) -> None:
        super().__init__(["Classifier", "Candidate", "Score", "Confidence", "Reliability", "Says"], wide=1)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName("The classifiers")

    def show_decision(self, decision: Decision, names: Mapping[int, str]) -> None:
        rows = []
        for name, vote in decision.votes.items():
            figures = f"{vote.score:.2f}", f"{vote.confidence:.2f}", f"{vote.reliability:.1%}"
            cells = plain_name(name), who(vote.candidate, names), *figures, "accept" if vote.accepts else "reject"
            rows.append([(text, Tone.TEXT if name in decision.path else Tone.MUTED) for text in cells])
        for name, reason in decision.abstentions.items():
            rows.append([(text, Tone.MUTED) for text in (plain_name(name), reason, "", "", "", "abstains")])
        self.fill(rows)
        self.setFixedHeight(self.verticalHeader().length() + self.horizontalHeader().sizeHint().height() + 14)
        self.setVisible(bool(rows))


class _Step(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("step")
        self.title, self.figures, self.says = theme.label(), theme.label(role="caption"), theme.label()
        self.setLayout(theme.column(self.title, self.figures, self.says, None, spacing=2))


class CascadePath(QWidget):
    """The most reliable classifiers, in the order of asking, as far as the one that decided."""

    def __init__(self) -> None:
        super().__init__()
        self.steps = [_Step() for _ in range(CASCADE_DEPTH)]
        self._arrows = [theme.label("→", "heading", wrap=False) for _ in self.steps]
        layout = theme.row(spacing=6)
        for arrow, step in zip(self._arrows, self.steps, strict=True):
            layout.addWidget(arrow)
            layout.addWidget(step, 1)
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.setAccessibleName("The cascade's path")

    def show_decision(self, decision: Decision, names: Mapping[int, str]) -> None:
        """Under a rule that asks all at once, one from further back may decide, and then takes the last place."""
        shown = list(decision.lineup[:CASCADE_DEPTH])
        if decision.decided_by and decision.decided_by not in shown:
            shown[-1] = decision.decided_by
        for index, (arrow, step) in enumerate(zip(self._arrows, self.steps, strict=True)):
            step.setVisible(index < len(shown))
            arrow.setVisible(0 < index < len(shown))
            if index >= len(shown):
                continue
            name, vote = shown[index], decision.votes[shown[index]]
            asked, says, tone = name in decision.path, "Not asked", Tone.MUTED
            if name == decision.decided_by:
                says, tone = _verdict(decision, vote, names)
            elif asked:
                says, tone = "Not sure enough", Tone.TEXT
            step.title.setText(plain_name(name))
            step.figures.setText(f"Reliability {vote.reliability:.1%}\nConfidence {vote.confidence:.2f}")
            step.says.setText(says)
            theme.tint(step.says, tone)
            theme.tint(step.title, Tone.TEXT if asked else Tone.MUTED)
            theme.tint(arrow, Tone.TEXT if asked else Tone.LINE)
            step.setProperty("state", str(tone))
            step.style().polish(step)
        self.setVisible(bool(shown))


def _verdict(decision: Decision, vote: Vote, names: Mapping[int, str]) -> tuple[str, Tone]:
    """What the deciding classifier said, with the first check that overruled it."""
    if decision.checks.get("Cascade") and decision.checks.get("Confident") is False:
        return "? None is confident", Tone.UNSURE
    if not vote.accepts:
        return "✕ Rejects", Tone.BAD
    if failed := [name for name, passed in decision.checks.items() if not passed]:
        return f"Accepts {who(vote.candidate, names)}, but fails “{failed[0]}”", Tone.BAD
    return f"✓ Accepts {who(vote.candidate, names)}", Tone.GOOD
