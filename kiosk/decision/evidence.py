"""How strongly the face and the voice each speak for a person, and how much is enough."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from kiosk.decision.calibration import Calibrator, Normal
from kiosk.domain.scores import UNKNOWN, Scores
from kiosk.domain.signals import Array

_RIVAL_MARGIN = 2.0  # a likelihood ratio of about 7
_LEAST_SEPARATION = 0.5
_COHORT_RELEVANCE = 2  # the calibration's impostors count as this many colleagues


@dataclass(frozen=True)
class LikelihoodRatios:
    """One witness on everyone. Each is (N,), in spreads above what an impostor scores in a signal like this one."""

    calibrator: Calibrator
    z: Array  # UNKNOWN where the witness does not know a person
    separation: Array  # where the right person is expected
    bars: Array  # what supports them

    @classmethod
    def of(cls, calibrator: Calibrator, scores: Scores, size: int, members: Mapping[str, Normal]) -> "LikelihoodRatios":
        worse = scores.worse_for(size)
        summed, impostors = calibrator.sum(scores, size), calibrator.impostors
        level = impostors.means_at(worse)
        expected = calibrator.offset + sum(w * members[name].means_at(worse) for name, w in calibrator.weights.items())
        z = (
            summed - level - _cohort_shift(calibrator, scores, summed, level)
        ) / impostors.spread - calibrator.correction.level
        separation = np.maximum((expected - level) / impostors.spread, _LEAST_SEPARATION)
        # The bar keeps its place between impostors and members as a poor signal brings them together, to a limit.
        faultless = (
            calibrator.offset + sum(w * members[name].mean for name, w in calibrator.weights.items()) - impostors.mean
        )
        kept = np.clip(separation * impostors.spread / max(faultless, 1e-9), calibrator.lowest_bar, 1)
        return cls(calibrator, z, separation, np.minimum(kept * calibrator.bar_z, calibrator.bar_z))

    def ratios(self, z: Array | float) -> Array:
        """(N,) log-likelihood ratios between two normals of one spread. A poor signal draws them towards nought."""
        return np.asarray(self.separation * (z - self.separation / 2))

    def bar(self, person: int, raised_by: float) -> float:
        """As a ratio, and that many spreads higher."""
        return float(self.ratios(self.bars + self.calibrator.correction.bar + raised_by)[person])


@dataclass(frozen=True)
class ModalityEvidence:
    """One modality's evidence for everyone, each from the strongest witness that knows them."""

    by_calibrator: Sequence[LikelihoodRatios]

    @classmethod
    def of(
        cls, calibrators: Sequence[Calibrator], scores: Scores, size: int, members: Mapping[str, Normal]
    ) -> "ModalityEvidence":
        return cls([LikelihoodRatios.of(calibrator, scores, size, members) for calibrator in calibrators])

    @cached_property
    def strongest(self) -> Array:
        """(N,), with 0 where no witness can speak."""
        evidence = np.zeros(len(self.by_calibrator[0].z))
        for llrs in reversed(self.by_calibrator):
            evidence = np.where(llrs.z > UNKNOWN, llrs.ratios(llrs.z), evidence)
        return evidence

    def on(self, person: int) -> LikelihoodRatios | None:
        return next((llrs for llrs in self.by_calibrator if llrs.z[person] > UNKNOWN), None)

    def supports(self, person: int, bar: float) -> bool:
        """The person passes the bar, and the same witness does not clearly prefer another member."""
        llrs = self.on(person)
        return llrs is not None and bool(
            self.strongest[person] >= max(bar, llrs.ratios(llrs.z.max())[person] - _RIVAL_MARGIN)
        )


def threshold(false_accept_rate: float, gallery_size: int) -> float:
    """The summed evidence that a stranger reaches, against anyone in the gallery, at no more than this rate.

    If members stand d spreads above impostors, an impostor's evidence is normal with mean -d²/2 and spread d. Over
    all d, and so in any signal, it is likeliest to pass z²/2 at d = z, where the chance is that of z.
    An extrapolation: the impostors' upper tail is taken to be normal.
    """
    return NormalDist().inv_cdf(false_accept_rate / gallery_size) ** 2 / 2


def _cohort_shift(calibrator: Calibrator, scores: Scores, summed: Array, level: Array) -> Array:
    """(N,) a room, a microphone or a phrase that all share lifts everyone's score. The other members show how much."""
    known, usual = summed > UNKNOWN, level - calibrator.tail_offset
    above = np.where(known, summed - usual, 0)
    total, count = above.sum() - above, float(max(known.sum() - 1, 0))
    if calibrator.weights.keys() <= scores.crowd.keys():
        size = min(scores.crowd[name].size for name in calibrator.weights)
        mean = calibrator.offset + sum(w * scores.crowd[name].mean_score for name, w in calibrator.weights.items())
        total, count = total + size * (mean - usual.mean()), count + size
    return np.asarray(calibrator.cohort_share * total / (count + _COHORT_RELEVANCE))
