"""A site's people: enrolling them and deciding on takes, for the window and the command line alike."""

import logging
import time
from dataclasses import replace

import numpy as np

from kiosk.domain.challenge import Question
from kiosk.domain.decision import Decision, Outcome, Reason
from kiosk.domain.errors import KioskError
from kiosk.domain.person import Person
from kiosk.domain.rule import parse_rule
from kiosk.domain.utterance import Observation
from kiosk.engine.enrolment import Takes
from kiosk.engine.examiner import Examiner
from kiosk.engine.fitted import site_fitted
from kiosk.engine.site import Site
from kiosk.experts.panel import Templates
from kiosk.features.summary import observe
from kiosk.features.take import Take
from kiosk.fusion.safety import Policy
from kiosk.models.network_files import find_networks
from kiosk.models.networks import Networks
from kiosk.store.roster import StoredTemplates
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
        """Follow the store, where another program may have enrolled or removed someone."""
        people = {person.number: person for person in self.site.roster.everyone()}
        self.gallery = {
            number: self.gallery[number] if self._people.get(number) == person else self._load(person)
            for number, person in people.items()
        }
        self._people = people

    def observe(self, take: Take) -> Observation:
        """A take for enrolment."""
        return observe(take, self.networks, enrolling=not take.with_digits)

    def enrol(self, name: str, takes: Takes) -> tuple[Person, str]:
        """Store a person, and return them with their PIN."""
        enrolment = takes.checked()
        templates = StoredTemplates(self._recipe, self.examiner.learn(enrolment))
        pin, pin_hash = self.site.pins.generate()
        return self._keep(self.site.roster.add(name, enrolment, templates, pin_hash), templates), pin

    def enrol_again(self, person: Person, takes: Takes) -> Person:
        """The new enrolment may not be a weaker one."""
        if person.with_networks and not self.networks:
            raise KioskError(f"{person.name} was enrolled with the networks, which are missing; see kiosk models")
        if person.with_digits and not takes.readings:
            raise KioskError(f"{person.name} has enrolled digits, which would be lost; give new ones too")
        enrolment = takes.checked()
        templates = StoredTemplates(self._recipe, self.examiner.learn(enrolment))
        return self._keep(self.site.roster.renew(person.number, enrolment, templates), templates)

    def identify(
        self, take: Take, claim: int | None = None, question: Question | None = None
    ) -> tuple[Decision, Observation]:
        started = time.perf_counter()
        self.refresh()
        try:
            with np.errstate(invalid="raise"):
                decision, seen = self.examiner.examine(take, self.gallery, claim, question)
        except FloatingPointError:
            _log.exception("scoring failed")
            decision, seen = Decision(Outcome.INCONCLUSIVE, Reason.ERROR), observe(take, None)
        if decision.person is not None and self._people[decision.person].networks not in ("", self.network_names):
            decision = replace(decision, outcome=Outcome.INCONCLUSIVE, reason=Reason.NETWORKS_MISSING)
        return replace(decision, ms=1000 * (time.perf_counter() - started)), seen

    def _keep(self, person: Person, templates: StoredTemplates) -> Person:
        self.gallery = {**self.gallery, person.number: templates.by_expert}
        self._people = {**self._people, person.number: person}
        return person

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
