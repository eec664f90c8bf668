"""The dashboard's four views, under the filters that three of them share."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QShowEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QSizePolicy, QStackedWidget, QTabBar, QWidget

from kiosk.admin.explanation import OUTCOME_WORDS
from kiosk.admin.log_search import Search
from kiosk.domain.decision import Outcome
from kiosk.store.directory import MemberIndex
from kiosk.text.messages import as_odds
from kiosk.ui import theme
from kiosk.ui.backend import Backend
from kiosk.ui.dashboard.history import HistoryView
from kiosk.ui.dashboard.live import LiveView
from kiosk.ui.dashboard.trends import TrendsView
from kiosk.ui.dashboard.what_if import WhatIfView
from kiosk.ui.theme import Tone

_MOST_LISTED = 4


class DashboardPage(QWidget):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._described: object = None
        self.second_screen: LiveView | None = None
        self.live, self.history = LiveView(backend), HistoryView(backend, self._search)
        self.trends, self.what_if = TrendsView(backend, self._search), WhatIfView(backend, self._search)
        self.views, self._stack = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False), QStackedWidget()
        self.views.setObjectName("views")
        self._stack.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        for title, view in {
            "Attempts": self.history,
            "Live": self.live,
            "Trends": self.trends,
            "What if": self.what_if,
        }.items():
            self.views.addTab(title)
            self._stack.addWidget(view)
        self.filters = {
            name: QLineEdit(placeholderText=name.capitalize()) for name in ("person", "door", "since", "until")
        }
        self.outcome = QComboBox()
        self.outcome.addItem("Any outcome", "")
        for outcome in Outcome:
            self.outcome.addItem(OUTCOME_WORDS[outcome], outcome.value)
        self.outcome.setAccessibleName("Outcome")
        for name, line in self.filters.items():
            line.setAccessibleName(name.capitalize())
            line.editingFinished.connect(self.refresh)
        self._filters = theme.framed(theme.row(*self.filters.values(), self.outcome, spacing=6))
        self._filters.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.status, self.enrol_again = theme.label(role="caption"), theme.label(role="caption", tone=Tone.UNSURE)
        self.add_networks = theme.button("Add the networks…", small=True)
        top, footer = theme.row(self.views, self._filters), theme.row(self.status, self.enrol_again, self.add_networks)
        top.setStretch(1, 1)
        layout = theme.page(top, self._stack, footer)
        layout.setSpacing(2)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.views.currentChanged.connect(self.refresh)
        self.outcome.currentIndexChanged.connect(self.refresh)
        self.live.pop_out.clicked.connect(self._pop_out)
        backend.tick.connect(self._show_status)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def show_view(self, view: QWidget) -> None:
        self.views.setCurrentIndex(self._stack.indexOf(view))

    def refresh(self) -> None:
        self._stack.setCurrentIndex(self.views.currentIndex())
        view = self._stack.currentWidget()
        for part in (*self.filters.values(), self.outcome):
            part.setVisible(view is not self.live)
        if isinstance(view, HistoryView | TrendsView | WhatIfView):
            view.refresh()

    def _search(self) -> Search:
        return Search(**{name: line.text() for name, line in self.filters.items()}, outcome=self.outcome.currentData())

    def _pop_out(self) -> None:
        """A window of its own, which fills another screen if there is one."""
        view = self.second_screen = self.second_screen or LiveView(self._backend)
        view.setParent(self.window(), Qt.WindowType.Window)
        view.setWindowTitle("Kiosk: live")
        view.setContentsMargins(12, 4, 12, 12)
        view.pop_out.hide()
        view.resize(900, 600)
        if others := [screen for screen in QGuiApplication.screens() if screen is not self.screen()]:
            view.setGeometry(others[0].availableGeometry())
        view.show()

    def _show_status(self) -> None:
        runner, members, settings = (
            self._backend.runner,
            self._backend.supervisor.site.members,
            self._backend.site.settings,
        )
        if not self.isVisible() or self._described == (state := (runner, id(members), settings)):
            return
        self._described = state
        for part in (self.enrol_again, self.add_networks):
            part.hide()
        if runner:
            networks = runner.recogniser.network_names
            self.add_networks.setVisible(not networks)
            self._backend.office.run(lambda: self._describe(members, networks), self._show_words, lambda _: None)

    def _describe(self, members: MemberIndex, networks: str) -> tuple[str, str]:
        settings, people = self._backend.site.settings, members.in_order
        experts = "Networks on" if networks else "No networks: the built-in experts work alone"
        if not networks and any(person.with_networks for person in people):
            experts = "The networks' files are missing: whoever enrolled with them needs their PIN"
        lacking = [(p.name, parts) for p in people if (parts := p.lacks(networks, settings.asks_digits))]
        listed = [f"{name} ({', '.join(parts)})" for name, parts in lacking[:_MOST_LISTED]]
        more = f", and {len(lacking) - len(listed):,} more" if len(lacking) > len(listed) else ""
        level = f"Level: {as_odds(settings.false_accept_rate)}. Challenge: {settings.challenge}."
        to_enrol = f"To enrol again: {', '.join(listed)}{more}." if listed else ""
        return f"{len(people):,} members. {experts}. {level}", to_enrol

    def _show_words(self, words: tuple[str, str]) -> None:
        self.status.setText(words[0])
        self.enrol_again.setText(words[1])
        self.enrol_again.setVisible(bool(words[1]))
