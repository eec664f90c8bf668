"""Adding, changing and erasing members."""

import io
import json
import zipfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime, time
from itertools import chain
from pathlib import Path

from kiosk.admin.values import (
    TYPED,
    DateStyle,
    Precondition,
    checked,
    differences,
    is_nothing,
    listed,
    unconditional,
    wall_moment,
    yes_or_no,
)
from kiosk.domain.access import Pin, Role
from kiosk.domain.errors import KioskError
from kiosk.domain.events import Filter
from kiosk.domain.person import EVERYONE, LONGEST_NUMBER, Person
from kiosk.door.pins import generate
from kiosk.door.rules import local_time
from kiosk.files.private import private_file
from kiosk.store import tries
from kiosk.store.directory import Directory
from kiosk.store.log import Log, LoggedAttempt
from kiosk.store.personal_data import held_on
from kiosk.store.roster import Biometrics
from kiosk.store.store import Change, Store
from kiosk.store.transaction import ARCHIVES, BIOMETRICS, DOOR, GROUP, OUTPUT, PERSON, PIN
from kiosk.store.vault import SealError
from kiosk.text.dates import moment_text
from kiosk.text.names import clean_name
from kiosk.text.numbers import parse_number

_EARLIEST_EXPIRY_YEAR = 2000  # other systems write 1900 or 1970 for no date, which would lead to erasure


@dataclass(frozen=True)
class Details:
    """As typed. None leaves a value as it is."""

    name: str | None = None
    groups: str | None = None
    starts: str | None = None
    expires: str | None = None
    suspended: str | None = None
    visitor: str | None = None
    more_time: str | None = None
    unlock_s: str | None = None

    def check_for_newcomer(self, store: Store) -> None:
        """Raises if `add` would refuse them, so that nobody is recorded in vain."""
        self.applied(Person(0, "", datetime.now(UTC)), store.directory(), store.door)

    def applied(self, person: Person, site: Directory, here: int, style: DateStyle = TYPED) -> Person:
        """The person with these details. `here` is the number of this machine's door."""
        person = replace(
            person,
            name=person.name if self.name is None else clean_name(self.name),
            groups=self._groups(person, site),
            suspended=person.suspended if self.suspended is None else yes_or_no(self.suspended),
            visitor=person.visitor if self.visitor is None else yes_or_no(self.visitor),
            more_time=person.more_time if self.more_time is None else yes_or_no(self.more_time),
        )
        if self.unlock_s is not None:
            seconds = None if is_nothing(self.unlock_s) else self.unlock_s
            person = checked(PERSON, replace(person, unlock_s=None), {"unlock_s": seconds})
        return self._dated(person, site, here, style)

    def _groups(self, person: Person, site: Directory) -> tuple[str, ...]:
        """Nobody comes into `everyone`, and no visitor stays there, unless it is named."""
        if names := listed(self.groups or ""):
            return tuple(dict.fromkeys(site.named(GROUP, name).name for name in names))
        if not person.visitor and yes_or_no(self.visitor or "") and EVERYONE in person.groups:
            raise KioskError(
                "a visitor's doors must be chosen: name their groups, such as one made for visitors, "
                f"or name {EVERYONE} to give them all that members have"
            )
        if self.groups is not None and (self.groups.strip() or person.groups != (EVERYONE,)):
            raise KioskError(f"{self.groups!r} names no group; name at least one, which may be {EVERYONE}")
        return person.groups

    def _dated(self, person: Person, site: Directory, here: int, style: DateStyle) -> Person:
        if self.starts is not None:
            day, time_of_day = wall_moment(self.starts, style)
            person = replace(person, starts=day, start_time=time_of_day)
        if self.expires is not None:
            day, time_of_day = wall_moment(self.expires, style)
            if day and day.year < _EARLIEST_EXPIRY_YEAR:
                raise KioskError(f"the expiry {self.expires!r} looks like a placeholder; give the real one, or none")
            person = replace(person, expires=day, expiry_time=time_of_day)
        if person.visitor and person.expires is None:
            today = wall_time(site, person.groups, here, datetime.now(UTC)).date()
            person = replace(person, expires=person.starts or today)
        if person.starts and person.has_expired(person.starts, person.start_time or time.min):
            start, expiry = (
                moment_text(person.starts, person.start_time),
                moment_text(person.expires, person.expiry_time),
            )
            raise KioskError(f"the expiry, {expiry}, comes before the start, {start}, or with it")
        return person


def wall_time(site: Directory, groups: Sequence[str], here: int, now: datetime) -> datetime:
    """By the clock of a door that these groups may use: door `here` if it is one of them, or if there is none."""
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


def add(store: Store, actor: str, details: Details, biometrics: Biometrics | None = None) -> tuple[Person, str]:
    """With their PIN. Without biometrics, that is their way in."""
    with store.change(actor) as change:
        if (number := change.records.next_number(PERSON)) >= 10**LONGEST_NUMBER:
            raise KioskError("the member numbers have run out; import this person under a free one")
        person = details.applied(Person(number, "", datetime.now(UTC)), change.site, store.door)
        change.log("add person", number, differences(Person(number, person.name, person.enrolled_at), person))
        person = _enrolled(change, person, biometrics)
        return person, new_pin(change, number)


