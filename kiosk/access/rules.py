"""Whether someone who has proved who they are may come in here and now."""

from datetime import datetime
from zoneinfo import ZoneInfo

from kiosk.domain.access import Door, Role
from kiosk.domain.decision import Reason
from kiosk.domain.schedule import covers
from kiosk.store.directory import Directory
from kiosk.store.transaction import GROUP, PERSON, SCHEDULE, Kind

LOCKED_HERE = Kind("locked down", bool)  # at a door that could not reach the shared database
_STANDINGS = {"suspended": Reason.SUSPENDED, "expired": Reason.EXPIRED, "waiting": Reason.NOT_YET}


def local_time(door: Door | None, now: datetime) -> datetime:
    return now.astimezone(ZoneInfo(door.time_zone) if door and door.time_zone else None)


def shut_to_all(door: Door | None) -> Reason | None:
    if door is None or door.revoked:
        return Reason.REVOKED
    return Reason.DESK if door.role is Role.DESK else Reason.LOCKED_DOWN if door.locked_down else None


def refusal(site: Directory, door: Door, member: int, now: datetime) -> Reason | None:
    """None lets them in. A group or a schedule that has gone lets nobody in."""
    person, local = site.get(PERSON, member), local_time(door, now)
    if person is None:
        return Reason.NO_MATCH
    if reason := shut_to_all(door) or _STANDINGS.get(person.standing(local)):
        return reason
    groups = filter(None, (site.get(GROUP, name) for name in person.groups))
    here = [group for group in groups if group.doors is None or door.number in group.doors]
    if not here:
        return Reason.NOT_THIS_DOOR
    return None if any(g.schedule is None or _within(site, g.schedule, local) for g in here) else Reason.OUTSIDE_HOURS


def stands_open(site: Directory, door: Door | None, now: datetime) -> bool:
    if door is None or shut_to_all(door) or door.open_hours is None:
        return False
    return _within(site, door.open_hours, local_time(door, now))


def _within(site: Directory, name: str, local: datetime) -> bool:
    schedule = site.get(SCHEDULE, name)
    return schedule is not None and covers(schedule.hours, local, site.holidays)
