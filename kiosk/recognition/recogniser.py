"""A site's people: enrolling them and deciding on takes, for the window and the command line alike."""

import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from kiosk.decision.findings import Findings
from kiosk.decision.safety import Policy
from kiosk.domain.challenge import Question
from kiosk.domain.decision import Decision, Outcome, Reason
from kiosk.domain.errors import DoubtfulFaceError, KioskError
from kiosk.domain.feature_set import Enrolment, Observation
from kiosk.domain.person import CONSENT_TEXT, Person
from kiosk.engine.office import people
from kiosk.engine.office.people import Details
from kiosk.engine.site import Site
from kiosk.experts.comparators import Templates
from kiosk.features.sample import Sample
from kiosk.features.summary import observe
from kiosk.fusion.rule_parser import parse_rule
from kiosk.models.network_files import find_networks
from kiosk.models.networks import Networks
from kiosk.recognition.attempt import Attempt
from kiosk.recognition.enrolment import EnrolmentSamples
from kiosk.recognition.fitted import site_fitted
from kiosk.recognition.gallery import Gallery, index_entry_of
from kiosk.recognition.matcher import Matcher
from kiosk.store.roster import Biometrics, Learnt
from kiosk.store.vault import SealError

_TEMPLATE_VERSION = 3  # raise it when an expert or the sketch changes, and stored templates are made again
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Judged:
    decision: Decision
    seen: Observation
    findings: Findings | None = None