def enrol_again(
    store: Store, actor: str, number: int, biometrics: Biometrics, built_on: datetime | None = None
) -> tuple[Person, str | None]:
    """The name, the number and the rules stay. So does the PIN; someone who has none gets one.

    `built_on` is the time of an enrolment whose takes these include, which must still stand.
    """
    with store.change(actor) as change:
        person = change.site.person(str(number))
        if built_on and not (person.takes and person.enrolled_at == built_on):
            raise KioskError(f"the biometrics of {person.name} have changed meanwhile; begin again")
        person = _enrolled(change, person, biometrics)
        tries.clear(change.records, number)
        pin = None if change.records.get(PIN, number) else new_pin(change, number)
    store.scrub()
    return person, pin


def edit(store: Store, actor: str, who: str, details: Details, precondition: Precondition = unconditional) -> Person:
    with store.change(actor) as change:
        precondition(change.site)
        old = change.site.person(who)
        if (person := details.applied(old, change.site, store.door)) != old:
            change.records.put(PERSON, person.number, person)
            change.log("edit person", person.number, differences(old, person))
    return person


def renew_pin(store: Store, actor: str, who: str) -> str:
    """It also ends any pause."""
    with store.change(actor) as change:
        number = change.site.person(who).number
        change.log("new pin", number)
        return new_pin(change, number)


def set_duress_pin(store: Store, actor: str, who: str, wanted: bool = True) -> str | None:
    with store.change(actor) as change:
        number = change.site.person(who).number
        if wanted and not any(output.takes_alerts for output in change.site.all(OUTPUT)):
            raise KioskError("a duress PIN would alert nobody: first add an output for alerts")
        if (stored := change.records.get(PIN, number)) is None:
            raise KioskError("this person has no PIN yet; give them one first")
        pin, hashed = generate(change.records.vault, stored) if wanted else (None, None)
        change.records.put(PIN, number, replace(stored, duress=hashed))
        change.log("set duress pin" if wanted else "clear duress pin", number)
    return pin


def withdraw_consent(store: Store, actor: str, who: str) -> Person:
    """Their biometrics are erased, and their PIN still lets them in."""
    with store.change(actor) as change:
        person = replace(
            change.site.person(who),
            consent="",
            takes=0,
            same_phrase=False,
            with_digits=False,
            second_look=False,
            networks="",
        )
        change.records.erase(BIOMETRICS, person.number)
        change.records.put(PERSON, person.number, person)
        change.log("withdraw consent", person.number)
    store.scrub()
    return person


def remove(store: Store, actor: str, who: str) -> Person:
    with store.change(actor) as change:
        person = change.site.person(who)
        change.erase_person(person.number)
    store.scrub()
    return person


def is_damaged(site: Directory, who: str) -> bool:
    """Whether `who` is the number of a member whose record cannot be read."""
    return who.strip().isdecimal() and site.is_damaged(PERSON, parse_number(who))


def remove_damaged(store: Store, actor: str, number: int) -> None:
    with store.change(actor) as change:
        if not change.site.is_damaged(PERSON, number):
            raise KioskError(f"the site's own record of member {number} is not damaged")
        change.erase_person(number)
    store.scrub()


def export(store: Store, actor: str, who: str, file: Path) -> Person:
    """A ZIP file of all that is held on a person, but for the hashes of their PINs."""
    if file.exists():
        raise KioskError(f"{file}: it is there already")
    person = store.directory().person(who)
    held = held_on(store, person.number)
    about = asdict(person) | {
        "has_pin": bool(held.pin),
        "has_duress_pin": bool(held.pin and held.pin.duress),
        "wrong_pins": held.wrong_pins.count,
    }
    doors = {door.number: door.name for door in store.directory().all(DOOR)}
    with private_file(file) as out, zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("person.json", json.dumps(about, indent=1, default=str, ensure_ascii=False))
        with io.TextIOWrapper(archive.open("events.jsonl", "w"), "utf-8") as lines:
            refused = (e for e in Log(store).every(Filter(subject=person.number), detail=True) if e.member is None)
            for event in chain(Log(store).every(Filter(member=person.number), detail=True), refused):
                row = {name: getattr(event, name) for name in ("at", "kind", "what", "outcome", "note")}
                if event.detail:  # without the votes, which may be for other people
                    attempt = LoggedAttempt.of(event)
                    row |= {"score": attempt.decision.score, "trace": asdict(attempt.trace)}
                print(json.dumps(row | {"door": doors.get(event.door or 0)}, default=str), file=lines)
        for kind, data in held.biometrics.items():
            if kind in ARCHIVES:
                archive.writestr(f"{kind}.npz", data)
    with store.change(actor) as change:
        change.log("export person", person.number)
    return person


def new_pin(change: Change, number: int) -> str:
    try:
        stored = change.records.get(PIN, number)
    except SealError:
        stored = None
        change.log("replace damaged pin", number, "any duress PIN went with it")
    pin, hashed = generate(change.records.vault, stored)
    change.records.put(PIN, number, Pin(hashed, stored.duress if stored else None))
    tries.clear(change.records, number)
    return pin


def _enrolled(change: Change, person: Person, biometrics: Biometrics | None) -> Person:
    if biometrics:
        person = biometrics.store(change.records, person)
        change.log("enrol", person.number, f"with consent {biometrics.note}".strip())
    change.records.put(PERSON, person.number, person)
    return person
