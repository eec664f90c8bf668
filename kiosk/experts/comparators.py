"""A set of experts that enrol and score together."""

from collections.abc import Collection, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from kiosk.domain.feature_set import FeatureSet
from kiosk.domain.quality import FAULTS
from kiosk.domain.scores import UNKNOWN, Scores
from kiosk.domain.signals import Array
from kiosk.experts.background import Background
from kiosk.experts.catalogue import CATALOGUE, PHRASE_EXPERTS
from kiosk.experts.entry import ExpertEntry
from kiosk.experts.protocol import Classifier, Template

Templates: TypeAlias = Mapping[str, Template]  # one person's, by expert

# Two kinds of key stand beside the experts' names among a person's templates.
SIGNAL = "signal"  # the quality measures of the enrolment samples
READING = "reading:"  # a prefix, for an expert's template of the person reading digits

NO_BACKGROUND = "the fitted folder has no background model for it"

# A probe at 8 kHz against an enrolment at 16 kHz, or the reverse, lowers every score as noise does, so it counts as
# this much noise. Chosen by inspection of javanese-av, as the most that keeps impostors' voices at their clean false
# match rate: anyone can filter their voice. Members lose nearly three times as much.
_OTHER_BANDWIDTH_AS_NOISE = 0.5
_BATCH = 16  # people scored at once, which bounds the memory that a large gallery takes


class Comparators:
    """The named experts of the catalogue, built on one background, which enrol and score together.

    Each also scores `cohort_size` synthetic people. `extra` adds experts that are not in the catalogue, with no cohort.
    """

    def __init__(
        self,
        background: Background,
        names: Collection[str],
        cohort_size: int = 3,
        extra: Sequence[ExpertEntry] = (),
    ) -> None:
        self.background = background
        entries = [*(entry for entry in CATALOGUE.values() if entry.name in names), *extra]
        self._entries = {entry.name: entry for entry in entries}
        self.experts = {entry.name: expert for entry in entries if (expert := entry.build(background)) is not None}
        self._cohort = {
            name: [expert.sample(np.random.default_rng(seed)) for seed in range(cohort_size)]
            for name, expert in self.experts.items()
            if name in CATALOGUE and isinstance(expert, Classifier)
        }

    def enrol(self, takes: Sequence[FeatureSet], same_phrase: bool) -> Templates:
        """A template from each expert that can use any of the samples. Text-dependent experts need `same_phrase`."""
        templates = {}
        for name, expert in self.experts.items():
            entry = self._entries[name]
            usable = [take for take in takes if entry.abstention(take) is None]
            if usable and (same_phrase or not entry.text_dependent):
                templates[name] = expert.enrol(usable)
        if measured := [take.faults for take in takes if len(take.faults)]:
            narrowband = np.array(sorted({take.narrowband for take in takes}))
            templates[SIGNAL] = {"faults": np.median(measured, axis=0), "narrowband": narrowband}
        return templates

    def score(
        self, feature_set: FeatureSet, people: Sequence[Templates], only: Collection[str] | None = None
    ) -> Scores:
        """Compare a probe with N people. Every expert, or each of `only`, gives (N,) scores or a reason to abstain."""
        gallery, cohort, abstentions = {}, {}, {}
        for name, entry in self._entries.items():
            if only is not None and name not in only:
                continue
            known = [index for index, person in enumerate(people) if entry.can_use(person.get(name))]
            if name not in self.experts:
                abstentions[name] = NO_BACKGROUND
            elif reason := entry.abstention(feature_set):
                abstentions[name] = reason
            elif not known:
                abstentions[name] = "nobody is enrolled with it"
            else:
                synthetic = self._cohort.get(name, [])
                scores = self._compare(name, feature_set, [*synthetic, *(people[index][name] for index in known)])
                cohort[name], gallery[name] = scores[: len(synthetic)], np.full(len(people), UNKNOWN)
                gallery[name][known] = scores[len(synthetic) :]
        losses = [_quality_loss(feature_set, person.get(SIGNAL)) for person in people]
        return Scores(gallery, cohort, abstentions, np.reshape(losses, (-1, len(FAULTS))))

    def _compare(self, name: str, feature_set: FeatureSet, templates: Sequence[Template]) -> Array:
        batches = (templates[start : start + _BATCH] for start in range(0, len(templates), _BATCH))
        scores = np.concatenate([self.experts[name].score(feature_set, batch) for batch in batches])
        if not np.isfinite(scores).all():
            raise FloatingPointError(f"{name} gave a score that is not a number")
        return scores


def without_phrase(templates: Templates) -> Templates:
    """A person's templates without those that hold only for their phrase."""
    return {name: template for name, template in templates.items() if name not in PHRASE_EXPERTS}


def as_reader(templates: Templates) -> Templates:
    """A person's templates for comparing digits: those made from read digits, or else the text-independent ones."""
    own = {name.removeprefix(READING): template for name, template in templates.items() if name.startswith(READING)}
    return {**without_phrase(templates), **own}


def _quality_loss(probe: FeatureSet, enrolled: Template | None) -> Array:
    """(8,) how much worse the probe is than the enrolment in each quality measure; 0 where it is no worse.

    It is 0 throughout if either was stored without its quality measures.
    """
    least = np.zeros(len(FAULTS))
    if enrolled is None or not len(probe.faults):
        return least
    if probe.narrowband not in enrolled.get("narrowband", [False]):
        least[FAULTS.index("noise")] = _OTHER_BANDWIDTH_AS_NOISE
    return np.asarray(np.maximum(probe.faults - enrolled["faults"], least))
