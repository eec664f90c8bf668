"""Past attempts, a page at a time, beside the one that is chosen."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from PySide6.QtWidgets import QWidget

from kiosk.admin.explanation import OUTCOME_WORDS
from kiosk.admin.log_search import Search
from kiosk.domain.decision import Outcome, Reason
from kiosk.domain.events import Event, Kind
from kiosk.store.log import LoggedAttempt
from kiosk.text.wording import who
from kiosk.ui import theme
from kiosk.ui.backend import Backend
from kiosk.ui.cascade import Table
from kiosk.ui.dashboard.attempt import AttemptView
from kiosk.ui.theme import Tone

_PAGE = 100


class HistoryView(QWidget):
    def __init__(self, backend: Backend, search: Callable[[], Search]) -> None:
        super().__init__()
        self._backend, self._search = backend, search
        self._events: Sequence[Event] = []
        self._names: Mapping[int, str] = {}
        self._pages: list[Event] = []  # for each step back in time, the oldest attempt on the page before
        self.table, self.chosen = Table(["When", "Outcome", "Who"], wide=2), AttemptView(backend)
        self.table.setAccessibleName("Attempts")
        self.newer, self.older = theme.button("Newer", small=True), theme.button("Older", small=True)
        listing = theme.card(theme.column(self.table, theme.row(self.newer, self.older), spacing=6))
        self.setLayout(theme.page(theme.Split(listing, self.chosen, 37, 30)))
        self.table.itemSelectionChanged.connect(self._explain)
        self.newer.clicked.connect(lambda: self._turn_to(self._pages[:-1]))
        self.older.clicked.connect(lambda: self._turn_to([*self._pages, self._events[-1]]))
        self.chosen.show_nothing("")

    def refresh(self) -> None:
        self._turn_to([])

    def _turn_to(self, pages: list[Event]) -> None:
        self._pages, site, search = pages, self._backend.site, self._search()

        def fetch() -> tuple[list[Event], Mapping[int, str]]:
            wanted = replace(search.of_attempts(site.store.directory()), kinds=(Kind.ATTEMPT, Kind.TRIAL))
            return site.log.find(wanted, _PAGE + 1, pages[-1] if pages else None, detail=True), site.roster.names()

        self._backend.office.run(fetch, self._show, lambda error: self._show(([], {}), theme.sentence(error)))

    def _show(self, page: tuple[Sequence[Event], Mapping[int, str]], failure: str = "") -> None:
        events, self._names = page
        self._events = events[:_PAGE]
        self.older.setEnabled(len(events) > _PAGE)
        self.newer.setEnabled(bool(self._pages))
        self.table.fill(list(map(self._row, self._events)))
        if events:
            self.table.selectRow(0)
        elif failure or self._search() != Search():
            self.chosen.show_nothing(failure or "No attempt matches")
        else:
            self.chosen.show_nothing(
                "No attempts yet", "Each attempt at a door appears here, with its traces and its cascade."
            )

    def _row(self, event: Event) -> list[tuple[str, Tone]]:
        outcome = Outcome(event.outcome or Outcome.INCONCLUSIVE)
        words = (
            "⚠ Flagged"
            if event.what == Reason.CONTRADICTION
            else f"{theme.OUTCOME_MARKS[outcome]} {OUTCOME_WORDS[outcome]}"
        )
        name = who(event.member or event.subject, self._names) + ("?" if event.subject and not event.member else "")
        return [
            (f"{event.at.astimezone():%d %b %H:%M}", Tone.MUTED),
            (words, theme.OUTCOME_TONES[outcome]),
            (name + (" (trial)" if event.kind is Kind.TRIAL else ""), Tone.TEXT),
        ]

    def _explain(self) -> None:
        rows = self.table.selectionModel().selectedRows()
        if rows and rows[0].row() < len(self._events):
            self.chosen.show_attempt(LoggedAttempt.of(self._events[rows[0].row()]), self._names)