class Recogniser:
    """For one thread at a time."""

    def __init__(self, site: Site) -> None:
        settings = site.settings
        background, calibration = site_fitted(settings)
        files = find_networks(settings.networks_folder)
        self.site = site
        self.networks = Networks(files) if files else None
        policy = Policy(parse_rule(settings.rule), calibration, settings.false_accept_rate)
        self.matcher = Matcher(background, policy, self.networks)
        self.recipe = f"{_TEMPLATE_VERSION} {background.fingerprint} {' '.join(sorted(policy.experts))}"
        self.gallery = Gallery(self._templates, background, self.network_names)
        self._people: Mapping[str, Person] = {}
        self.refresh()
        if files is None and (settings.models or any(person.with_networks for person in self._people.values())):
            _log.warning(
                "%s: the two networks are not there, so the built-in experts work alone", settings.networks_folder
            )

    @property
    def network_names(self) -> str:
        return self.networks.names if self.networks else ""

    def refresh(self) -> bool:
        """Follow the store, where another program or door may have enrolled or removed someone. True if one has."""
        known, now = self._people, self.site.store.directory().members.by_key
        if now is known:
            return False
        gone = [known[key].number for key in known.keys() - now.keys()]
        changed = [
            p for key, p in now.items() if (was := known.get(key)) is not p and _biometrics(was) != _biometrics(p)
        ]
        for number in (*gone, *(person.number for person in changed)):
            self.gallery.remove(number)
        enrolled = {person.number: person for person in changed if person.takes}
        for number, index_entry in self.site.roster.index_entries(enrolled, self.recipe):
            self.gallery.put(number, index_entry)
        for number, person in enrolled.items():
            if number not in self.gallery and (learnt := self._learn_again(person)):
                self.gallery.put(number, learnt.index_entry)
        self._people = now
        return bool(gone or changed)

    def observe(self, take: Sample) -> Observation:
        """A take for enrolment."""
        return observe(take, self.networks, enrolling=not take.with_digits)

    def enrol(
        self,
        who: Details | Person,
        takes: EnrolmentSamples,
        actor: str,
        override: bool = False,
        consent: str = CONSENT_TEXT,
    ) -> tuple[Person, str | None]:
        """Store a newcomer, or a member again, and return them with their PIN if they have just got one.

        A new enrolment may not be weaker than the old, nor without `override` show another person's face.
        """
        member = who if isinstance(who, Person) else None
        if member and member.with_networks and not self.networks:
            raise KioskError(f"{member.name} was enrolled with the networks, which are missing; see kiosk models")
        if member and member.with_digits and not takes.readings:
            raise KioskError(f"{member.name} has enrolled digits, which would be lost; give new ones too")
        enrolment = takes.checked()
        if not override:
            self._check_face(enrolment, member)
        biometrics = Biometrics.of(enrolment, self.learn(enrolment), consent, "and an override" * override)
        if isinstance(who, Person):
            return people.enrol_again(self.site.store, actor, who.number, biometrics)
        return people.add(self.site.store, actor, who, biometrics)

    def add_look(
        self, member: Person, takes: EnrolmentSamples, actor: str, override: bool = False, consent: str = CONSENT_TEXT
    ) -> Person:
        """More takes of the phrase, as with glasses on or off, in place of any earlier second look."""
        self.check_may_add_look(member)
        if member.same_phrase and not takes.same_phrase:
            raise KioskError(f"{member.name} enrolled with one phrase; if these takes have its words, add --phrase")
        look, first = takes.checked(), self.site.roster.enrolment(member)
        if not override:
            self._check_face(look, member)
            if member.number in self.gallery and self.matcher.is_another_voice(look.takes, self.gallery, member.number):
                raise DoubtfulFaceError(f"this is not the voice that {member.name} enrolled before")
        kept = [take for take in first.takes if not take.second_look]
        both = replace(first, takes=[*kept, *(replace(take, second_look=True) for take in look.takes)])
        note = "for a second look" + " and an override" * override
        biometrics = Biometrics.of(both, self.learn(both), consent, note)
        return people.enrol_again(self.site.store, actor, member.number, biometrics, member.enrolled_at)[0]

    def check_may_add_look(self, member: Person) -> None:
        if not member.takes:
            raise KioskError(f"{member.name} has no biometrics yet; enrol them first")
        if member.networks != self.network_names:
            raise KioskError(f"{member.name} was not enrolled with the networks that are here now; enrol them again")

    def learn(self, enrolment: Enrolment) -> Learnt:
        templates = self.matcher.learn(enrolment)
        return Learnt(self.recipe, templates, index_entry_of(templates, self.matcher.comparators.background))

    def begin(self, claim: int | None = None, question: Question | None = None) -> Attempt:
        self.refresh()
        self.gallery.load_cohort()
        return Attempt(self.matcher, self.gallery, claim, question)

    def conclude(self, attempt: Attempt, take: Sample) -> Judged:
        started = time.perf_counter()
        if self.refresh():
            attempt.forget()
        if attempt.claim is not None and attempt.claim not in self.gallery:
            return Judged(Decision(Outcome.DENIED, Reason.NO_MATCH), observe(take, None))
        try:
            with np.errstate(invalid="raise"):
                findings, seen = attempt.findings(take)
                decision = findings.decision(self.matcher.policy)
        except FloatingPointError:
            _log.exception("scoring failed")
            return Judged(Decision(Outcome.INCONCLUSIVE, Reason.ERROR), observe(take, None))
        if decision.person is not None and self._people[str(decision.person)].networks not in ("", self.network_names):
            decision = replace(decision, outcome=Outcome.INCONCLUSIVE, reason=Reason.NETWORKS_MISSING)
        return Judged(replace(decision, ms=1000 * (time.perf_counter() - started)), seen, findings)

    def identify(self, take: Sample, claim: int | None = None, question: Question | None = None) -> Decision:
        return self.conclude(self.begin(claim, question), take).decision

    def _check_face(self, enrolment: Enrolment, member: Person | None) -> None:
        self.site.store.sync()
        self.refresh()
        if number := self.matcher.whose_face(enrolment.takes, self.gallery, member.number if member else None):
            name = self._people[str(number)].name
            raise DoubtfulFaceError(f"this face is enrolled already, as {name} (member {number})")
        enrolled = member is not None and member.number in self.gallery
        if member and enrolled and self.matcher.is_another_face(enrolment.takes, self.gallery, member.number):
            raise DoubtfulFaceError(f"this is not the face that {member.name} enrolled before")

    def _templates(self, number: int) -> Templates:
        try:
            recipe, templates = self.site.roster.templates(number)
        except SealError as error:
            _log.error("%s; enrol them again", error)  # one damaged row shuts the door on that person, not on everyone
            return {}
        if recipe == self.recipe:
            return templates
        learnt = self._learn_again(self._people[str(number)])
        return learnt.by_expert if learnt else {}

    def _learn_again(self, person: Person) -> Learnt | None:
        try:
            learnt = self.learn(self.site.roster.enrolment(person))
        except SealError as error:
            _log.error("%s; enrol them again", error)
            return None
        self.site.roster.replace_templates(person, learnt)
        return learnt


def _biometrics(person: Person | None) -> object:
    return person.enrolled_at if person and person.takes else None
