"""The window: three pages, under a banner for whatever is wrong with the devices."""

import sys

from PySide6.QtCore import QProcess
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QStackedWidget, QTabWidget, QWidget

from kiosk.models.network_files import missing
from kiosk.ui import theme
from kiosk.ui.backend import Backend
from kiosk.ui.dashboard import DashboardPage
from kiosk.ui.door import DoorPage
from kiosk.ui.enrolment import EnrolmentPage
from kiosk.ui.networks import NetworksPage


class Window(QWidget):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self.backend = backend
        self.door, self.enrolment, self.dashboard = DoorPage(backend), EnrolmentPage(backend), DashboardPage(backend)
        self.pages, self.networks, self._stack = QTabWidget(), NetworksPage(backend), QStackedWidget()
        for page, title in ((self.door, "Door"), (self.enrolment, "Enrol"), (self.dashboard, "Dashboard")):
            self.pages.addTab(page, title)
        self._stack.addWidget(self.pages)
        self._stack.addWidget(self.networks)
        self.problem, self.play_demo = theme.label(), theme.button("Play the demo")
        banner = theme.row(self.problem, self.play_demo)
        banner.setStretch(0, 1)
        self.banner = theme.framed(banner, "banner", 10)
        self.banner.hide()
        layout = theme.column(self.banner, self._stack)
        layout.setContentsMargins(16, 10, 16, 16)
        self.setLayout(layout)
        self.setWindowTitle("Kiosk")
        self.resize(1200, 760)
        self.play_demo.clicked.connect(lambda: QProcess.startDetached(sys.executable, ["-m", "kiosk", "--demo"]))
        self.dashboard.add_networks.clicked.connect(lambda: self._stack.setCurrentWidget(self.networks))
        self.networks.finished.connect(lambda: self._stack.setCurrentWidget(self.pages))
        backend.tick.connect(self._show_problems)
        settings = backend.site.settings
        if backend.site.roster.is_empty():
            self.pages.setCurrentWidget(self.enrolment)
            if settings.offer_networks and missing(settings.networks_folder):
                self._stack.setCurrentWidget(self.networks)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.networks.stop()
        self.backend.close()

    def _show_problems(self) -> None:
        problems = "\n".join(self.backend.problems)
        if problems != self.problem.text():
            self.problem.setText(problems)
            terminal = self.backend.terminal
            self.play_demo.setVisible(terminal is not None and not terminal.recogniser.gallery)
            self.banner.setVisible(bool(problems))
