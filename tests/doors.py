"""A real door controller for tests, with a wall clock that the test sets."""

import time
from contextlib import closing
from datetime import UTC, datetime

from kiosk.door.clock import Moment, system_clock
from kiosk.door.rules import local_time
from kiosk.door.service import DoorService
from kiosk.store.log import LoggedAttempt
from kiosk.store.transaction import DOOR

MONDAY = datetime(2027, 1, 4, 12, tzinfo=UTC)


class WallClock:
    """It stands at `now`. The monotonic clock runs, since relays go by it."""

    def __init__(self, now=MONDAY):
        self.now = now

    def __call__(self):
        return Moment(self.now, time.monotonic())


def running(site, at=None):
    return closing(DoorService(site.store, WallClock(at) if at else system_clock))


def try_pin(site, number, pin, at=None):
    """At a door that is started for it, and stopped again."""
    with running(site, at) as door:
        return door.enter_pin(number, pin)


def log_attempt(site, detail, member=None, at=None):
    """Put an attempt into the log, with no door."""
    local = local_time(site.store.rules().get(DOOR, site.store.door), at or datetime.now(UTC))
    return LoggedAttempt(site.log.add(detail.event(site.store.door, member, local)), detail)
