"""The window: three pages, under a banner for whatever is wrong with the devices."""

import sys

from PySide6.QtCore import QProcess
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from kiosk.ui import theme
from kiosk.ui.backend import Backend
from kiosk.ui.dashboard import DashboardPage
from kiosk.ui.door import DoorPage
from kiosk.ui.enrolment import EnrolmentPage


class Window(QWidget):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self.backend = backend
        self.door, self.enrolment, self.dashboard = DoorPage(backend), EnrolmentPage(backend), DashboardPage(backend)
        self.pages = QTabWidget()
        for page, title in ((self.door, "Door"), (self.enrolment, "Enrol"), (self.dashboard, "Dashboard")):
            self.pages.addTab(page, title)
        self.problem, self.play_demo = theme.label(), theme.button("Play the demo")
        banner = theme.row(self.problem, self.play_demo)
        banner.setStretch(0, 1)
        self.banner = theme.framed(banner, "banner", 10)
        self.banner.hide()
        layout = theme.column(self.banner, self.pages)
        layout.setContentsMargins(16, 10, 16, 16)
        self.setLayout(layout)
        self.setWindowTitle("Kiosk")
        self.resize(1200, 760)
        self.play_demo.clicked.connect(lambda: QProcess.startDetached(sys.executable, ["-m", "kiosk", "--demo"]))
        backend.tick.connect(self._show_problems)
        if backend.site.roster.is_empty():
            self.pages.setCurrentWidget(self.enrolment)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.backend.close()

    def _show_problems(self) -> None:
        problems = "\n".join(self.backend.problems)
        if problems != self.problem.text():
            self.problem.setText(problems)
            terminal = self.backend.terminal
            self.play_demo.setVisible(terminal is not None and not terminal.recogniser.gallery)
            self.banner.setVisible(bool(problems))
