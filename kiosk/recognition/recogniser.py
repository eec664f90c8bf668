"""A site's members as a gallery that follows the store, and attempts against it."""

import logging
from collections.abc import Mapping

from kiosk.decision.policy import Policy
from kiosk.domain.challenge import Question
from kiosk.domain.decision import Decision
from kiosk.domain.feature_set import Enrolment, Observation
from kiosk.domain.person import Person
from kiosk.experts.classifiers import parse_rule
from kiosk.experts.comparators import Templates
from kiosk.features.sample import Sample
from kiosk.features.summary import observe
from kiosk.models.network_files import find_networks
from kiosk.models.networks import Networks
from kiosk.recognition.attempt import Attempt, IsPaused, nobody_is_paused
from kiosk.recognition.fitted import site_fitted
from kiosk.recognition.gallery import Gallery, after_learning, index_entry_of
from kiosk.recognition.matcher import Matcher
from kiosk.recognition.pauses import replayed
from kiosk.store import later_samples
from kiosk.store.directory import Directory
from kiosk.store.roster import Learnt
from kiosk.store.site import Site
from kiosk.store.vault import SealError

_TEMPLATE_VERSION = 3  # raise it when an expert or the index entry changes, and stored templates are made again
_log = logging.getLogger(__name__)


class Recogniser:
    """It loads the site's models and policy. Only one thread at a time may use it."""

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
        self._directory = Directory()  # as it was at the last `refresh`
        self.refresh()
        if files is None and (settings.models or any(person.with_networks for person in self._people.values())):
            _log.warning(
                "%s: the two networks are not there, so the built-in experts work alone", settings.networks_folder
            )

    @property
    def network_names(self) -> str:
        return self.matcher.network_names

    @property
    def _people(self) -> Mapping[str, Person]:
        return self._directory.members.by_key

    def refresh(self) -> bool:
        """Follow the store, where any program or door may have changed someone's biometrics. True if one has."""
        directory = self.site.store.directory()
        changes = self._follow_enrolments(directory.members.by_key), self._follow_learning(directory)
        self._directory = directory
        return any(changes)

    def _follow_learning(self, now: Directory) -> bool:
        """Learning leaves people's own records alone, so this takes no pass over everyone."""
        known = self._directory
        if now.check != known.check or now.version < known.version:  # another key, or a database that was restored
            self.gallery.unload()
            return True
        changed = later_samples.changed_since(self.site.store, known.version) if now.version > known.version else []
        for number in changed:
            self.gallery.unload_member(number)
        return bool(changed)

    def _follow_enrolments(self, now: Mapping[str, Person]) -> bool:
        known = self._people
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
        return bool(gone or changed)

    def person(self, number: int) -> Person | None:
        """Their record, as it was at the last `refresh`."""
        return self._people.get(str(number))

    def observe(self, take: Sample) -> Observation:
        """The features and the quality of a sample for enrolment."""
        return observe(take, self.networks, enrolling=not take.with_digits)

    def learn(self, enrolment: Enrolment) -> Learnt:
        templates = self.matcher.learn(enrolment)
        return Learnt(self.recipe, templates, index_entry_of(templates, self.matcher.comparators.background))

    def begin(
        self, claim: int | None = None, question: Question | None = None, is_paused: IsPaused = nobody_is_paused
    ) -> Attempt:
        """A new attempt, against the gallery as it now is."""
        self.refresh()
        self.gallery.load_cohort()
        return Attempt(self.matcher, self, claim, question, is_paused)

    def identify(self, recorded: Sample, claim: int | None = None, question: Question | None = None) -> Decision:
        """Run an attempt on a recording, as if it were played to the door."""
        return self.begin(claim, question).run(replayed(recorded)).decision

    def _templates(self, number: int) -> Templates:
        person = self._people[str(number)]
        return after_learning(self._enrolled_templates(person), later_samples.samples_of(self.site.store, person))

    def _enrolled_templates(self, person: Person) -> Templates:
        try:
            recipe, templates = self.site.roster.templates(person.number)
        except SealError as error:
            _log.error("%s; enrol them again", error)  # one damaged row shuts the door on that person, not on everyone
            return {}
        if recipe == self.recipe:
            return templates
        learnt = self._learn_again(person)
        return learnt.by_expert if learnt else {}

    def _learn_again(self, person: Person) -> Learnt | None:
        """Make and store their templates anew from their stored features, after the recipe has changed."""
        try:
            learnt = self.learn(self.site.roster.enrolment(person))
        except SealError as error:
            _log.error("%s; enrol them again", error)
            return None
        self.site.roster.replace_templates(person, learnt)
        return learnt


def _biometrics(person: Person | None) -> object:
    """A value that changes whenever their biometrics do."""
    return person.enrolled_at if person and person.takes else None
