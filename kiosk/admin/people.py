"""Adding, changing and erasing members."""

from dataclasses import replace
from datetime import UTC, datetime

from kiosk.admin.details import with_details
from kiosk.admin.records import Precondition, differences, unconditional
from kiosk.domain.access import Pin
from kiosk.domain.changes import Details
from kiosk.domain.errors import ConflictError, StaleError
from kiosk.domain.person import LONGEST_NUMBER, Person
from kiosk.door.pins import generate
from kiosk.store import later_samples, tries
from kiosk.store.roster import Biometrics
from kiosk.store.store import Change, Store
from kiosk.store.transaction import BIOMETRICS, OUTPUT, PERSON, PIN
from kiosk.store.vault import SealError


def add(store: Store, actor: str, details: Details, biometrics: Biometrics | None = None) -> tuple[Person, str]:
    """Add a member, and return them with their new PIN. Without biometrics, that is their way in."""
    with store.change(actor) as change:
        if (number := change.records.next_number(PERSON)) >= 10**LONGEST_NUMBER:
            raise ConflictError("the member numbers have run out; import this person under a free one")
        person = with_details(Person(number, "", datetime.now(UTC)), details, change.site, store.door)
        change.log("add person", number, differences(Person(number, person.name, person.enrolled_at), person))
        person = _enrolled(change, person, biometrics)
        return person, _new_pin(change, number)


def enrol_again(
    store: Store, actor: str, number: int, biometrics: Biometrics, built_on: datetime | None = None
) -> tuple[Person, str | None]:
    """Replace a member's biometrics. Someone who has no PIN gets one, which is returned with them.

    `built_on` is the time of an enrolment whose samples these include. It must still be the stored one.
    """
    with store.change(actor) as change:
        person = change.site.member(number)
        if built_on and not (person.takes and person.enrolled_at == built_on):
            raise StaleError(f"the biometrics of {person.name} have changed meanwhile; begin again")
        person = _enrolled(change, person, biometrics)
        tries.clear(change.records, number)
        pin = None if change.records.get(PIN, number) else _new_pin(change, number)
    store.scrub()
    return person, pin


def edit(store: Store, actor: str, number: int, details: Details, precondition: Precondition = unconditional) -> Person:
    with store.change(actor) as change:
        precondition(change.site)
        old = change.site.member(number)
        if (person := with_details(old, details, change.site, store.door)) != old:
            change.records.put(PERSON, person.number, person)
            change.log("edit person", person.number, differences(old, person))
    return person


def renew_pin(store: Store, actor: str, number: int) -> str:
    """Give a member a new PIN, which also ends any pause after wrong guesses."""
    with store.change(actor) as change:
        change.site.member(number)
        change.log("new pin", number)
        return _new_pin(change, number)


def set_duress_pin(store: Store, actor: str, number: int, wanted: bool = True) -> str | None:
    with store.change(actor) as change:
        change.site.member(number)
        if wanted and not any(output.takes_alerts for output in change.site.all(OUTPUT)):
            raise ConflictError("a duress PIN would alert nobody: first add an output for alerts")
        if (stored := change.records.get(PIN, number)) is None:
            raise ConflictError("this person has no PIN yet; give them one first")
        pin, hashed = generate(change.records.vault, stored) if wanted else (None, None)
        change.records.put(PIN, number, replace(stored, duress=hashed))
        change.log("set duress pin" if wanted else "clear duress pin", number)
    return pin


def withdraw_consent(store: Store, actor: str, number: int) -> Person:
    """Erase a member's biometrics. Their PIN still lets them in."""
    with store.change(actor) as change:
        person = replace(
            change.site.member(number),
            consent="",
            learning_consent="",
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


def remove(store: Store, actor: str, number: int) -> Person:
    with store.change(actor) as change:
        person = change.site.member(number)
        change.erase_person(person.number)
    store.scrub()
    return person


def remove_damaged(store: Store, actor: str, number: int) -> None:
    with store.change(actor) as change:
        if not change.site.is_damaged(PERSON, number):
            raise ConflictError(f"the site's own record of member {number} is not damaged")
        change.erase_person(number)
    store.scrub()


def _new_pin(change: Change, number: int) -> str:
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
        if biometrics.learning_consent:
            change.log(later_samples.CONSENT, person.number)
    change.records.put(PERSON, person.number, person)
    return person
