"""A site's people: enrolling them and deciding on takes, for the window and the command line alike."""

import logging
import time
from dataclasses import replace

import numpy as np

from kiosk.domain.challenge import Question
from kiosk.domain.decision import Decision, Outcome, Reason
from kiosk.domain.errors import DoubtfulFaceError, KioskError
from kiosk.domain.person import Person
from kiosk.domain.rule import parse_rule
from kiosk.domain.utterance import Observation
from kiosk.engine.enrolment import Takes
from kiosk.engine.examiner import Examiner
from kiosk.engine.fitted import site_fitted
from kiosk.engine.office import people
from kiosk.engine.office.people import Details
from kiosk.engine.site import Site
from kiosk.experts.panel import Templates
from kiosk.features.summary import observe
from kiosk.features.take import Take
from kiosk.fusion.safety import Policy
from kiosk.models.network_files import find_networks
from kiosk.models.networks import Networks
from kiosk.store.roster import Biometrics, StoredTemplates
from kiosk.store.vault import SealError

_TEMPLATE_VERSION = 2  # raise it when an expert changes what it learns, and stored templates are made again
_log = logging.getLogger(__name__)


class Recogniser:
    """For one thread at a time."""

    def __init__(self, site: Site) -> None:
        settings = site.settings
        background, calibration = site_fitted(settings)
        files = find_networks(settings.networks_folder)
        self.site = site
        self.networks = Networks(files) if files else None
        policy = Policy(parse_rule(settings.rule), calibration, settings.false_accept_rate)
        self.examiner = Examiner(background, policy, self.networks)
        self._recipe = f"{_TEMPLATE_VERSION} {background.fingerprint} {' '.join(sorted(policy.experts))}"
        self.gallery: dict[int, Templates] = {}
        self._people: dict[int, Person] = {}
        self._everyone: list[Person] | None = None
        self.refresh()
        if files is None and (settings.models or any(person.with_networks for person in self._people.values())):
            _log.warning(
                "%s: the two networks are not there, so the built-in experts work alone", settings.networks_folder
            )

    @property
    def names(self) -> dict[int, str]:
        return {number: person.name for number, person in self._people.items()}

    @property
    def network_names(self) -> str:
        return self.networks.names if self.networks else ""

    def refresh(self) -> None:
        """Follow the store, where another program or door may have enrolled or removed someone."""
        everyone = self.site.roster.everyone()
        if everyone is self._everyone:
            return
        enrolled = {person.number: person for person in everyone if person.takes}
        known = {number: person.enrolled_at for number, person in self._people.items()}
        self.gallery = {
            number: self.gallery[number] if known.get(number) == person.enrolled_at else self._load(person)
            for number, person in enrolled.items()
        }
        self._people, self._everyone = enrolled, everyone

    def observe(self, take: Take) -> Observation:
        """A take for enrolment."""
        return observe(take, self.networks, enrolling=not take.with_digits)

    def enrol(
        self, who: Details | Person, takes: Takes, actor: str, override: bool = False
    ) -> tuple[Person, str | None]:
        """Store a newcomer, or a member again, and return them with their PIN if they have just got one.

        A new enrolment may not be weaker than the old, nor without `override` show another person's face.
        """
        if isinstance(who, Person) and who.with_networks and not self.networks:
            raise KioskError(f"{who.name} was enrolled with the networks, which are missing; see kiosk models")
        if isinstance(who, Person) and who.with_digits and not takes.readings:
            raise KioskError(f"{who.name} has enrolled digits, which would be lost; give new ones too")
        enrolment = takes.checked()
        self.site.store.sync()
        self.refresh()
        others = {
            n: templates for n, templates in self.gallery.items() if not (isinstance(who, Person) and who.number == n)
        }
        if not override and (number := self.examiner.whose_face(enrolment.takes, others)):
            raise DoubtfulFaceError(f"this face is enrolled already, as {self.names[number]} (member {number})")
        before = self.gallery.get(who.number) if isinstance(who, Person) and not override else None
        if before and self.examiner.is_another_face(enrolment.takes, before):
            raise DoubtfulFaceError(f"this is not the face that {who.name} enrolled before")
        templates = StoredTemplates(self._recipe, self.examiner.learn(enrolment))
        store, biometrics = self.site.store, Biometrics.of(enrolment, templates, "and an override" * override)
        if isinstance(who, Person):
            return people.enrol_again(store, actor, who.number, biometrics)
        return people.add(store, actor, who, biometrics)

    def identify(
        self, take: Take, claim: int | None = None, question: Question | None = None
    ) -> tuple[Decision, Observation]:
        started = time.perf_counter()
        self.refresh()
        if claim is not None and claim not in self.gallery:
            return Decision(Outcome.DENIED, Reason.NO_MATCH), observe(take, None)
        try:
            with np.errstate(invalid="raise"):
                decision, seen = self.examiner.examine(take, self.gallery, claim, question)
        except FloatingPointError:
            _log.exception("scoring failed")
            decision, seen = Decision(Outcome.INCONCLUSIVE, Reason.ERROR), observe(take, None)
        if decision.person is not None and self._people[decision.person].networks not in ("", self.network_names):
            decision = replace(decision, outcome=Outcome.INCONCLUSIVE, reason=Reason.NETWORKS_MISSING)
        return replace(decision, ms=1000 * (time.perf_counter() - started)), seen

    def _load(self, person: Person) -> Templates:
        roster = self.site.roster
        try:
            stored = roster.templates(person.number)
            if stored.recipe != self._recipe:
                stored = StoredTemplates(self._recipe, self.examiner.learn(roster.enrolment(person)))
                roster.replace_templates(person, stored)
        except SealError as error:
            # One damaged row shuts the door on that person, not on everyone.
            _log.error("%s; enrol them again", error)
            return {}
        return stored.by_expert
