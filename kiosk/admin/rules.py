"""Groups, schedules, holidays, doors and the site's policy."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import date
from typing import Any, Unpack
from zoneinfo import available_timezones

from kiosk.admin.records import Precondition, checked, differences, unconditional
from kiosk.domain.access import Door, Group, Holiday, Role, Schedule, SitePolicy
from kiosk.domain.changes import DoorChanges, GroupChanges
from kiosk.domain.errors import (
    AlreadyExistsError,
    ConflictError,
    InvalidValueError,
    NotFoundError,
)
from kiosk.domain.person import EVERYONE
from kiosk.store.directory import Directory
from kiosk.store.store import Store
from kiosk.store.transaction import DOOR, GROUP, HOLIDAY, POLICY, SCHEDULE, RecordKind
from kiosk.text.changes import check_policy_names
from kiosk.text.hours import parse_hours
from kiosk.text.names import clean_label, clean_name, label
from kiosk.text.values import is_nothing, listed


def set_schedule(store: Store, actor: str, name: str, hours: str, precondition: Precondition = unconditional) -> None:
    if label(name := clean_label(name)) == "always" or is_nothing(name):
        raise InvalidValueError(f"{name!r} means that there is no schedule, so it cannot be the name of one")
    parse_hours(hours)
    with store.change(actor) as change:
        precondition(change.site)
        change.records.put(SCHEDULE, name, Schedule(name, " ".join(hours.replace("\n", "; ").split())))
        change.log("set schedule", note=f"{name}: {' '.join(hours.split())}")


def remove_schedule(store: Store, actor: str, name: str) -> None:
    with store.change(actor) as change:
        site, name = change.site, _stored_name(change.site, SCHEDULE, name)
        uses = [(g.name, g.schedule) for g in site.all(GROUP)] + [(d.name, d.open_hours) for d in site.all(DOOR)]
        if users := [user for user, used in uses if used and used.casefold() == name.casefold()]:
            raise ConflictError(f"{name} is in use by {', '.join(users)}")
        change.records.erase([SCHEDULE.name], name)
        change.log("remove schedule", note=name)


def set_group(
    store: Store, actor: str, name: str, *, precondition: Precondition = unconditional, **changes: Unpack[GroupChanges]
) -> None:
    """Add or change a group. A new one starts with the doors that the site has now, at any time."""
    if listed(name := clean_label(name)) != [name]:
        raise InvalidValueError("a group's name cannot hold , ; or |, which part the groups in a list")
    with store.change(actor) as change:
        precondition(site := change.site)
        if site.is_damaged(GROUP, name) and not ("doors" in changes and "schedule" in changes):
            raise ConflictError(f"the group {name} is damaged; to write it anew, give both its doors and its schedule")
        present = tuple(door.number for door in site.all(DOOR) if not door.revoked)
        group = site.get(GROUP, name) or Group(_as_members_have_it(site, name), present)
        for number in changes.get("doors") or ():
            site.numbered_door(number)
        if (schedule := changes.get("schedule")) is not None:
            changes["schedule"] = site.named(SCHEDULE, schedule).name
        group = checked(GROUP, group, changes)
        change.records.put(GROUP, name, group)
        change.log("set group", note=f"{group.name}: {describe_doors(group, site)}; {group.schedule or 'always'}")


def remove_group(store: Store, actor: str, name: str) -> None:
    with store.change(actor) as change:
        name = _stored_name(change.site, GROUP, name)
        if name == EVERYONE:
            raise ConflictError(f"{EVERYONE} is where newcomers go, so it stays; its doors can be set to none")
        if members := sum(name in person.groups for person in change.site.people):
            raise ConflictError(f"{name} still has members ({members})")
        change.records.erase([GROUP.name], name)
        change.log("remove group", note=name)


def add_holiday(
    store: Store, actor: str, days: Sequence[date], name: str, precondition: Precondition = unconditional
) -> None:
    """Make holidays of one day, or of a run of days."""
    name = clean_label(name) if name.strip() else ""
    with store.change(actor) as change:
        precondition(change.site)
        change.records.put_all(HOLIDAY, {day: Holiday(day, name) for day in days})
        change.log("add holiday", note=_describe_days(days))


def remove_holiday(store: Store, actor: str, days: Sequence[date]) -> None:
    """Make ordinary days of whichever of these are holidays."""
    with store.change(actor) as change:
        if not (holidays := [day for day in days if is_stored(change.site, HOLIDAY, day)]):
            raise NotFoundError(f"{_describe_days(days)} is not a holiday")
        for day in holidays:
            change.records.erase([HOLIDAY.name], day)
        change.log("remove holiday", note=_describe_days(days))


def is_stored(site: Directory, kind: RecordKind[Any], key: object) -> bool:
    """Whether the site has this record, whole or damaged."""
    return site.get(kind, key) is not None or site.is_damaged(kind, key)


def set_door(
    store: Store,
    actor: str,
    number: int | None,
    *,
    precondition: Precondition = unconditional,
    **changes: Unpack[DoorChanges],
) -> Door:
    """Change a door; without a number, this machine's."""
    with store.change(actor) as change:
        precondition(site := change.site)
        number = store.door if number is None else number
        is_damaged = site.is_damaged(DOOR, number)
        old = _strictest_door(number) if is_damaged else site.numbered_door(number)
        if "name" in changes:
            name = changes["name"] = clean_name(changes["name"])
            if any(other.name.casefold() == name.casefold() and other != old for other in site.all(DOOR)):
                raise AlreadyExistsError(f"the site has a door called {name} already")
        if (open_hours := changes.get("open_hours")) is not None:
            changes["open_hours"] = site.named(SCHEDULE, open_hours).name
        if (time_zone := changes.get("time_zone")) is not None:
            changes["time_zone"] = _time_zone(time_zone)
        door = checked(DOOR, old, changes)
        change.records.put(DOOR, door.number, door)
        change.log("set door", note=f"door {door.number}: {differences(None if is_damaged else old, door)}")
    return door


