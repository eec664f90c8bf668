"""What an operator asks to change in a member, a group or a door."""

from dataclasses import dataclass
from datetime import date, time
from typing import NamedTuple, TypedDict

from kiosk.domain.access import Role


class WallMoment(NamedTuple):
    """A start or an expiry, by the clock on each door's wall. Without a time, the whole day counts."""

    day: date
    time_of_day: time | None = None


@dataclass(frozen=True)
class Details:
    """A member's new details. None leaves a value as it is."""

    name: str | None = None
    groups: tuple[str, ...] | None = None
    starts: WallMoment | None = None
    expires: WallMoment | None = None
    suspended: bool | None = None
    visitor: bool | None = None
    more_time: bool | None = None
    unlock_s: float | None = None
    cleared: frozenset[str] = frozenset()  # which of `starts`, `expires` and `unlock_s` are taken away


class GroupChanges(TypedDict, total=False):
    """New values for the fields of a `Group`. One that is left out stays as it is."""

    doors: tuple[int, ...] | None
    schedule: str | None


class DoorChanges(TypedDict, total=False):
    """New values for the fields of a `Door`. One that is left out stays as it is."""

    name: str
    role: Role
    with_pin: bool
    open_hours: str | None
    unlock_s: float
    time_zone: str | None
