"""A set of experts that enrol and score together."""

from collections.abc import Collection, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from kiosk.domain.feature_set import FeatureSet
from kiosk.domain.quality import FAULTS
from kiosk.domain.scores import PHRASE_EXPERTS, UNKNOWN, Scores
from kiosk.domain.signals import Array
from kiosk.experts.background import Background
from kiosk.experts.catalogue import catalogue
from kiosk.experts.protocol import NETWORKS, Classifier, Expert, Template

Templates: TypeAlias = Mapping[str, Template]  # one person's, by expert

SIGNAL = "signal"  # beside the templates: the faults of the takes that they were made from
READING = "reading:"  # before the name of an expert's template of the person reading digits
# Sound at 8 kHz against sound at 16 lowers everyone's scores, as noise does. Members lose nearly three times this much,
# but a larger allowance would let more strangers' voices pass than in clean sound, and anyone can filter their voice.
_OTHER_BANDWIDTH = 0.5 * (np.array(FAULTS) == "noise")
_BATCH = 16  # people scored at once, which bounds the memory that a large gallery takes


class Comparators:
    def __init__(
        self,
        background: Background,
        names: Collection[str],
        cohort_size: int = 3,
        extra: Mapping[str, Expert] | None = None,
    ) -> None:
        self.background = background
        self.experts = {name: expert for name, expert in catalogue(background).items() if name in names}
        self._cohort = {
            name: [expert.sample(np.random.default_rng(seed)) for seed in range(cohort_size)]
            for name, expert in self.experts.items()
            if isinstance(expert, Classifier)
        }
        self.experts.update(extra or {})

    def enrol(self, takes: Sequence[FeatureSet], same_phrase: bool) -> Templates:
        """A template from each expert that has something to learn from."""
        templates = {}
        for name, expert in self.experts.items():
            usable = [take for take in takes if all(need.met_by(take) for need in expert.needs)]
            if usable and (same_phrase or name not in PHRASE_EXPERTS):
                templates[name] = expert.enrol(usable)
        if measured := [take.faults for take in takes if len(take.faults)]:
            narrowband = np.array(sorted({take.narrowband for take in takes}))
            templates[SIGNAL] = {"faults": np.median(measured, axis=0), "narrowband": narrowband}
        return templates

    def score(
        self, feature_set: FeatureSet, people: Sequence[Templates], only: Collection[str] | None = None
    ) -> Scores:
        gallery, cohort, abstentions = {}, {}, {}
        for name, expert in self.experts.items():
            if only is not None and name not in only:
                continue
            known = [index for index, person in enumerate(people) if _comparable(person.get(name), feature_set)]
            unmet = [need.value for need in expert.needs if not need.met_by(feature_set)]
            if unmet or not known:
                abstentions[name] = unmet[0] if unmet else "nobody is enrolled with it"
                continue
            templates = [*self._cohort.get(name, ()), *(people[index][name] for index in known)]
            batches = (templates[start : start + _BATCH] for start in range(0, len(templates), _BATCH))
            scores = np.concatenate([expert.score(feature_set, batch) for batch in batches])
            if not np.isfinite(scores).all():
                raise FloatingPointError(f"{name} gave a score that is not a number")
            cohort[name], gallery[name] = scores[: -len(known)], np.full(len(people), UNKNOWN)
            gallery[name][known] = scores[-len(known) :]
        worse = np.reshape([_worse(feature_set, person.get(SIGNAL)) for person in people], (-1, len(FAULTS)))
        return Scores(gallery, cohort, abstentions, worse)


def without_phrase(templates: Templates) -> Templates:
    return {name: template for name, template in templates.items() if name not in PHRASE_EXPERTS}


def as_reader(templates: Templates) -> Templates:
    own = {name.removeprefix(READING): template for name, template in templates.items() if name.startswith(READING)}
    return {**without_phrase(templates), **own}


def _worse(feature_set: FeatureSet, enrolled: Template | None) -> Array:
    """Than the enrolment, in each fault. No allowance is made where either was not measured."""
    if enrolled is None or not len(feature_set.faults):
        return np.zeros(len(FAULTS))
    other_bandwidth = feature_set.narrowband not in enrolled.get("narrowband", [False])
    return np.asarray(np.maximum(feature_set.faults - enrolled["faults"], other_bandwidth * _OTHER_BANDWIDTH))


def _comparable(template: Template | None, feature_set: FeatureSet) -> bool:
    """One network's embeddings mean nothing to another."""
    return template is not None and (NETWORKS not in template or template[NETWORKS].item() == feature_set.networks)
