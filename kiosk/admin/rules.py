"""Groups, schedules, holidays, doors and the site's policy."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from datetime import date
from typing import Any
from zoneinfo import available_timezones

from kiosk.admin.values import Precondition, checked, differences, is_nothing, listed, unconditional, yes_or_no
from kiosk.domain.access import Door, Group, Holiday, Role, Schedule, SitePolicy
from kiosk.domain.errors import KioskError
from kiosk.domain.person import EVERYONE
from kiosk.files.sheets import label
from kiosk.store.directory import Directory
from kiosk.store.store import Store
from kiosk.store.transaction import DOOR, GROUP, HOLIDAY, POLICY, SCHEDULE, RecordKind
from kiosk.text.dates import parse_days
from kiosk.text.hours import parse_hours
from kiosk.text.names import clean_label, clean_name


def set_schedule(store: Store, actor: str, name: str, hours: str, precondition: Precondition = unconditional) -> None:
    if label(name := clean_label(name)) == "always" or is_nothing(name):
        raise KioskError(f"{name!r} means that there is no schedule, so it cannot be the name of one")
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
            raise KioskError(f"{name} is in use by {', '.join(users)}")
        change.records.erase([SCHEDULE.name], name)
        change.log("remove schedule", note=name)


def set_group(
    store: Store,
    actor: str,
    name: str,
    doors: str | None = None,
    schedule: str | None = None,
    precondition: Precondition = unconditional,
) -> None:
    """`doors` is a list, `all` or `none`; `schedule` a name or `always`. None leaves either as it is.

    A new group starts with the doors that the site has now, at any time.
    """
    if listed(name := clean_label(name)) != [name]:
        raise KioskError("a group's name cannot hold , ; or |, which part the groups in a list")
    with store.change(actor) as change:
        precondition(site := change.site)
        if site.is_damaged(GROUP, name) and (doors is None or schedule is None):
            raise KioskError(f"the group {name} is damaged; to write it anew, give both its doors and its schedule")
        present = tuple(door.number for door in site.all(DOOR) if not door.revoked)
        group = site.get(GROUP, name) or Group(_as_members_have_it(site, name), present)
        if doors is not None:
            chosen = () if is_nothing(doors) or label(doors) == "all" else listed(doors)
            group = replace(group, doors=None if label(doors) == "all" else tuple(site.door(d).number for d in chosen))
        if schedule is not None:
            group = replace(
                group, schedule=None if label(schedule) == "always" else site.named(SCHEDULE, schedule).name
            )
        change.records.put(GROUP, name, group)
        change.log("set group", note=f"{group.name}: {describe_doors(group, site)}; {group.schedule or 'always'}")


def remove_group(store: Store, actor: str, name: str) -> None:
    with store.change(actor) as change:
        name = _stored_name(change.site, GROUP, name)
        if name == EVERYONE:
            raise KioskError(f"{EVERYONE} is where newcomers go, so it stays; its doors can be set to none")
        if members := sum(name in person.groups for person in change.site.people):
            raise KioskError(f"{name} still has members ({members})")
        change.records.erase([GROUP.name], name)
        change.log("remove group", note=name)


def add_holiday(store: Store, actor: str, days: str, name: str, precondition: Precondition = unconditional) -> None:
    """`days` is one day, or a range like 2027-12-24..2027-12-31."""
    chosen, name = parse_days(days), clean_label(name) if name.strip() else ""
    with store.change(actor) as change:
        precondition(change.site)
        change.records.put_all(HOLIDAY, {day: Holiday(day, name) for day in chosen})
        change.log("add holiday", note=_describe_days(chosen))


def remove_holiday(store: Store, actor: str, days: str) -> None:
    """One day, or every holiday in a range."""
    chosen = parse_days(days)
    with store.change(actor) as change:
        if not (holidays := [day for day in chosen if is_stored(change.site, HOLIDAY, day)]):
            raise KioskError(f"{_describe_days(chosen)} is not a holiday")
        for day in holidays:
            change.records.erase([HOLIDAY.name], day)
        change.log("remove holiday", note=_describe_days(chosen))


def is_stored(site: Directory, kind: RecordKind[Any], key: object) -> bool:
    """Whether the site has this record, whole or damaged."""
    return site.get(kind, key) is not None or site.is_damaged(kind, key)


def set_door(
    store: Store,
    actor: str,
    which: str | None,
    name: str | None = None,
    role: str | None = None,
    with_pin: str | None = None,
    open_hours: str | None = None,
    unlock_s: str | None = None,
    time_zone: str | None = None,
    precondition: Precondition = unconditional,
) -> Door:
    """By default this machine. None leaves a value as it is."""
    with store.change(actor) as change:
        precondition(site := change.site)
        which = clean_label(which or str(store.door))
        is_damaged = site.is_damaged(DOOR, which)
        old = _strictest_door(int(which)) if is_damaged else site.door(which)
        if name is not None and any(
            d.name.casefold() == clean_name(name).casefold() and d != old for d in site.all(DOOR)
        ):
            raise KioskError(f"the site has a door called {name} already")
        changes = {
            "name": None if name is None else clean_name(name),
            "role": role and label(role),
            "with_pin": None if with_pin is None else yes_or_no(with_pin),
            "unlock_s": unlock_s and unlock_s.replace(",", "."),
        }
        door = checked(DOOR, old, changes)
        if open_hours is not None:
            door = replace(door, open_hours=None if is_nothing(open_hours) else site.named(SCHEDULE, open_hours).name)
        if time_zone is not None:
            door = replace(door, time_zone=None if is_nothing(time_zone) else _time_zone(time_zone))
        change.records.put(DOOR, door.number, door)
        change.log("set door", note=f"door {door.number}: {differences(None if is_damaged else old, door)}")
    return door


def set_policy(
    store: Store, actor: str, changes: Mapping[str, str], precondition: Precondition = unconditional
) -> SitePolicy:
    """A damaged policy is written anew only from every value, since a default might erase what was to be kept."""
    with store.change(actor) as change:
        precondition(change.site)
        is_damaged = change.site.is_damaged(POLICY)
        old = SitePolicy() if is_damaged else change.site.policy
        if unknown := changes.keys() - asdict(old).keys():
            raise KioskError(f"{min(unknown)} is none of {', '.join(asdict(old))}")
        if is_damaged and (missing := [name for name in asdict(old) if name not in changes]):
            raise KioskError(f"the policy is damaged; to write it anew, give {', '.join(missing)} too")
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


def _describe_days(days: list[date]) -> str:
    return str(days[0]) if len(days) == 1 else f"{days[0]}..{days[-1]}"


def _time_zone(text: str) -> str:
    for zone in available_timezones():
        if zone.casefold() == label(text).replace(" ", "_"):
            return zone
    raise KioskError(f"{text!r} is not a time zone, like Europe/Berlin")
