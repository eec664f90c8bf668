"""Storing an enrolment: of a newcomer, of a member again, or of a member's second look."""

from dataclasses import replace

from kiosk.admin import people
from kiosk.domain.changes import Details
from kiosk.domain.errors import (
    ConflictError,
    DoubtfulFaceError,
    UnavailableError,
)
from kiosk.domain.feature_set import Enrolment
from kiosk.domain.person import Person
from kiosk.recognition.enrolment import EnrolmentSamples
from kiosk.recognition.recogniser import Recogniser
from kiosk.store.roster import Biometrics
from kiosk.text.consent import CONSENT_TEXT


def enrol(
    recogniser: Recogniser,
    who: Details | Person,
    samples: EnrolmentSamples,
    actor: str,
    override: bool = False,
    consent: str = CONSENT_TEXT,
    learning_consent: str = "",
) -> tuple[Person, str | None]:
    """Store a newcomer, or a member again, and return them with their PIN if they have just got one.

    A new enrolment may not be weaker than the old, nor without `override` show another person's face.
    """
    member = who if isinstance(who, Person) else None
    if member and member.with_networks and not recogniser.networks:
        raise UnavailableError(f"{member.name} was enrolled with the networks, which are missing; see kiosk models")
    if member and member.with_digits and not samples.readings:
        raise ConflictError(f"{member.name} has enrolled digits, which would be lost; give new ones too")
    enrolment = samples.checked()
    if not override:
        _check_face(recogniser, enrolment, member)
    note = "and an override" if override else ""
    biometrics = Biometrics.of(enrolment, recogniser.learn(enrolment), consent, note, learning_consent)
    if isinstance(who, Person):
        return people.enrol_again(recogniser.site.store, actor, who.number, biometrics)
    return people.add(recogniser.site.store, actor, who, biometrics)


def add_look(
    recogniser: Recogniser,
    member: Person,
    samples: EnrolmentSamples,
    actor: str,
    override: bool = False,
    consent: str = CONSENT_TEXT,
    learning_consent: str = "",
) -> Person:
    """Add samples of the phrase, as with glasses on or off, in place of any earlier second look."""
    check_may_add_look(recogniser, member)
    if member.same_phrase and not samples.same_phrase:
        raise ConflictError(f"{member.name} enrolled with one phrase; if these takes have its words, add --phrase")
    look, first = samples.checked(), recogniser.site.roster.enrolment(member)
    if not override:
        _check_face(recogniser, look, member)
        gallery = recogniser.gallery
        if member.number in gallery and recogniser.matcher.is_another_voice(look.takes, gallery, member.number):
            raise DoubtfulFaceError(f"this is not the voice that {member.name} enrolled before")
    kept = [sample for sample in first.takes if not sample.second_look]
    both = replace(first, takes=[*kept, *(replace(sample, second_look=True) for sample in look.takes)])
    note = "for a second look and an override" if override else "for a second look"
    biometrics = Biometrics.of(both, recogniser.learn(both), consent, note, learning_consent)
    return people.enrol_again(recogniser.site.store, actor, member.number, biometrics, member.enrolled_at)[0]


def check_may_add_look(recogniser: Recogniser, member: Person) -> None:
    if not member.takes:
        raise ConflictError(f"{member.name} has no biometrics yet; enrol them first")
    if member.networks != recogniser.network_names:
        raise ConflictError(f"{member.name} was not enrolled with the networks that are here now; enrol them again")


def _check_face(recogniser: Recogniser, enrolment: Enrolment, member: Person | None) -> None:
    """Refuse a face that is another member's, or that is not the one which `member` enrolled before."""
    recogniser.site.store.sync()
    recogniser.refresh()
    matcher, gallery = recogniser.matcher, recogniser.gallery
    if number := matcher.whose_face(enrolment.takes, gallery, member.number if member else None):
        name = recogniser.site.store.directory().member(number).name
        raise DoubtfulFaceError(f"this face is enrolled already, as {name} (member {number})")
    if member and member.number in gallery and matcher.is_another_face(enrolment.takes, gallery, member.number):
        raise DoubtfulFaceError(f"this is not the face that {member.name} enrolled before")
