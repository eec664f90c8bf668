"""Enrolling people and deciding on takes, for the window and the command line alike."""

import logging
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kiosk.domain.decision import Decision, Outcome, Reason
from kiosk.domain.person import Person
from kiosk.domain.rule import parse_rule
from kiosk.domain.utterance import Observation
from kiosk.engine.enrolment import check_takes
from kiosk.engine.fitted import load_fitted
from kiosk.engine.judgement import judge
from kiosk.engine.site import Site
from kiosk.experts.panel import Panel, Templates
from kiosk.features.take import Take
from kiosk.fusion.safety import Policy
from kiosk.models.networks import Networks, find_networks
from kiosk.store.roster import StoredTemplates
from kiosk.store.vault import SealError

_TEMPLATE_VERSION = 1  # raise it when an expert changes what it learns, and stored templates are made again
_log = logging.getLogger(__name__)


class Recogniser:
    """For one thread at a time."""

    def __init__(self, site: Site) -> None:
        settings = site.settings
        background, calibration = load_fitted(settings.fitted)
        files = find_networks(settings.networks_folder)
        if files is None and settings.models:
            _log.warning("%s: the two networks are not there, so the built-in experts work alone", settings.models)
        self.site = site
        self.networks = Networks(files) if files else None
        self.policy = Policy(parse_rule(settings.rule), calibration, settings.false_accept_rate)
        self.panel = Panel(background, self.policy.experts)
        self._recipe = f"{_TEMPLATE_VERSION} {background.fingerprint} {' '.join(sorted(self.policy.experts))}"
        self.gallery: dict[int, Templates] = {}
        self._people: dict[int, Person] = {}
        self.refresh()

    @property
    def names(self) -> dict[int, str]:
        return {number: person.name for number, person in self._people.items()}

    def refresh(self) -> None:
        """Follow the store, where another program may have enrolled or removed someone."""
        self._people = {person.number: person for person in self.site.roster.everyone()}
        self.gallery = {
            number: self.gallery[number] if number in self.gallery else self._load(person)
            for number, person in self._people.items()
        }

    def enrol(self, name: str, takes: Sequence[tuple[str, Observation]], same_phrase: bool) -> tuple[Person, str]:
        """Store a person from labelled takes, and return them with their PIN."""
        check_takes(takes)
        utterances = [take.utterance for _, take in takes]
        templates = StoredTemplates(self._recipe, self.panel.enrol(utterances, same_phrase))
        pin, pin_hash = self.site.pins.generate()
        person = self.site.roster.add(name, utterances, templates, same_phrase, pin_hash)
        self.gallery[person.number] = templates.by_expert
        return person, pin

    def identify(self, take: Take, claim: int | None = None) -> tuple[Decision, Observation]:
        started = time.perf_counter()
        self.refresh()
        observation = take.observe(self.networks)
        try:
            with np.errstate(invalid="raise"):
                scores = self.panel.score(observation.utterance, list(self.gallery.values()))
                decision = judge(scores, observation.quality, list(self.gallery), self.policy, claim)
        except FloatingPointError:
            _log.exception("scoring failed")
            decision = Decision(Outcome.INCONCLUSIVE, Reason.ERROR)
        if decision.person is not None and self._people[decision.person].with_networks and not self.networks:
            decision = replace(decision, outcome=Outcome.INCONCLUSIVE, reason=Reason.NETWORKS_MISSING)
        return replace(decision, ms=1000 * (time.perf_counter() - started)), observation

    def _load(self, person: Person) -> Templates:
        roster = self.site.roster
        try:
            stored = roster.templates(person.number)
            if stored.recipe != self._recipe:
                stored = StoredTemplates(
                    self._recipe, self.panel.enrol(roster.takes(person.number), person.same_phrase)
                )
                roster.replace_templates(person.number, stored)
        except SealError as error:
            # One damaged row shuts the door on that person, not on everyone.
            _log.error("%s; remove them and enrol them again", error)
            return {}
        return stored.by_expert
