"""How strongly the face and the voice each speak for a person, and how much is enough."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from kiosk.domain.scores import UNKNOWN, Scores
from kiosk.domain.signals import Array
from kiosk.fusion.calibration import Normal, Witness

_RIVAL_MARGIN = 2.0  # a likelihood ratio of about 7
_LEAST_SEPARATION = 0.5
_COHORT_RELEVANCE = 2  # the calibration's impostors count as this many colleagues


@dataclass(frozen=True)
class Statement:
    """One witness on everyone. Each is (N,), in spreads above what an impostor scores in a signal like this one."""

    witness: Witness
    z: Array  # UNKNOWN where the witness does not know a person
    separation: Array  # where the right person is expected
    bars: Array  # what supports them

    @classmethod
    def take(cls, witness: Witness, scores: Scores, size: int, members: Mapping[str, Normal]) -> "Statement":
        worse = scores.worse_for(size)
        summed, impostors = witness.sum(scores, size), witness.impostors
        level = impostors.means_at(worse)
        expected = witness.offset + sum(w * members[name].means_at(worse) for name, w in witness.weights.items())
        z = (
            summed - level - _cohort_shift(witness, scores, summed, level)
        ) / impostors.spread - witness.correction.level
        separation = np.maximum((expected - level) / impostors.spread, _LEAST_SEPARATION)
        # The bar keeps its place between impostors and members as a poor signal brings them together, to a limit.
        faultless = witness.offset + sum(w * members[name].mean for name, w in witness.weights.items()) - impostors.mean
        kept = np.clip(separation * impostors.spread / max(faultless, 1e-9), witness.lowest_bar, 1)
        return cls(witness, z, separation, np.minimum(kept * witness.bar_z, witness.bar_z))

    def ratios(self, z: Array | float) -> Array:
        """(N,) log-likelihood ratios between two normals of one spread. A poor signal draws them towards nought."""
        return np.asarray(self.separation * (z - self.separation / 2))

    def bar(self, person: int, raised_by: float) -> float:
        """As a ratio, and that many spreads higher."""
        return float(self.ratios(self.bars + self.witness.correction.bar + raised_by)[person])


@dataclass(frozen=True)
class Testimony:
    """One modality's evidence for everyone, each from the strongest witness that knows them."""

    statements: Sequence[Statement]

    @classmethod
    def hear(
        cls, witnesses: Sequence[Witness], scores: Scores, size: int, members: Mapping[str, Normal]
    ) -> "Testimony":
        return cls([Statement.take(witness, scores, size, members) for witness in witnesses])

    @cached_property
    def strongest(self) -> Array:
        """(N,), with 0 where no witness can speak."""
        evidence = np.zeros(len(self.statements[0].z))
        for statement in reversed(self.statements):
            evidence = np.where(statement.z > UNKNOWN, statement.ratios(statement.z), evidence)
        return evidence

    def on(self, person: int) -> Statement | None:
        return next((statement for statement in self.statements if statement.z[person] > UNKNOWN), None)

    def supports(self, person: int, bar: float) -> bool:
        """The person passes the bar, and the same witness does not clearly prefer another member."""
        statement = self.on(person)
        return statement is not None and bool(
            self.strongest[person] >= max(bar, statement.ratios(statement.z.max())[person] - _RIVAL_MARGIN)
        )


def threshold(false_accept_rate: float, gallery_size: int) -> float:
    """The summed evidence that a stranger reaches, against anyone in the gallery, at no more than this rate.

    If members stand d spreads above impostors, an impostor's evidence is normal with mean -d²/2 and spread d. Over
    all d, and so in any signal, it is likeliest to pass z²/2 at d = z, where the chance is that of z.
    An extrapolation: the impostors' upper tail is taken to be normal.
    """
    return NormalDist().inv_cdf(false_accept_rate / gallery_size) ** 2 / 2


def _cohort_shift(witness: Witness, scores: Scores, summed: Array, level: Array) -> Array:
    """(N,) a room, a microphone or a phrase that all share lifts everyone's score. The other members show how much."""
    known, usual = summed > UNKNOWN, level - witness.tail_offset
    above = np.where(known, summed - usual, 0)
    total, count = above.sum() - above, float(max(known.sum() - 1, 0))
    if witness.weights.keys() <= scores.crowd.keys():
        size = min(scores.crowd[name].size for name in witness.weights)
        mean = witness.offset + sum(w * scores.crowd[name].mean_score for name, w in witness.weights.items())
        total, count = total + size * (mean - usual.mean()), count + size
    return np.asarray(witness.cohort_share * total / (count + _COHORT_RELEVANCE))
