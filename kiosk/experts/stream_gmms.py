"""Chaudhari's experts: a GMM for each stream, alone or under weights that vary in time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from kiosk.domain.feature_set import FeatureSet
from kiosk.domain.signals import Array
from kiosk.experts.background import StreamWorld
from kiosk.experts.protocol import COHORT_FRAMES, Template
from kiosk.features.streams import lips_seen
from kiosk.files.arrays import flatten, rebuild
from kiosk.fusion import time_weights
from kiosk.models.gmm import fit_gmm
from kiosk.models.mllt import RotatedGmm, diagonalised, full_covariances, mllt

_FRAMES_A_COMPONENT = 100
_COVARIANCE_RELEVANCE = 50


@dataclass(frozen=True)
class StreamGmm:
    """One stream's frame scores, averaged: eq. 2, or with `identification` models eq. 1.

    Both are taken relative to the background's score. For eq. 1 that moves everyone alike, and
    keeps a person's own weights from multiplying a large offset that says nothing about them.
    """

    features: Callable[[FeatureSet], Array]
    world: StreamWorld
    relevance: float
    identification: bool = False

    def enrol(self, takes: Sequence[FeatureSet]) -> Template:
        return flatten(self._fit(np.vstack([self.features(take) for take in takes])))

    def sample(self, rng: np.random.Generator) -> Template:
        model = self.world.model
        return flatten(self._fit(model.gmm.sample(COHORT_FRAMES, rng) @ np.linalg.inv(model.transform).T))

    def score(self, feature_set: FeatureSet, templates: Sequence[Template]) -> Array:
        frames = self.features(feature_set)
        people = [rebuild(RotatedGmm, template).best_component(frames).mean() for template in templates]
        return np.asarray(np.array(people) - self.world.model.best_component(frames).mean())

    def _fit(self, frames: Array) -> RotatedGmm:
        world = self.world
        if self.identification:  # 3.2: from the person's speech alone
            gmm = fit_gmm(frames, min(max(len(frames) // _FRAMES_A_COMPONENT, 1), len(world.gmm.weights)))
            covariances = full_covariances(gmm, frames, np.cov(frames.T), _COVARIANCE_RELEVANCE)
            occupancy = gmm.weights
        else:  # 3.3: the background's means adapted, and the transform refitted to where the person's speech falls
            gmm, covariances = world.gmm.adapted(frames, self.relevance), world.covariances
            occupancy = gmm.posteriors(frames).sum(axis=0) + self.relevance
        return diagonalised(gmm.weights, gmm.means, covariances, mllt(covariances, occupancy, world.transform))


@dataclass(frozen=True)
class StreamWeights:
    """Audio in the first row and video in the second, each (2, T)."""

    phi: Array
    psi: Array
    scores: Array  # the frame scores, each stream's times its η

    @property
    def discriminant(self) -> float:
        """The weighted sum of both streams' frame scores (eq. 3 or 4), as a mean over the frames."""
        return float(((self.phi + self.psi) * self.scores).sum(axis=0).mean())


@dataclass(frozen=True)
class TimeVarying:
    """The audio and video GMMs, with their frame scores summed under the weights Φ and Ψ (Chaudhari et al., 5)."""

    audio: StreamGmm
    video: StreamGmm
    eta: tuple[float, float]
    varying: bool = True  # otherwise both weights stay at a half, for comparison

    def enrol(self, takes: Sequence[FeatureSet]) -> Template:
        return flatten({"audio": self.audio.enrol(takes), "video": self.video.enrol(takes)})

    def sample(self, rng: np.random.Generator) -> Template:
        return flatten({"audio": self.audio.sample(rng), "video": self.video.sample(rng)})

    def score(self, feature_set: FeatureSet, templates: Sequence[Template]) -> Array:
        return np.array([weights.discriminant for weights in self.weigh(feature_set, templates)])

    def weigh(self, feature_set: FeatureSet, templates: Sequence[Template]) -> list[StreamWeights]:
        """Φ, Ψ and the frame scores under each person's models, with scores relative to the background's."""
        frames, present = self._streams(feature_set)
        background = _frame_scores([self.audio.world.model, self.video.world.model], frames)
        weights = []
        for template in templates:
            models = [rebuild(RotatedGmm, template, prefix) for prefix in ("audio/", "video/")]
            weights.append(self._weights(models, frames, present, _frame_scores(models, frames) - background))
        return weights

    def weigh_background(self, feature_set: FeatureSet) -> StreamWeights:
        """Φ and Ψ under the background models. They reveal nothing of any member, so the door may show them."""
        frames, present = self._streams(feature_set)
        models = [self.audio.world.model, self.video.world.model]
        return self._weights(models, frames, present, _frame_scores(models, frames))

    def _streams(self, feature_set: FeatureSet) -> tuple[list[Array], Array]:
        """The (T, D) features of audio and of video, and (2, T) whether each stream is present in each frame."""
        seen = lips_seen(feature_set)
        frames = [self.audio.features(feature_set), self.video.features(feature_set)]
        return frames, np.stack([np.ones_like(seen), seen])

    def _weights(
        self, models: Sequence[RotatedGmm], frames: Sequence[Array], present: Array, frame_scores: Array
    ) -> StreamWeights:
        scores = np.array(self.eta)[:, None] * frame_scores
        if not self.varying:
            return StreamWeights(np.full(scores.shape, 0.5), np.full(scores.shape, 0.5), scores)
        pairs = zip(models, frames, strict=True)
        phi = np.stack([time_weights.coverage(m.rotate(x), m.gmm.means, m.gmm.weights) for m, x in pairs])
        psi = np.stack([time_weights.deviation(stream) for stream in scores])
        return StreamWeights(time_weights.shares(phi, present), time_weights.shares(1 / psi, present), scores)


def _frame_scores(models: Sequence[RotatedGmm], frames: Sequence[Array]) -> Array:
    """(2, T) each stream's log-likelihood under its model's best component (eq. 1)."""
    return np.stack([model.best_component(x) for model, x in zip(models, frames, strict=True)])
