"""The operator's screen: past attempts, and why each went as it did."""

from collections.abc import Mapping, Sequence

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from kiosk.domain.decision import Decision
from kiosk.domain.wording import EXPLANATIONS
from kiosk.store.log import Attempt
from kiosk.ui import theme
from kiosk.ui.backend import Backend
from kiosk.ui.cascade import CascadeTable, Table, plain_name, who
from kiosk.ui.traces import TracePlots

_PAGE = 100


class DashboardPage(QWidget):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._attempts: Sequence[Attempt] = []
        self._names: Mapping[int, str] = {}
        self._pages: list[int] = []  # for each step back in time, the oldest attempt on the page before
        self.table = Table(["When", "Outcome", "Who"], wide=2)
        self.table.setAccessibleName("Attempts")
        self.newer, self.older = theme.button("Newer"), theme.button("Older")
        self.status = theme.label(role="caption")
        self.summary, self.detail = theme.label(role="heading"), theme.label(role="muted")
        self.plots, self.cascade = TracePlots(), CascadeTable(brief=False)
        history = theme.side_card(theme.column(self.table, theme.row(self.newer, self.older), self.status))
        why = theme.column(self.summary, self.detail, self.plots, self.cascade, None, spacing=6)
        why.setStretch(2, 500)
        why.setStretch(3, 400)
        self.setLayout(theme.page(history, theme.card(why)))
        self.table.itemSelectionChanged.connect(self._explain)
        self.newer.clicked.connect(lambda: self._turn_to(self._pages[:-1]))
        self.older.clicked.connect(lambda: self._turn_to([*self._pages, self._attempts[-1].id]))
        backend.tick.connect(self._show_status)
        self._show(([], {}))

    def showEvent(self, event: QShowEvent) -> None:
        self._turn_to([])

    def _turn_to(self, pages: list[int]) -> None:
        self._pages, site = pages, self._backend.site
        self._backend.clerk.run(
            lambda: (site.log.latest(_PAGE + 1, pages[-1] if pages else None), site.roster.names()),
            self._show,
            self.summary.setText,
        )

    def _show(self, page: tuple[Sequence[Attempt], Mapping[int, str]]) -> None:
        attempts, self._names = page
        self._attempts = attempts[:_PAGE]
        self.older.setEnabled(len(attempts) > _PAGE)
        self.newer.setEnabled(bool(self._pages))
        self.table.fill([self._row(attempt) for attempt in self._attempts])
        self.plots.hide()
        self.cascade.hide()
        self.summary.setText("No attempts yet")
        self.detail.setText("Each attempt at the door appears here, with its reliability traces and its cascade.")
        self.table.selectRow(0)

    def _row(self, attempt: Attempt) -> list[tuple[str, str]]:
        outcome = attempt.decision.outcome
        return [
            (f"{attempt.at.astimezone():%d %b %H:%M}", theme.MUTED),
            (f"{theme.OUTCOME_MARKS[outcome]} {outcome}", theme.OUTCOME_COLOURS[outcome]),
            (who(attempt.decision.person, self._names) + (" (trial)" if attempt.trial else ""), theme.TEXT),
        ]

    def _explain(self) -> None:
        rows = self.table.selectionModel().selectedRows()
        if not rows or rows[0].row() >= len(self._attempts):
            return
        attempt = self._attempts[rows[0].row()]
        decision = attempt.decision
        self.summary.setText(f"{decision.outcome.capitalize()}. {EXPLANATIONS[decision.reason]}.")
        theme.tint(self.summary, theme.OUTCOME_COLOURS[decision.outcome])
        lines = [f"{attempt.at.astimezone():%d %B %Y, %H:%M:%S}.", *_reasoning(decision, self._names)]
        if attempt.drops:
            lines.append(f"Lost: {_drops(attempt.drops)}.")
        self.detail.setText(" ".join(lines))
        self.plots.show_trace(attempt.trace)
        self.plots.setVisible(bool(attempt.trace.t_s))
        self.cascade.show_decision(decision, self._names)
        self.cascade.setVisible(bool(decision.votes))

    def _show_status(self) -> None:
        if (terminal := self._backend.terminal) and self.isVisible():
            experts = "Networks on" if terminal.recogniser.networks else "No networks: the built-in experts work alone"
            station = terminal.station
            fps = 0 if station.camera_problem else station.fps
            self.status.setText(
                f"{len(self._names)} enrolled. {experts}.\n{fps:.0f} fps. Lost: {_drops(station.drops.so_far())}."
            )


def _reasoning(decision: Decision, names: Mapping[int, str]) -> list[str]:
    lines = []
    if decision.decided_by:
        says = "accepted" if decision.votes[decision.decided_by].accepts else "rejected"
        path = " → ".join(map(plain_name, decision.path))
        lines.append(
            f"Cascade: {path}, which {says}."
            if len(decision.path) == 1
            else f"Cascade: {path}. {plain_name(decision.decided_by)} {says}."
        )
    if evidence := decision.evidence:
        measures = {
            "face": (evidence.face, evidence.face_bar),
            "voice": (evidence.voice, evidence.voice_bar),
            "together": (decision.score, evidence.threshold),
        }
        parts = [f"{name} {value:.1f} (needs {bar:.1f})" for name, (value, bar) in measures.items() if bar is not None]
        lines.append(f"Evidence for {who(decision.candidate, names)}: {', '.join(parts) or 'none'}.")
    elif decision.candidate is not None:
        lines.append(f"The number given was that of {who(decision.candidate, names)}.")
    return lines


def _drops(drops: Mapping[str, int]) -> str:
    return f"{drops.get('frames', 0)} frames, {drops.get('sound', 0)} blocks of sound"
