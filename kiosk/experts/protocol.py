"""What every expert offers."""

from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Protocol, TypeAlias, runtime_checkable

import numpy as np

from kiosk.domain.feature_set import FeatureSet
from kiosk.domain.signals import Array
from kiosk.features.synchrony import spoken_frames

Template: TypeAlias = Mapping[str, Array]

NETWORKS = "networks"  # in a template made of embeddings, the key of the names of the networks that made it
_FEWEST_SPOKEN_FRAMES = 5
COHORT_FRAMES = 600  # about what an enrolment holds


class Need(Enum):
    """What an expert cannot work without; the value is its reason for abstaining."""

    SPEECH = "no speech"
    LIPS = "no lips"
    SPOKEN_LIPS = "too little of the lips during speech"
    FACE = "no face"
    FACE_NETWORK = "no face network"
    VOICE_NETWORK = "no voice network"

    def met_by(self, feature_set: FeatureSet) -> bool:
        if self is Need.SPOKEN_LIPS:
            return bool(spoken_frames(feature_set).sum() >= _FEWEST_SPOKEN_FRAMES)
        return {
            Need.SPEECH: bool(feature_set.voiced.any()),
            Need.LIPS: len(feature_set.lips) > 1,
            Need.FACE: len(feature_set.face_dct) > 0,
            Need.FACE_NETWORK: len(feature_set.face_embeddings) > 0,
            Need.VOICE_NETWORK: len(feature_set.voice_embeddings) > 0,
        }[self]


class Expert(Protocol):
    @property
    def needs(self) -> Sequence[Need]: ...

    def enrol(self, takes: Sequence[FeatureSet]) -> Template: ...

    def score(self, feature_set: FeatureSet, templates: Sequence[Template]) -> Array:
        """(N,), higher for a better match. Each score depends on its own template alone."""


@runtime_checkable
class Classifier(Expert, Protocol):
    """An expert on who it is, which may stand in a rule."""

    def sample(self, rng: np.random.Generator) -> Template:
        """The template of someone drawn from the background, for the cohort."""


def stacked(templates: Sequence[Template], key: str) -> Array:
    return np.stack([template[key] for template in templates])
