"""Experts that MAP-adapt a world model to the person, and score the mean log-likelihood ratio of a probe's frames."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kiosk.domain.feature_set import FeatureSet
from kiosk.domain.signals import Array
from kiosk.experts.protocol import COHORT_FRAMES, Template, stacked
from kiosk.models.gmm import Gmm
from kiosk.models.hmm import STATES, Hmm, emissions


@dataclass(frozen=True)
class Stream:
    """One kind of (T, D) features, with its world model and the relevance factor for adapting that."""

    features: Callable[[FeatureSet], Array]
    world: Gmm
    relevance: float

    def sample(self, rng: np.random.Generator) -> Gmm:
        return self.world.adapted(self.world.sample(COHORT_FRAMES, rng), self.relevance)


@dataclass(frozen=True)
class PhraseHmm:
    """Erzin's A, L, AL and ALms: a six-state HMM of the person saying their phrase (IV-B)."""

    streams: Sequence[Stream]
    weights: Sequence[float]

    def enrol(self, takes: Sequence[FeatureSet]) -> Template:
        from kiosk.models.hmm_training import train_hmm  # hmmlearn takes a second to import

        features = [[stream.features(take) for stream in self.streams] for take in takes]
        person = [
            stream.world.adapted(np.vstack(frames), stream.relevance)
            for stream, frames in zip(self.streams, zip(*features, strict=True), strict=True)
        ]
        model = train_hmm(features, person, self.weights, [stream.relevance for stream in self.streams])
        return _template(model.stay, [mixture.means for mixture in model.mixtures])

    def sample(self, rng: np.random.Generator) -> Template:
        stay = np.append(np.full(STATES - 1, 0.97), 1)
        return _template(stay, [np.stack([stream.sample(rng).means] * STATES) for stream in self.streams])

    def score(self, feature_set: FeatureSet, templates: Sequence[Template]) -> Array:
        """(N,) the log-likelihood ratio of each person's HMM against the world, divided by T (Erzin et al., eq. 1)."""
        features = [stream.features(feature_set) for stream in self.streams]
        worlds = [stream.world for stream in self.streams]
        mixtures = [replace(world, means=stacked(templates, f"means{i}")) for i, world in enumerate(worlds)]
        people = Hmm(stacked(templates, "stay"), mixtures, self.weights).log_likelihood(features)
        return np.asarray(people / len(features[0]) - emissions(worlds, self.weights, features).mean())


@dataclass(frozen=True)
class VoiceGmm:
    """A text-independent GMM-UBM on MFCC that are not normalised.

    Each frame is scored under a mixture of the person's model and the world's, so a shout or a laugh that the enrolment
    lacks costs little.
    """

    stream: Stream

    def enrol(self, takes: Sequence[FeatureSet]) -> Template:
        frames = np.vstack([self.stream.features(take) for take in takes])
        return {"means": self.stream.world.adapted(frames, self.stream.relevance).means}

    def sample(self, rng: np.random.Generator) -> Template:
        return {"means": self.stream.sample(rng).means}

    def score(self, feature_set: FeatureSet, templates: Sequence[Template]) -> Array:
        frames, world = self.stream.features(feature_set), self.stream.world
        people = replace(world, means=stacked(templates, "means")).log_likelihood(frames)
        support = np.logaddexp(people - world.log_likelihood(frames)[:, None], 0).mean(axis=0)
        return np.asarray(np.log(support + 1e-9))  # the logarithm makes impostors' scores near normal


def _template(stay: Array, means: Sequence[Array]) -> Template:
    return {"stay": stay, **{f"means{i}": stream for i, stream in enumerate(means)}}
