"""A site's settings and everything that it stores."""

from datetime import UTC, datetime

from kiosk.access.pin import Pins
from kiosk.domain.decision import Trace
from kiosk.domain.errors import KioskError
from kiosk.domain.person import Person
from kiosk.domain.settings import Settings
from kiosk.store.database import Database
from kiosk.store.log import Attempt, Log
from kiosk.store.roster import Roster


class Site:
    def __init__(self, settings: Settings) -> None:
        database = Database(settings.home)
        self.settings = settings
        self.roster = Roster(database)
        self.log = Log(database)
        self.pins = Pins(database)

    def attempt_pin(self, number: int, pin: str) -> Attempt:
        """Needs no device and no model."""
        return self.log.record(self.pins.check(number, pin, datetime.now(UTC)), Trace(), {})

    def member(self, number: int, pin: str) -> Person:
        """Whoever proves to be this member, in order to enrol again. It is logged as a trial, and opens nothing."""
        if (
            self.log.record(self.pins.check(number, pin, datetime.now(UTC)), Trace(), {}, trial=True).decision.person
            is None
        ):
            raise KioskError("not accepted: check the number and the PIN, and after several tries wait a while")
        return self.roster.find(str(number))
