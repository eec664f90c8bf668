"""Changes to members, groups, doors and the policy, as operators type them. None stands for a value not given."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from datetime import date

from kiosk.domain.access import Door, SitePolicy
from kiosk.domain.changes import Details, DoorChanges, GroupChanges, WallMoment
from kiosk.domain.errors import InvalidValueError
from kiosk.domain.person import EVERYONE, Person
from kiosk.text.names import label
from kiosk.text.values import TYPED, DateStyle, is_nothing, listed, parse_field, wall_moment, yes_or_no

_EARLIEST_EXPIRY_YEAR = 2000


def parse_details(
    name: str | None = None,
    groups: str | None = None,
    starts: str | None = None,
    expires: str | None = None,
    suspended: str | None = None,
    visitor: str | None = None,
    more_time: str | None = None,
    unlock_s: str | None = None,
    *,
    style: DateStyle = TYPED,
) -> Details:
    """`groups` is a list of names. `none` takes away a date, or the member's own time to unlock."""
    clearable = {"starts": starts, "expires": expires, "unlock_s": unlock_s}
    return Details(
        name,
        None if groups is None else _group_names(groups),
        None if starts is None or is_nothing(starts) else wall_moment(starts, style),
        None if expires is None or is_nothing(expires) else _expiry(expires, style),
        None if suspended is None else yes_or_no(suspended),
        None if visitor is None else yes_or_no(visitor),
        None if more_time is None else yes_or_no(more_time),
        None if unlock_s is None or is_nothing(unlock_s) else parse_field(Person, "unlock_s", unlock_s),
        frozenset(field for field, text in clearable.items() if text is not None and is_nothing(text)),
    )


def parse_group_changes(doors: str | None, schedule: str | None, find_door: Callable[[str], Door]) -> GroupChanges:
    """`doors` is a list of names or numbers, `all` or `none`. `schedule` is a name, or `always`."""
    changes = GroupChanges()
    if doors is not None:
        if label(doors) == "all":
            changes["doors"] = None
        elif is_nothing(doors):
            changes["doors"] = ()
        else:
            changes["doors"] = tuple(find_door(which).number for which in listed(doors))
    if schedule is not None:
        changes["schedule"] = None if label(schedule) == "always" else schedule
    return changes


def parse_door_changes(
    name: str | None = None,
    role: str | None = None,
    with_pin: str | None = None,
    open_hours: str | None = None,
    unlock_s: str | None = None,
    time_zone: str | None = None,
) -> DoorChanges:
    """`none` takes away the open hours, or the door's own time zone."""
    changes = DoorChanges()
    if name is not None:
        changes["name"] = name
    if role is not None:
        changes["role"] = parse_field(Door, "role", label(role))
    if with_pin is not None:
        changes["with_pin"] = yes_or_no(with_pin)
    if open_hours is not None:
        changes["open_hours"] = None if is_nothing(open_hours) else open_hours
    if unlock_s is not None:
        changes["unlock_s"] = parse_field(Door, "unlock_s", unlock_s.replace(",", "."))
    if time_zone is not None:
        changes["time_zone"] = None if is_nothing(time_zone) else time_zone
    return changes


def parse_policy_changes(texts: Mapping[str, str]) -> dict[str, float]:
    check_policy_names(texts)
    return {name: parse_field(SitePolicy, name, text) for name, text in texts.items()}


def check_policy_names(changes: Mapping[str, object]) -> None:
    names = [field.name for field in fields(SitePolicy)]
    if unknown := changes.keys() - names:
        raise InvalidValueError(f"{min(unknown)} is none of {', '.join(names)}")


def check_expiry(day: date, as_written: str) -> None:
    """Other systems write 1900 or 1970 for no date. Stored as an expiry, that would have the member erased."""
    if day.year < _EARLIEST_EXPIRY_YEAR:
        raise InvalidValueError(f"the expiry {as_written!r} looks like a placeholder; give the real one, or none")


def no_group_error(as_written: str) -> InvalidValueError:
    return InvalidValueError(f"{as_written!r} names no group; name at least one, which may be {EVERYONE}")


def _group_names(text: str) -> tuple[str, ...]:
    if text.strip() and not listed(text):
        raise no_group_error(text)
    return tuple(listed(text))


def _expiry(text: str, style: DateStyle) -> WallMoment:
    moment = wall_moment(text, style)
    check_expiry(moment.day, text)
    return moment
