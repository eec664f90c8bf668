"""How strongly the face and the voice each speak for a person, and how much is enough."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from kiosk.decision.calibration import Calibrator
from kiosk.domain.quality import FAULTS
from kiosk.domain.scores import UNKNOWN, Scores
from kiosk.domain.signals import Array
from kiosk.models.normal import Normal

# None of these three is fitted. They were chosen by inspection, with the results on javanese-av in view.
_RIVAL_MARGIN = 2.0  # another member is "clearly better" from this much more evidence: a likelihood ratio of about 7
_LEAST_SEPARATION = 0.5  # so that in the worst signal a higher score is still more evidence
_COHORT_RELEVANCE = 2  # the calibration's impostors weigh as much as this many members of the cohort


@dataclass(frozen=True)
class LikelihoodRatios:
    """One calibrator's scores for the N people on the shortlist, ready to be read as log-likelihood ratios.

    Each array is (N,), in standard deviations above the mean of impostors' scores in a signal like this one.
    """

    calibrator: Calibrator
    z: Array  # each person's score; UNKNOWN where they lack a template that the calibrator needs
    separation: Array  # the mean of genuine scores
    bars: Array  # the modality's own threshold
    level: Array  # the mean of impostors' scores, which is in the calibrator's own units

    @classmethod
    def of(cls, calibrator: Calibrator, scores: Scores, size: int, members: Mapping[str, Normal]) -> "LikelihoodRatios":
        worse = scores.worse_for(size)
        summed, impostors = calibrator.sum(scores, size), calibrator.impostors
        level = impostors.means_at(worse)
        if sittings := calibrator.across_sittings:
            level = np.maximum(level + _cohort_shift(calibrator, scores, summed, level, relevance=1), 0)
            z = (summed - level) / impostors.spread - calibrator.correction.level
            separation = np.full(size, (sittings.mated_mean - impostors.mean) / impostors.spread)
            bars = calibrator.bar_z * (1 - sittings.noise_allowance * worse[:, FAULTS.index("noise")])
            return cls(calibrator, z, separation, bars, level)
        expected = calibrator.offset + sum(w * members[name].means_at(worse) for name, w in calibrator.weights.items())
        z = (
            summed - level - _cohort_shift(calibrator, scores, summed, level, _COHORT_RELEVANCE)
        ) / impostors.spread - calibrator.correction.level
        separation = np.maximum((expected - level) / impostors.spread, _LEAST_SEPARATION)
        # A poor signal brings genuine scores nearer to impostors'. The threshold falls in proportion, to a limit.
        faultless = (
            calibrator.offset + sum(w * members[name].mean for name, w in calibrator.weights.items()) - impostors.mean
        )
        kept = np.clip(separation * impostors.spread / max(faultless, 1e-9), calibrator.lowest_bar, 1)
        return cls(calibrator, z, separation, np.minimum(kept * calibrator.bar_z, calibrator.bar_z), level)

    def ratios(self, z: Array | float) -> Array:
        """(N,) log-likelihood ratios between two normals of one spread. A poor signal draws them towards nought."""
        return np.asarray(self.separation * (z - self.separation / 2))

    def thresholds(self, raised_by: float) -> Array:
        """(N,) the modality's own thresholds as log-likelihood ratios, raised by so many standard deviations."""
        return self.ratios(self.bars + self.calibrator.correction.bar + raised_by)

    @property
    def evidence(self) -> Array:
        """(N,) log-likelihood ratios; UNKNOWN for someone whom this calibrator cannot score."""
        return self.ratios(self.z)

    @property
    def is_across_sittings(self) -> bool:
        return self.calibrator.across_sittings is not None

    @property
    def floor(self) -> Array:
        """(N,) the log-likelihood ratio under which more speech would not help. Without a fitted one there is none."""
        sittings, impostors = self.calibrator.across_sittings, self.calibrator.impostors
        return self.ratios((sittings.floor - impostors.mean) / impostors.spread if sittings else UNKNOWN)


@dataclass(frozen=True)
class ModalityEvidence:
    """One modality's evidence for everyone, each from the first of its calibrators that can score them."""

    by_calibrator: Sequence[LikelihoodRatios]

    @classmethod
    def of(
        cls, calibrators: Sequence[Calibrator], scores: Scores, size: int, members: Mapping[str, Normal]
    ) -> "ModalityEvidence":
        return cls([LikelihoodRatios.of(calibrator, scores, size, members) for calibrator in calibrators])

    @cached_property
    def strongest(self) -> Array:
        """(N,) log-likelihood ratios, with 0 for someone whom no calibrator can score."""
        evidence = np.zeros(len(self.by_calibrator[0].z))
        for llrs in reversed(self.by_calibrator):
            evidence = np.where(llrs.z > UNKNOWN, llrs.ratios(llrs.z), evidence)
        return evidence

    def on(self, person: int) -> LikelihoodRatios | None:
        """Those of the first calibrator that can score the person at this position."""
        return next((llrs for llrs in self.by_calibrator if llrs.z[person] > UNKNOWN), None)

    def supports(self, person: int, bar: float) -> bool:
        """Whether the person's evidence reaches `bar`, and the same calibrator does not clearly prefer another."""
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


def _cohort_shift(calibrator: Calibrator, scores: Scores, summed: Array, level: Array, relevance: float) -> Array:
    """(N,) how far impostors' scores lie above the calibration's, going by the other members' scores for this probe.

    A room, a microphone or a phrase that everyone shares lifts all scores alike, and is no evidence for anyone. The
    calibration's impostors weigh as much as `relevance` members.
    """
    known, usual = summed > UNKNOWN, level - calibrator.tail_offset
    above = np.where(known, summed - usual, 0)
    total, count = above.sum() - above, float(max(known.sum() - 1, 0))
    if calibrator.weights.keys() <= scores.crowd.keys():
        size = min(scores.crowd[name].size for name in calibrator.weights)
        mean = calibrator.offset + sum(w * scores.crowd[name].mean_score for name, w in calibrator.weights.items())
        total, count = total + size * (mean - usual.mean()), count + size
    return np.asarray(calibrator.cohort_share * total / (count + relevance))