def set_policy(
    store: Store, actor: str, changes: Mapping[str, float], precondition: Precondition = unconditional
) -> SitePolicy:
    """A damaged policy is written anew only from every value, since a default might erase what was to be kept."""
    with store.change(actor) as change:
        precondition(change.site)
        is_damaged = change.site.is_damaged(POLICY)
        old = SitePolicy() if is_damaged else change.site.policy
        check_policy_names(changes)
        if is_damaged and (missing := [name for name in asdict(old) if name not in changes]):
            raise ConflictError(f"the policy is damaged; to write it anew, give {', '.join(missing)} too")
        policy = checked(POLICY, old, changes)
        change.records.put(POLICY, "site", policy)
        change.log("set policy", note=differences(None if is_damaged else old, policy))
    return policy


def describe_doors(group: Group, site: Directory) -> str:
    if group.doors is None:
        return "all"
    return ", ".join(door.name for door in site.all(DOOR) if door.number in group.doors) or "none"


def _strictest_door(number: int) -> Door:
    """What a damaged door is written anew from, since nobody knows any longer what it allowed."""
    return Door(number, f"Door {number}", Role.DOOR, with_pin=True, locked_down=True)


def _stored_name(site: Directory, kind: RecordKind[Any], name: str) -> str:
    """The name of a group or a schedule that exists, even if its record is damaged."""
    if not site.is_damaged(kind, name := clean_label(name)):
        return str(site.named(kind, name).name)
    return _as_members_have_it(site, name) if kind is GROUP else name


def _as_members_have_it(site: Directory, group: str) -> str:
    """A group's name in the letter case of its members' records, which outlast damage to its own."""
    names = {EVERYONE}.union(*(person.groups for person in site.people))
    return next((name for name in names if name.casefold() == group.casefold()), group)


def _describe_days(days: Sequence[date]) -> str:
    return str(days[0]) if len(days) == 1 else f"{days[0]}..{days[-1]}"


def _time_zone(text: str) -> str:
    for zone in available_timezones():
        if zone.casefold() == label(text).replace(" ", "_"):
            return zone
    raise InvalidValueError(f"{text!r} is not a time zone, like Europe/Berlin")
