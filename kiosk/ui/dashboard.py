"""The operator's screen: past attempts, and why each went as it did."""

from collections.abc import Mapping, Sequence

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from kiosk.domain.decision import Decision, Evidence, Reason
from kiosk.domain.events import Event
from kiosk.domain.person import Person
from kiosk.domain.settings import as_odds
from kiosk.domain.wording import EXPLANATIONS
from kiosk.store.log import Attempt
from kiosk.ui import theme
from kiosk.ui.backend import Backend
from kiosk.ui.cascade import CascadeTable, Table, plain_name, who
from kiosk.ui.traces import TracePlots

_PAGE = 100
_MOST_LISTED = 4


class DashboardPage(QWidget):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._attempts: Sequence[Attempt] = []
        self._names: Mapping[int, str] = {}
        self._pages: list[Event] = []  # for each step back in time, the oldest attempt on the page before
        self.table = Table(["When", "Outcome", "Who"], wide=2)
        self.table.setAccessibleName("Attempts")
        self.newer, self.older = theme.button("Newer"), theme.button("Older")
        self.status = theme.label(role="caption")
        self.enrol_again, self.add_networks = theme.label(role="caption"), theme.button("Add the networks…")
        theme.tint(self.enrol_again, theme.UNSURE)
        self.add_networks.hide()
        self._people: Sequence[Person] = []
        self.summary, self.detail = theme.label(role="heading"), theme.label(role="muted")
        self.plots, self.cascade = TracePlots(), CascadeTable(brief=False)
        history = theme.side_card(
            theme.column(
                self.table, theme.row(self.newer, self.older), self.status, self.enrol_again, self.add_networks
            )
        )
        why = theme.column(self.summary, self.detail, self.plots, self.cascade, None, spacing=6)
        why.setStretch(2, 500)
        why.setStretch(3, 400)
        self.setLayout(theme.page(history, theme.card(why)))
        self.table.itemSelectionChanged.connect(self._explain)
        self.newer.clicked.connect(lambda: self._turn_to(self._pages[:-1]))
        self.older.clicked.connect(lambda: self._turn_to([*self._pages, self._attempts[-1].event]))
        backend.tick.connect(self._show_status)
        self._show(([], []))

    def showEvent(self, event: QShowEvent) -> None:
        self._turn_to([])

    def _turn_to(self, pages: list[Event]) -> None:
        self._pages, site = pages, self._backend.site
        self._backend.office.run(
            lambda: (site.log.latest(_PAGE + 1, pages[-1] if pages else None), site.roster.everyone()),
            self._show,
            lambda error: self.summary.setText(str(error)),
        )

    def _show(self, page: tuple[Sequence[Attempt], Sequence[Person]]) -> None:
        attempts, self._people = page
        self._names = {person.number: person.name for person in self._people}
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
        decision = attempt.decision
        outcome, words = decision.outcome, f"{theme.OUTCOME_MARKS[decision.outcome]} {decision.outcome}"
        name = who(attempt.event.member, self._names)
        if decision.reason is Reason.CONTRADICTION:
            words, name = "⚠ flagged", f"Face of {who(decision.candidate, self._names)}"
        return [
            (f"{attempt.at.astimezone():%d %b %H:%M}", theme.MUTED),
            (words, theme.OUTCOME_COLOURS[outcome]),
            (name + (" (trial)" if attempt.trial else ""), theme.TEXT),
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
        if not (terminal := self._backend.terminal) or not self.isVisible():
            return
        station, settings, networks = terminal.station, terminal.site.settings, terminal.recogniser.network_names
        experts = "Networks on" if networks else "No networks: the built-in experts work alone"
        if not networks and any(person.with_networks for person in self._people):
            experts = "The networks' files are missing: whoever enrolled with them needs their PIN"
        self.status.setText(
            f"{len(self._names)} enrolled. {experts}.\n"
            f"Level: {as_odds(settings.false_accept_rate)}. Challenge: {settings.challenge}.\n"
            f"{0 if station.camera_problem else station.fps:.0f} fps. Lost: {_drops(station.drops.so_far())}."
        )
        lacking = [(p.name, parts) for p in self._people if (parts := p.lacks(networks, settings.asks_digits))]
        listed = [f"{name} ({', '.join(parts)})" for name, parts in lacking[:_MOST_LISTED]]
        more = f", and {len(lacking) - len(listed)} more" if len(lacking) > len(listed) else ""
        self.enrol_again.setText(f"To enrol again: {', '.join(listed)}{more}.")
        self.enrol_again.setVisible(bool(lacking))
        self.add_networks.setVisible(not networks)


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
    if decision.evidence:
        lines.append(f"Evidence for {who(decision.candidate, names)}: {_measures(decision.evidence)}.")
        if decision.digits_evidence:
            lines.append(f"In the digits: {_measures(decision.digits_evidence)}.")
        if decision.challenge is not None:
            lines.append(f"The digits were {'right' if decision.challenge else 'not recognised'}.")
    elif decision.candidate is not None:
        lines.append(f"The number given was that of {who(decision.candidate, names)}.")
    return lines


def _measures(evidence: Evidence) -> str:
    """Lip sync counts towards the voice's bar."""
    face, voice, lips = evidence.face, evidence.voice, evidence.lip_sync
    parts = [f"face {face:.1f} (needs {evidence.face_bar:.1f})"] if face is not None else []
    if voice is not None:
        synchronised = "" if lips is None else f" with lip sync {lips:+.1f}"
        parts.append(f"voice {voice:.1f}{synchronised} (needs {evidence.voice_bar:.1f})")
    if face is not None and voice is not None:
        parts.append(f"together {face + voice:.1f} (needs {evidence.threshold:.1f})")
    return ", ".join(parts) or "none"


def _drops(drops: Mapping[str, int]) -> str:
    return f"{drops.get('frames', 0)} frames, {drops.get('sound', 0)} blocks of sound"
