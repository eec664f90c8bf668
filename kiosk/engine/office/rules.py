"""Groups, schedules, holidays, doors and the site's policy."""

from dataclasses import asdict, replace
from zoneinfo import available_timezones

from kiosk.access.rules import LOCKED_HERE
from kiosk.domain.access import Door, Group, Holiday, Schedule, SitePolicy
from kiosk.domain.dates import parse_date
from kiosk.domain.errors import KioskError
from kiosk.domain.events import Event, Kind
from kiosk.domain.person import EVERYONE, clean_label, clean_name
from kiosk.domain.schedule import parse_hours
from kiosk.domain.sheets import label
from kiosk.engine.office.values import checked, differences, is_nothing, listed, yes_or_no
from kiosk.store import audit
from kiosk.store.directory import Directory
from kiosk.store.store import Store
from kiosk.store.transaction import DOOR, GROUP, HOLIDAY, POLICY, SCHEDULE


def set_schedule(store: Store, actor: str, name: str, hours: str) -> None:
    if label(name := clean_label(name)) == "always" or is_nothing(name):
        raise KioskError(f"{name!r} means that there is no schedule, so it cannot be the name of one")
    parse_hours(hours)
    with store.change(actor) as change:
        change.records.put(SCHEDULE, name, Schedule(name, " ".join(hours.replace("\n", "; ").split())))
        change.log("set schedule", note=f"{name}: {' '.join(hours.split())}")


def remove_schedule(store: Store, actor: str, name: str) -> None:
    with store.change(actor) as change:
        site, schedule = change.site, change.site.named(SCHEDULE, name)
        uses = [(g.name, g.schedule) for g in site.all(GROUP)] + [(d.name, d.open_hours) for d in site.all(DOOR)]
        if users := [user for user, used in uses if used and site.get(SCHEDULE, used) == schedule]:
            raise KioskError(f"{schedule.name} is in use by {', '.join(users)}")
        change.records.erase([SCHEDULE.name], schedule.name)
        change.log("remove schedule", note=schedule.name)


def set_group(store: Store, actor: str, name: str, doors: str | None, schedule: str | None) -> None:
    """`doors` is a list, `all` or `none`; `schedule` a name or `always`. None leaves either as it is."""
    if listed(name := clean_label(name)) != [name]:
        raise KioskError("a group's name cannot hold , ; or |, which part the groups in a list")
    with store.change(actor) as change:
        site = change.site
        group = site.get(GROUP, name) or Group(name)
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
        group = change.site.named(GROUP, name)
        if group.name == EVERYONE:
            raise KioskError(f"{EVERYONE} is where newcomers go, so it stays; its doors can be set to none")
        if members := sum(group.name in person.groups for person in change.site.people):
            raise KioskError(f"{group.name} still has members ({members})")
        change.records.erase([GROUP.name], group.name)
        change.log("remove group", note=group.name)


def add_holiday(store: Store, actor: str, day: str, name: str) -> None:
    holiday = Holiday(parse_date(day), clean_label(name) if name.strip() else "")
    with store.change(actor) as change:
        change.records.put(HOLIDAY, holiday.day, holiday)
        change.log("add holiday", note=str(holiday.day))


def remove_holiday(store: Store, actor: str, day: str) -> None:
    with store.change(actor) as change:
        if (date := parse_date(day)) not in change.site.holidays:
            raise KioskError(f"{date} is not a holiday")
        change.records.erase([HOLIDAY.name], date)
        change.log("remove holiday", note=str(date))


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
) -> Door:
    """By default this machine. None leaves a value as it is."""
    with store.change(actor) as change:
        site = change.site
        old = site.door(which or str(store.door))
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
        change.log("set door", note=f"door {door.number}: {differences(old, door)}")
    return door


def lock_down(store: Store, actor: str, which: str | None, on: bool) -> list[Door]:
    """One door, or by default all. A machine that is cut off can still lock its own, and end that."""
    ours = which is None or store.directory().door(which).number == store.door
    try:
        with store.change(actor) as change:
            doors = [change.site.door(which)] if which else change.site.all(DOOR)
            change.records.put_all(DOOR, {door.number: replace(door, locked_down=on) for door in doors})
            change.log("lock down" if on else "end lockdown", note=f"door {doors[0].number}" if which else "all doors")
    except KioskError as error:
        if not (ours and store.master.is_shared):
            raise
        _lock_here(store, actor, on)
        raise KioskError(f"only this door's own lockdown has {'begun' if on else 'ended'}: {error}") from error
    if ours and not on:
        _lock_here(store, actor, on)
    return doors


def _lock_here(store: Store, actor: str, on: bool) -> None:
    with store.copy.write() as transaction:
        if bool(transaction.local(LOCKED_HERE)) != on:
            transaction.put_local(LOCKED_HERE, on or None)
            what = "lock down" if on else "end lockdown"
            audit.append(transaction, [Event(Kind.ACTION, what, store.door, actor=actor, note="this door alone")])


def set_policy(store: Store, actor: str, changes: dict[str, str]) -> SitePolicy:
    with store.change(actor) as change:
        old = change.site.policy
        if unknown := changes.keys() - asdict(old).keys():
            raise KioskError(f"{min(unknown)} is none of {', '.join(asdict(old))}")
        policy = checked(POLICY, old, changes)
        change.records.put(POLICY, "site", policy)
        change.log("set policy", note=differences(old, policy))
    return policy


def describe_doors(group: Group, site: Directory) -> str:
    if group.doors is None:
        return "all"
    return ", ".join(door.name for door in site.all(DOOR) if door.number in group.doors) or "none"


def _time_zone(text: str) -> str:
    for zone in available_timezones():
        if zone.casefold() == label(text).replace(" ", "_"):
            return zone
    raise KioskError(f"{text!r} is not a time zone, like Europe/Berlin")
