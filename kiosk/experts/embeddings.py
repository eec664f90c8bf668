"""The two networks as experts: the cosine between mean embeddings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from kiosk.domain.signals import Array
from kiosk.domain.utterance import Utterance
from kiosk.experts.protocol import Need, Template, stacked
from kiosk.models.networks import mean_direction, unit
from kiosk.models.subspace import Subspace


@dataclass(frozen=True)
class EmbeddingExpert:
    embeddings: Callable[[Utterance], Array]
    space: Subspace
    needs: tuple[Need, ...]

    def enrol(self, takes: Sequence[Utterance]) -> Template:
        return {"direction": mean_direction(np.stack([self._direction(take) for take in takes]))}

    def sample(self, rng: np.random.Generator) -> Template:
        return {"direction": unit(self.space.sample(rng)[0])}

    def score(self, utterance: Utterance, templates: Sequence[Template]) -> Array:
        return np.asarray(stacked(templates, "direction") @ self._direction(utterance))

    def _direction(self, utterance: Utterance) -> Array:
        return mean_direction(self.embeddings(utterance))
