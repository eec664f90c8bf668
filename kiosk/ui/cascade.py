"""A decision's classifiers, in the order in which the cascade would ask them."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem

from kiosk.domain.decision import Decision
from kiosk.ui import theme

_PLAIN_NAMES = {
    "A": "Phrase (A)",
    "L": "Lips (L)",
    "F": "Eigenfaces (F)",
    "ALms": "Phrase, lips (ALms)",
    "M0": "Phrase, face, lips (M0)",
    "M1": "Phrase, face (M1)",
    "M2": "Face, lips (M2)",
    "B0": "Texture, voice (B0)",
    "N0": "Both networks (N0)",
    "time-varying": "Voice and lips in time",
    "face-texture": "Face texture",
    "face-pattern": "Face pattern",
    "lip-sync": "Lip sync",
    "voice-gmm": "Voice model",
    "gmm-a": "Voice stream",
    "face-net": "Face network",
    "voice-net": "Voice network",
}


def plain_name(classifier: str) -> str:
    return _PLAIN_NAMES.get(classifier, classifier)


def who(number: int | None, names: Mapping[int, str]) -> str:
    return "" if number is None else names.get(number, f"Removed member {number}")


class Table(QTableWidget):
    """Read-only rows of plain text; the column `wide` takes the spare room."""

    def __init__(self, columns: Sequence[str], wide: int) -> None:
        super().__init__(0, len(columns))
        self.setHorizontalHeaderLabels(list(columns))
        theme.plain_table(self)
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setSectionResizeMode(wide, QHeaderView.ResizeMode.Stretch)

    def fill(self, rows: Sequence[Sequence[tuple[str, str]]]) -> None:
        """Each cell is its text and its colour."""
        self.setRowCount(0)
        self.setRowCount(len(rows))
        for row, cells in enumerate(rows):
            for column, (text, colour) in enumerate(cells):
                item = QTableWidgetItem(text)
                item.setForeground(QColor(colour))
                self.setItem(row, column, item)
        for column in range(self.columnCount()):
            self.resizeColumnToContents(column)


class CascadeTable(Table):
    """The brief form names nobody, and fits beside the video."""

    def __init__(self, brief: bool) -> None:
        detail = [] if brief else ["Confidence", "Score", "Candidate"]
        super().__init__(["Classifier", "Reliability", *detail, "Says"], wide=0 if brief else 4)
        self._brief = brief
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAccessibleName("The cascade")

    def show_decision(self, decision: Decision, names: Mapping[int, str]) -> None:
        rows = []
        for name in decision.lineup if self._brief else decision.votes:
            vote = decision.votes[name]
            colour = theme.TEXT if name in decision.path else theme.MUTED
            if name == decision.decided_by:
                colour = theme.GOOD if vote.accepts else theme.BAD
            detail = [] if self._brief else [f"{vote.confidence:.2f}", f"{vote.score:.2f}", who(vote.candidate, names)]
            title = f"▸ {plain_name(name)}" if name == decision.decided_by else plain_name(name)
            cells = [title, f"{vote.reliability:.1%}", *detail, "accept" if vote.accepts else "reject"]
            rows.append([(text, colour) for text in cells])
        if not self._brief:
            for name, reason in decision.abstentions.items():
                rows.append([(text, theme.MUTED) for text in (plain_name(name), "", "", "", reason, "abstains")])
        self.fill(rows)
