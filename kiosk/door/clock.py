"""The door's time, and whether it can be trusted."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TypeAlias

from kiosk.store.replica import CLOCK_OFFSET, SYNCED_AT
from kiosk.store.store import Store
from kiosk.store.transaction import RecordKind

TOLERANCE = timedelta(minutes=5)  # a clock that is further out than this is wrong
LATEST_TIME = RecordKind("latest time", datetime)
_AGREED_WITHIN = timedelta(minutes=1)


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


def doubt(store: Store, latest: datetime | None, now: datetime) -> str | None:
    """Why the wall clock cannot be trusted, if it cannot. `latest` is the latest time that it has shown."""
    offset_s = store.journal.read(CLOCK_OFFSET) or 0
    if abs(offset_s) > TOLERANCE.total_seconds():
        return f"it is {abs(offset_s) / 60:,.0f} minutes {'ahead of' if offset_s > 0 else 'behind'} the database's"
    if latest is None or now >= latest - TOLERANCE:
        return None
    synced_at = store.journal.read(SYNCED_AT)
    if synced_at and abs(now - synced_at) < _AGREED_WITHIN:  # the shared database has just agreed with it
        return None
    return f"it has been set back from {latest.astimezone():%d %B %Y, %H:%M}"
