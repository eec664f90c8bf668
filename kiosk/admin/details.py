"""Applying new details to a member, under the rules that no right widens by default."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, time

from kiosk.admin.records import checked
from kiosk.domain.access import Role
from kiosk.domain.changes import Details
from kiosk.domain.errors import InvalidValueError
from kiosk.domain.person import EVERYONE, Person
from kiosk.door.rules import local_time
from kiosk.store.directory import Directory
from kiosk.store.store import Store
from kiosk.store.transaction import DOOR, GROUP, PERSON
from kiosk.text.changes import check_expiry, no_group_error
from kiosk.text.dates import moment_text
from kiosk.text.names import clean_name


def check_newcomer(store: Store, details: Details) -> None:
    """Raise if adding someone with these details would be refused, so that nobody is recorded in vain."""
    with_details(Person(0, "", datetime.now(UTC)), details, store.directory(), store.door)


def with_details(person: Person, details: Details, site: Directory, here: int) -> Person:
    """The person with these details. `here` is the number of this machine's door."""
    person = replace(
        person,
        name=person.name if details.name is None else clean_name(details.name),
        groups=_groups(person, details, site),
        suspended=person.suspended if details.suspended is None else details.suspended,
        visitor=person.visitor if details.visitor is None else details.visitor,
        more_time=person.more_time if details.more_time is None else details.more_time,
    )
    if details.unlock_s is not None or "unlock_s" in details.cleared:
        person = checked(PERSON, person, {"unlock_s": details.unlock_s})
    return _dated(person, details, site, here)


def wall_time(site: Directory, groups: Sequence[str], here: int, now: datetime) -> datetime:
    """`now` by the clock of a door that these groups may use: door `here` if it is one of them, or if there is none."""
    allowed = [group.doors for name in groups if (group := site.get(GROUP, name))]
    theirs = [
        door
        for door in site.all(DOOR)
        if door.role is not Role.DESK
        and not door.revoked
        and any(numbers is None or door.number in numbers for numbers in allowed)
    ]
    own = site.get(DOOR, here)
    return local_time(own if own in theirs or not theirs else theirs[0], now)


def _groups(person: Person, details: Details, site: Directory) -> tuple[str, ...]:
    """Nobody comes into `everyone`, and no visitor stays there, unless it is named."""
    if details.groups:
        return tuple(dict.fromkeys(site.named(GROUP, name).name for name in details.groups))
    if details.visitor and not person.visitor and EVERYONE in person.groups:
        raise InvalidValueError(
            "a visitor's doors must be chosen: name their groups, such as one made for visitors, "
            f"or name {EVERYONE} to give them all that members have"
        )
    if details.groups is not None and person.groups != (EVERYONE,):
        raise no_group_error("")
    return person.groups


def _dated(person: Person, details: Details, site: Directory, here: int) -> Person:
    if details.starts:
        person = replace(person, starts=details.starts.day, start_time=details.starts.time_of_day)
    elif "starts" in details.cleared:
        person = replace(person, starts=None, start_time=None)
    if details.expires:
        check_expiry(details.expires.day, moment_text(*details.expires))
        person = replace(person, expires=details.expires.day, expiry_time=details.expires.time_of_day)
    elif "expires" in details.cleared:
        person = replace(person, expires=None, expiry_time=None)
    if person.visitor and person.expires is None:
        today = wall_time(site, person.groups, here, datetime.now(UTC)).date()
        person = replace(person, expires=person.starts or today)
    if person.starts and person.has_expired(person.starts, person.start_time or time.min):
        start, expiry = moment_text(person.starts, person.start_time), moment_text(person.expires, person.expiry_time)
        raise InvalidValueError(f"the expiry, {expiry}, comes before the start, {start}, or with it")
    return person
