"""Face experts that need no network: the nearest pair of an enrolled frame and a seen one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from kiosk.domain.signals import Array
from kiosk.domain.utterance import Utterance
from kiosk.experts.protocol import Need, Template
from kiosk.features.appearance import TEXTURE_CELLS
from kiosk.models.subspace import Subspace


@dataclass(frozen=True)
class Eigenfaces:
    """Erzin's F: faceness less the least distance in the eigenspace (eq. 14 and 16, with σ = 1)."""

    space: Subspace
    needs = (Need.FACE,)

    def enrol(self, takes: Sequence[Utterance]) -> Template:
        return {"points": self.space.project(np.vstack([take.face_dct for take in takes]))}

    def sample(self, rng: np.random.Generator) -> Template:
        return {"points": self.space.project(self.space.sample(rng))}

    def score(self, utterance: Utterance, templates: Sequence[Template]) -> Array:
        seen = self.space.project(utterance.face_dct)
        faceness = self.space.residual(utterance.face_dct).mean()
        return np.array([faceness - cdist(seen, template["points"]).min() for template in templates])


@dataclass(frozen=True)
class FaceTexture:
    """The least Hellinger distance between histograms of local binary patterns, negated.

    A third of the cells, those that agree least, are left out: a smile or a shadow spoils only some.
    """

    space: Subspace
    needs = (Need.FACE,)

    def enrol(self, takes: Sequence[Utterance]) -> Template:
        return {"counts": np.vstack([take.face_texture for take in takes])}

    def sample(self, rng: np.random.Generator) -> Template:
        return {"counts": rng.poisson(self.space.sample(rng).clip(0)).astype(np.uint8)}

    def score(self, utterance: Utterance, templates: Sequence[Template]) -> Array:
        seen = _roots(utterance.face_texture)
        return np.array([-_least_distance(_roots(template["counts"]), seen) for template in templates])


def _roots(counts: Array) -> Array:
    """(cells, K, patterns), of unit length in each cell."""
    cells = counts.reshape(len(counts), TEXTURE_CELLS, -1).transpose(1, 0, 2).astype(np.float32)
    return np.asarray(np.sqrt(cells / np.maximum(cells.sum(axis=2, keepdims=True), 1)))


def _least_distance(enrolled: Array, seen: Array) -> float:
    overlaps = np.sort(enrolled @ seen.transpose(0, 2, 1), axis=0)[TEXTURE_CELLS // 3 :]
    return float(np.sqrt(max(2 - 2 * overlaps.mean(axis=0).max(), 0)))
