"""Face experts that need no network."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from kiosk.domain.feature_set import FeatureSet
from kiosk.domain.signals import Array
from kiosk.experts.protocol import Template, stacked
from kiosk.features.appearance import TEXTURE_CELLS
from kiosk.models.networks import mean_direction, unit
from kiosk.models.subspace import Subspace


@dataclass(frozen=True)
class Eigenfaces:
    """Erzin's F: faceness less the least distance in the eigenspace (eq. 14 and 16, with σ = 1)."""

    space: Subspace

    def enrol(self, takes: Sequence[FeatureSet]) -> Template:
        return {"points": self.space.project(np.vstack([take.face_dct for take in takes]))}

    def sample(self, rng: np.random.Generator) -> Template:
        return {"points": self.space.project(self.space.sample(rng))}

    def score(self, feature_set: FeatureSet, templates: Sequence[Template]) -> Array:
        seen = self.space.project(feature_set.face_dct)
        faceness = self.space.residual(feature_set.face_dct).mean()
        return np.array([faceness - cdist(seen, template["points"]).min() for template in templates])


@dataclass(frozen=True)
class FaceTexture:
    """The least Hellinger distance between histograms of local binary patterns, negated.

    A third of the cells, those that agree least, are left out: a smile or a shadow spoils only some.
    """

    space: Subspace

    def enrol(self, takes: Sequence[FeatureSet]) -> Template:
        return {"counts": np.vstack([take.face_texture for take in takes])}

    def sample(self, rng: np.random.Generator) -> Template:
        return {"counts": rng.poisson(self.space.sample(rng).clip(0)).astype(np.uint8)}

    def score(self, feature_set: FeatureSet, templates: Sequence[Template]) -> Array:
        seen = _roots(feature_set.face_texture)
        return np.array([-_least_distance(_roots(template["counts"]), seen) for template in templates])


@dataclass(frozen=True)
class FacePattern:
    """The cosine between mean histograms of local binary patterns, after whitening their main components.

    Those components are mostly light and pose, so it holds better than `FaceTexture` from one sitting to another.
    """

    space: Subspace

    def enrol(self, takes: Sequence[FeatureSet]) -> Template:
        return {"direction": mean_direction(np.stack([self._direction(take) for take in takes]))}

    def sample(self, rng: np.random.Generator) -> Template:
        return {"direction": unit(self.space.whitened(self.space.sample(rng))[0])}

    def score(self, feature_set: FeatureSet, templates: Sequence[Template]) -> Array:
        return np.asarray(stacked(templates, "direction") @ self._direction(feature_set))

    def _direction(self, feature_set: FeatureSet) -> Array:
        return mean_direction(
            unit(self.space.whitened(pattern_vectors(feature_set.face_texture))), feature_set.face_weights
        )


def pattern_vectors(counts: Array) -> Array:
    """(K, 2478) pattern counts to (K, 2478) vectors whose Euclidean distance is the Hellinger distance."""
    return _roots(counts).transpose(1, 0, 2).reshape(counts.shape)


def _roots(counts: Array) -> Array:
    """(cells, K, patterns) the square roots of each cell's normalised histogram, from (K, 2478) counts."""
    cells = counts.reshape(-1, TEXTURE_CELLS, counts.shape[1] // TEXTURE_CELLS).transpose(1, 0, 2).astype(np.float32)
    return np.asarray(np.sqrt(cells / np.maximum(cells.sum(axis=2, keepdims=True), 1)))


def _least_distance(enrolled: Array, seen: Array) -> float:
    """The distance between the closest pair of portraits, over the best two thirds of the cells."""
    overlaps = np.sort(enrolled @ seen.transpose(0, 2, 1), axis=0)[TEXTURE_CELLS // 3 :]
    return float(np.sqrt(max(2 - 2 * overlaps.mean(axis=0).max(), 0)))
