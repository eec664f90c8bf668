"""The two networks as experts: the cosine between the probe's mean embedding and the template's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from kiosk.domain.feature_set import FeatureSet
from kiosk.domain.signals import Array
from kiosk.experts.protocol import NETWORKS, Template, stacked
from kiosk.models.networks import mean_direction, unit
from kiosk.models.subspace import Subspace

LEARNT = "learnt"  # in a template, the key of its direction after learning from later days
MOST_LEARNT_CHANGE = 0.05  # how far learning may move any probe's cosine from that with the enrolment, either way
_SAMPLES_LIKE_AN_ENROLMENT = 2  # so many later samples weigh as much as the enrolment, and more weigh no more


def face_direction(feature_set: FeatureSet) -> Array:
    """(256,) the mean of the face embeddings, each with its weight in time, at unit length."""
    return mean_direction(feature_set.face_embeddings, feature_set.face_weights)


def voice_direction(feature_set: FeatureSet) -> Array:
    """(192,) the mean of the voice embeddings, weighted by each window's share of speech, at unit length."""
    return mean_direction(feature_set.voice_embeddings, feature_set.voice_weights)


def with_later_samples(template: Template, directions: Sequence[Array]) -> Template:
    """The template, with one or more unit vectors from later days mixed in. The enrolment's own direction stays."""
    weight = min(len(directions) / _SAMPLES_LIKE_AN_ENROLMENT, 1)
    return {**template, LEARNT: unit(template["direction"] + weight * mean_direction(np.stack(directions)))}


def without_later_samples(template: Template) -> Template:
    return {key: array for key, array in template.items() if key != LEARNT}


@dataclass(frozen=True)
class EmbeddingExpert:
    """`direction` gives a feature set's one embedding, and `space` is what the cohort is drawn from."""

    direction: Callable[[FeatureSet], Array]
    space: Subspace

    def enrol(self, takes: Sequence[FeatureSet]) -> Template:
        mean = mean_direction(np.stack([self.direction(take) for take in takes]))
        return {"direction": mean, NETWORKS: np.array(takes[0].networks)}

    def sample(self, rng: np.random.Generator) -> Template:
        return {"direction": unit(self.space.sample(rng)[0])}

    def score(self, feature_set: FeatureSet, templates: Sequence[Template]) -> Array:
        """The cosine with the enrolment, plus the capped change that learning from later days makes to it."""
        probe = self.direction(feature_set)
        learnt = np.stack([template.get(LEARNT, template["direction"]) for template in templates])
        change = ((learnt - stacked(templates, "direction")) @ probe).clip(-MOST_LEARNT_CHANGE, MOST_LEARNT_CHANGE)
        return np.asarray(self._enrolled(feature_set, templates) @ probe + change)

    def _enrolled(self, feature_set: FeatureSet, templates: Sequence[Template]) -> Array:
        """(N, D) the enrolments' directions, to compare this probe with."""
        return stacked(templates, "direction")


@dataclass(frozen=True)
class BlurTolerantFace(EmbeddingExpert):
    """Also enrols blurred copies of the face, and mixes them into the template as far as the probe is blurred."""

    def enrol(self, takes: Sequence[FeatureSet]) -> Template:
        template = super().enrol(takes)
        copies = [take.blurred_embeddings for take in takes if len(take.blurred_embeddings)]
        return {**template, "blurred": mean_direction(np.vstack(copies))} if copies else template

    def _enrolled(self, feature_set: FeatureSet, templates: Sequence[Template]) -> Array:
        blurred = np.stack([template.get("blurred", template["direction"]) for template in templates])
        return unit(stacked(templates, "direction") + feature_set.face_blur * blurred)
