"""The door's time, and whether it can be trusted."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TypeAlias

from kiosk.store.transaction import Kind

TOLERANCE = timedelta(minutes=5)  # a clock that is further out than this is wrong


@dataclass(frozen=True)
class Moment:
    """One instant by both of the machine's clocks."""

    wall: datetime  # may be set to anything at any time
    monotonic_s: float  # may stand still while the machine sleeps

    def seconds_since(self, earlier: "Moment") -> float:
        """The larger of the two clocks' answers, so that neither sleep nor a change of the time stretches a limit."""
        return max(abs(self.monotonic_s - earlier.monotonic_s), abs((self.wall - earlier.wall).total_seconds()))


Clock: TypeAlias = Callable[[], Moment]


def system_clock() -> Moment:
    return Moment(datetime.now(UTC), time.monotonic())


@dataclass(frozen=True)
class ClockRecord:
    """What the door knows against its wall clock."""

    latest: datetime | None = None  # the latest time that the clock has shown
    offset_s: float = 0  # how far it was ahead of the shared database's clock, when they were last compared

    def doubt(self, now: datetime) -> str | None:
        """Why the clock cannot be trusted, if it cannot."""
        if abs(self.offset_s) > TOLERANCE.total_seconds():
            side = "ahead of" if self.offset_s > 0 else "behind"
            return f"it is {abs(self.offset_s) / 60:,.0f} minutes {side} the database's"
        if self.latest and now < self.latest - TOLERANCE:
            return f"it has been set back from {self.latest.astimezone():%d %B %Y, %H:%M}"
        return None


CLOCK = Kind("clock", ClockRecord)
