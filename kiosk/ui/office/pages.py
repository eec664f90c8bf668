"""All that takes an operator. It is imported and built when one first signs in, so the door starts without it."""

from PySide6.QtWidgets import QWidget

from kiosk.ui import theme
from kiosk.ui.backend import Backend
from kiosk.ui.dashboard.page import DashboardPage
from kiosk.ui.enrolment import EnrolmentPage
from kiosk.ui.networks import NetworksPage
from kiosk.ui.office.doors import door_panels
from kiosk.ui.office.log import LogPage
from kiosk.ui.office.panel import Panel
from kiosk.ui.office.people import people_page
from kiosk.ui.office.rules import rule_panels
from kiosk.ui.office.settings import SettingsPage
from kiosk.ui.office.site import site_panels


class Office:
    def __init__(self, backend: Backend) -> None:
        self.enrolment, self.dashboard = EnrolmentPage(backend), DashboardPage(backend)
        self.people, self.log, self.settings = people_page(backend), LogPage(backend), SettingsPage(backend)
        self.rules, self.doors, self.site = rule_panels(backend), door_panels(backend), site_panels(backend)
        self.networks = NetworksPage(backend)
        self.pages = {
            "Enrol": self.enrolment,
            "Dashboard": self.dashboard,
            "People": _stacked([self.people]),
            "Rules": _stacked(self.rules[:1], self.rules[1:]),
            "Doors": _stacked(self.doors[:1], self.doors[1:]),
            "Log": _stacked([self.log]),
            "Site": _stacked(self.site[:1], self.site[1:]),
            "Settings": self.settings,
        }


def _stacked(*rows: list[Panel]) -> QWidget:
    panels = theme.framed(theme.column(*(theme.row(*row) for row in rows)))
    page = QWidget()
    page.setLayout(theme.page(theme.scrolled(panels)))
    return page
