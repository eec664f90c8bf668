"""The window. The public sees the door's page, and everything else takes an operator."""

import sys
import time
from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QProcess, QSize, Qt
from PySide6.QtGui import QCloseEvent, QKeySequence, QResizeEvent, QShortcut, QShowEvent
from PySide6.QtWidgets import QDialog, QSizePolicy, QStackedWidget, QTabWidget, QWidget

from kiosk.domain.access import Operator, Role
from kiosk.models.network_files import missing
from kiosk.text.messages import with_full_stop
from kiosk.ui import language, theme
from kiosk.ui.backend import Backend
from kiosk.ui.door.lamp import Lamp
from kiosk.ui.door.page import DoorPage
from kiosk.ui.idle import Activity
from kiosk.ui.sign_in import SignInPage

if TYPE_CHECKING:
    from kiosk.ui.office.pages import Office

_SIGN_IN_WAITS_S = 90
_USUAL_SIZE = QSize(1280, 800)


class Window(QWidget):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self.backend = backend
        self.resize(self.screen().availableSize().boundedTo(_USUAL_SIZE))
        self._lamp_is_on = False
        self._restyle()
        self.door, self.pages, self.sign_in = DoorPage(backend), QTabWidget(), SignInPage(backend)
        self.pages.addTab(self.door, "Door")
        self._stack = QStackedWidget()
        self._stack.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        for widget in (self.pages, self.sign_in):
            self._stack.addWidget(widget)
        self.problem, self.play_demo = theme.label(), theme.button("Play the demo", small=True)
        banner = theme.row(self.problem, self.play_demo)
        banner.setStretch(0, 1)
        self.banner = theme.framed(banner, "banner", 8)
        self.banner.hide()
        self.caption = theme.label()
        self.account, self.full_screen = theme.button("", small=True), theme.button("Full screen", small=True)
        footer = theme.row(self.caption, self.full_screen, self.account)
        footer.setStretch(0, 1)
        layout = theme.column(self.banner, self._stack, footer, spacing=6)
        layout.setContentsMargins(12, 4, 12, 6)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setWindowTitle("Kiosk")
        self.setMinimumSize(480, 480)
        # What the public does at the door must not keep an operator signed in.
        self._activity = Activity(self, lambda: not self.door.isVisible())
        self._role = backend.role
        self._connect()
        self.show_public()
        if self._role is Role.DOOR:
            self.setWindowState(Qt.WindowState.WindowFullScreen)

    @cached_property
    def office(self) -> "Office":
        from kiosk.ui.office.pages import Office

        office = Office(self.backend)
        for title, page in office.pages.items():
            self.pages.addTab(page, title)
        self._stack.addWidget(office.networks)
        office.dashboard.add_networks.clicked.connect(lambda: self._stack.setCurrentWidget(office.networks))
        office.networks.finished.connect(
            lambda: self._stack.setCurrentWidget(self.pages) if self.backend.operator else None
        )
        self._show_pages()
        return office

    def admit(self, operator: Operator) -> None:
        office = self.office
        self.backend.sign_in(operator)
        self._activity.touch()
        self._show_pages()
        settings, is_new = self.backend.site.settings, self.backend.site.roster.is_empty()
        enrols = self._role is Role.DESK or (is_new and self._role is Role.BOTH)
        self.pages.setCurrentWidget(office.enrolment if enrols else office.dashboard)
        offers = is_new and settings.offer_networks and missing(settings.networks_folder)
        self._stack.setCurrentWidget(office.networks if offers else self.pages)

    def sign_out(self) -> None:
        self.backend.sign_out()
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        self.office.enrolment.reset()
        self.show_public()

    def showEvent(self, event: QShowEvent) -> None:
        self._activity.watch(self.windowHandle())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._restyle()

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous() and self.isFullScreen() and self.backend.operator is None:
            event.ignore()
            return
        if "office" in vars(self):
            self.office.networks.stop()
            if second_screen := self.office.dashboard.second_screen:
                second_screen.close()
        self.backend.close()

    def _restyle(self) -> None:
        theme.use(self.backend.site.settings.theme, lamp=self._lamp_is_on)
        if (sheet := theme.style_sheet(self.width(), self.height())) != self.styleSheet():
            self.setStyleSheet(sheet)

    def _switch_lamp(self, is_on: bool) -> None:
        self._lamp_is_on = is_on
        self._restyle()

    def _connect(self) -> None:
        Lamp(self.backend, self.door).switched.connect(self._switch_lamp)
        self.play_demo.clicked.connect(lambda: QProcess.startDetached(sys.executable, ["-m", "kiosk", "--demo"]))
        self.backend.settings_changed.connect(self._restyle)
        self.backend.settings_changed.connect(lambda: language.switch(self.backend.site.settings.language))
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
        if backend.operator and (
            idle_s > 60 * backend.supervisor.site.strictest_policy.idle_minutes or not backend.operator_stands
        ):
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
        backend, runner = self.backend, self.backend.runner
        troubles = [
            with_full_stop(trouble.words)
            for trouble in backend.supervisor.troubles
            if backend.operator and not trouble.of_devices
        ]
        problems = "\n".join([*backend.problems, *backend.button_problems, *troubles])
        may_play = backend.operator is not None or backend.may_set_up
        self.play_demo.setVisible(bool(may_play and backend.problems and runner and not len(runner.recogniser.gallery)))
        if problems != self.problem.text():
            self.problem.setText(problems)
            self.banner.setVisible(bool(problems))
