"""What every expert offers."""

from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Protocol, TypeAlias

import numpy as np

from kiosk.domain.signals import Array
from kiosk.domain.utterance import Utterance

Template: TypeAlias = Mapping[str, Array]

COHORT_FRAMES = 600  # about what an enrolment holds


class Need(Enum):
    """What an expert cannot work without; the value is its reason for abstaining."""

    SPEECH = "no speech"
    LIPS = "no lips"
    FACE = "no face"
    FACE_NETWORK = "no face network"
    VOICE_NETWORK = "no voice network"

    def met_by(self, utterance: Utterance) -> bool:
        return {
            Need.SPEECH: bool(utterance.voiced.any()),
            Need.LIPS: len(utterance.lips) > 1,
            Need.FACE: len(utterance.face_dct) > 0,
            Need.FACE_NETWORK: len(utterance.face_embeddings) > 0,
            Need.VOICE_NETWORK: len(utterance.voice_embeddings) > 0,
        }[self]


class Expert(Protocol):
    @property
    def needs(self) -> Sequence[Need]: ...

    def enrol(self, takes: Sequence[Utterance]) -> Template: ...

    def sample(self, rng: np.random.Generator) -> Template:
        """The template of someone drawn from the background, for the cohort."""

    def score(self, utterance: Utterance, templates: Sequence[Template]) -> Array:
        """(N,), higher for a better match. Each score depends on its own template alone."""


def stacked(templates: Sequence[Template], key: str) -> Array:
    return np.stack([template[key] for template in templates])
