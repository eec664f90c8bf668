"""The window. The public sees the door's page, and everything else takes an operator."""

import sys
import time

from PySide6.QtCore import QProcess, Qt
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QDialog, QStackedWidget, QTabWidget, QWidget

from kiosk.domain.access import Operator, Role
from kiosk.models.network_files import missing
from kiosk.ui import theme
from kiosk.ui.backend import Backend
from kiosk.ui.dashboard import DashboardPage
from kiosk.ui.door import DoorPage
from kiosk.ui.enrolment import EnrolmentPage
from kiosk.ui.idle import Activity
from kiosk.ui.networks import NetworksPage
from kiosk.ui.office.doors import door_panels
from kiosk.ui.office.log import LogPage
from kiosk.ui.office.panel import Panel
from kiosk.ui.office.people import people_page
from kiosk.ui.office.rules import rule_panels
from kiosk.ui.office.site import site_panels
from kiosk.ui.sign_in import SignInPage

_SIGN_IN_WAITS_S = 90


class Window(QWidget):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self.backend = backend
        self.door, self.enrolment, self.dashboard = DoorPage(backend), EnrolmentPage(backend), DashboardPage(backend)
        self.people, self.log = people_page(backend), LogPage(backend)
        self.rules, self.doors, self.site = rule_panels(backend), door_panels(backend), site_panels(backend)
        self.pages, self.networks, self.sign_in = QTabWidget(), NetworksPage(backend), SignInPage(backend)
        self._add_pages()
        self._stack = QStackedWidget()
        for widget in (self.pages, self.networks, self.sign_in):
            self._stack.addWidget(widget)
        self.problem, self.play_demo = theme.label(), theme.button("Play the demo")
        banner = theme.row(self.problem, self.play_demo)
        banner.setStretch(0, 1)
        self.banner = theme.framed(banner, "banner", 10)
        self.banner.hide()
        self.caption = theme.label()
        self.account, self.full_screen = theme.button("", small=True), theme.button("Full screen", small=True)
        footer = theme.row(self.caption, self.full_screen, self.account)
        footer.setStretch(0, 1)
        layout = theme.column(self.banner, self._stack, footer, spacing=8)
        layout.setContentsMargins(16, 10, 16, 10)
        self.setLayout(layout)
        self.setWindowTitle("Kiosk")
        self.resize(1200, 780)
        # What the public does at the door must not keep an operator signed in.
        self._activity = Activity(self, lambda: not self.door.isVisible())
        self._role = backend.role
        self._connect()
        self.show_public()
        if self._role is Role.DOOR:
            self.setWindowState(Qt.WindowState.WindowFullScreen)

    def admit(self, operator: Operator) -> None:
        self.backend.sign_in(operator)
        self._activity.touch()
        self._show_pages()
        settings, is_new = self.backend.site.settings, self.backend.site.roster.is_empty()
        enrols = self._role is Role.DESK or (is_new and self._role is Role.BOTH)
        self.pages.setCurrentWidget(self.enrolment if enrols else self.dashboard)
        offers = is_new and settings.offer_networks and missing(settings.networks_folder)
        self._stack.setCurrentWidget(self.networks if offers else self.pages)

    def sign_out(self) -> None:
        self.backend.sign_out()
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        self.enrolment.reset()
        self.show_public()

    def showEvent(self, event: QShowEvent) -> None:
        self._activity.watch(self.windowHandle())

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous() and self.isFullScreen() and self.backend.operator is None:
            event.ignore()
            return
        self.networks.stop()
        self.backend.close()

    def _add_pages(self) -> None:
        def stacked(*rows: list[Panel]) -> QWidget:
            layout = theme.column(*(theme.row(*row) for row in rows))
            layout.setContentsMargins(0, 12, 0, 0)
            page = QWidget()
            page.setLayout(layout)
            return page

        pages = {
            "Door": self.door,
            "Enrol": self.enrolment,
            "Dashboard": self.dashboard,
            "People": stacked([self.people]),
            "Rules": stacked(self.rules[:1], self.rules[1:]),
            "Doors": stacked(self.doors[:1], self.doors[1:]),
            "Log": stacked([self.log]),
            "Site": stacked(self.site[:1], self.site[1:]),
        }
        for title, page in pages.items():
            self.pages.addTab(page, title)

    def _connect(self) -> None:
        self.play_demo.clicked.connect(lambda: QProcess.startDetached(sys.executable, ["-m", "kiosk", "--demo"]))
        self.dashboard.add_networks.clicked.connect(lambda: self._stack.setCurrentWidget(self.networks))
        self.networks.finished.connect(
            lambda: self._stack.setCurrentWidget(self.pages) if self.backend.operator else None
        )
        self.sign_in.signed_in.connect(self.admit)
        self.sign_in.left.connect(self.show_public)
        self.account.clicked.connect(lambda: self.sign_out() if self.backend.operator else self._ask_operator())
        self.full_screen.clicked.connect(self._switch_full_screen)
        QShortcut(QKeySequence("F11"), self).activated.connect(self._switch_full_screen)
        self._stack.currentChanged.connect(self._show_footer)
        self.backend.tick.connect(self._follow)

    def show_public(self) -> None:
        self._show_pages()
        self.pages.setCurrentWidget(self.door)
        self._stack.setCurrentWidget(self.pages if self.backend.has_public_page else self.sign_in)
        if self.sign_in.isVisible():
            self.sign_in.reset()

    def _show_pages(self) -> None:
        """Disabled as well as hidden, so that no key reaches them."""
        signed_in = self.backend.operator is not None
        for index in range(self.pages.count()):
            allowed = self._role is not Role.DESK if index == 0 else signed_in
            self.pages.setTabEnabled(index, allowed)
            self.pages.setTabVisible(index, allowed)
        self.pages.tabBar().setVisible(signed_in)
        self._show_footer()

    def _show_footer(self) -> None:
        operator = self.backend.operator
        self.account.setText(f"Sign out {operator.name[:30].replace('&', '&&')}" if operator else "Operator")
        self.account.setVisible(self._stack.currentWidget() is not self.sign_in)
        self.full_screen.setVisible(operator is not None)
        self.full_screen.setText("Leave full screen" if self.isFullScreen() else "Full screen")

    def _ask_operator(self) -> None:
        self._activity.touch()
        self._stack.setCurrentWidget(self.sign_in)

    def _switch_full_screen(self) -> None:
        if self.backend.operator is None:
            self._ask_operator()
            return
        self.backend.note("leave full screen" if self.isFullScreen() else "enter full screen")
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)
        self._show_footer()

    def _follow(self) -> None:
        backend, idle_s = self.backend, time.monotonic() - self._activity.last_s
        if backend.operator and (idle_s > 60 * backend.watch.site.policy.idle_minutes or not backend.operator_stands):
            self.sign_out()
        elif self.sign_in.isVisible() and idle_s > _SIGN_IN_WAITS_S:
            self._activity.touch()
            self.show_public()
        if backend.role is not self._role:
            self._role = backend.role
            (self._show_pages if backend.operator else self.show_public)()
        if self._role is Role.DOOR and backend.operator is None and not self.isFullScreen():
            self.setWindowState(Qt.WindowState.WindowFullScreen)
        self._show_problems()

    def _show_problems(self) -> None:
        """The public is told of the devices alone."""
        backend, terminal = self.backend, self.backend.terminal
        troubles = [
            f"{trouble.words}." for trouble in backend.watch.troubles if backend.operator and not trouble.of_devices
        ]
        problems = "\n".join([*backend.problems, *troubles])
        may_play = backend.operator is not None or backend.may_set_up
        self.play_demo.setVisible(bool(may_play and backend.problems and terminal and not terminal.recogniser.gallery))
        if problems != self.problem.text():
            self.problem.setText(problems)
            self.banner.setVisible(bool(problems))
