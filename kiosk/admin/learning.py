"""A member's consent to learning from later days, and undoing what has been learnt."""

from dataclasses import replace

from kiosk.domain.errors import ConflictError
from kiosk.domain.person import Person
from kiosk.store import later_samples
from kiosk.store.store import Store
from kiosk.store.transaction import LATER_SAMPLES, PERSON
from kiosk.text.consent import LEARNING_CONSENT_TEXT


def record_consent(store: Store, actor: str, number: int) -> Person:
    """Record that an enrolled member has agreed to `LEARNING_CONSENT_TEXT`. They need not enrol again."""
    with store.change(actor) as change:
        person = change.site.member(number)
        if not person.takes:
            raise ConflictError(f"{person.name} has no biometrics to learn from; enrol them first")
        person = replace(person, learning_consent=LEARNING_CONSENT_TEXT)
        change.records.put(PERSON, number, person)
        change.log(later_samples.CONSENT, number)
    return person


def stop(store: Store, actor: str, number: int) -> Person:
    """Withdraw their consent to learning, and erase what has been learnt. Their enrolment stays."""
    with store.change(actor) as change:
        person = replace(change.site.member(number), learning_consent="")
        change.records.put(PERSON, number, person)
        change.records.erase([LATER_SAMPLES], number)
        change.log(later_samples.STOP_LEARNING, number)
    store.scrub()
    return person


def unlearn(store: Store, actor: str, number: int) -> Person:
    """Take their templates back to the enrolment. Their consent stands, so learning begins again after a day."""
    with store.change(actor) as change:
        person = change.site.member(number)
        change.records.erase([LATER_SAMPLES], number)
        change.log(later_samples.UNLEARN, number)
    store.scrub()
    return person


def state(store: Store, number: int) -> str:
    """A sentence on whether the door learns from this member, and on what it holds."""
    person = store.directory().member(number)
    whom = f"{person.name} (member {person.number})"
    if not person.learning_consent:
        return f"{whom} has not agreed to learning."
    if not (person.with_networks and person.with_digits):
        return f"{whom} has agreed to learning, which needs an enrolment with the networks and digits."
    days = [sample.at.date().isoformat() for sample in later_samples.samples_of(store, person)]
    held = f"Samples are held from {', '.join(days)}." if days else "No sample is held."
    return f"{whom} has agreed to learning. {held}"
