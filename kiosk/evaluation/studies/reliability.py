"""Whether reliability tells true decisions from false ones (Erzin et al., Fig. 1 and eq. 26)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kiosk.decision.calibration import Calibration
from kiosk.domain.signals import Array
from kiosk.evaluation.protocol.metrics import Errors, Truth, equal_error_threshold
from kiosk.evaluation.protocol.trials import Trial, opinions_of, rule_answers
from kiosk.experts.classifiers import parse_rule
from kiosk.fusion.opinion import reliabilities

CLASSIFIERS = ("A", "F", "ALms")


@dataclass(frozen=True)
class ReliabilityStudy:
    """Each is (n, 3): a row for each trial that all of `CLASSIFIERS` answered."""

    reliability: Array
    confidence: Array
    accepted: Array
    true: Array

    @property
    def pairs(self) -> Array:
        """(n, 3, 3) where the first classifier is right and the second wrong."""
        return np.asarray(self.true[:, :, None] & ~self.true[:, None, :])

    def wins(self, measure: Array) -> int:
        """In how many of those pairs the one that is right has more of the measure."""
        return int((measure[:, :, None] > measure[:, None, :])[self.pairs].sum())


def study_reliability(trials: Sequence[Trial], calibration: Calibration) -> ReliabilityStudy:
    """As in the paper's appendix, τ is where the weighted sum of the three has equal errors."""
    opinions, truth = opinions_of(trials, calibration), Truth.of(trials)
    tau = equal_error_threshold(
        Errors.sweep(rule_answers(parse_rule("M0"), opinions, calibration.tuning), truth), truth
    )
    whole = np.array([experts.keys() >= set(CLASSIFIERS) for experts in opinions])
    rows = [[experts[name] for name in CLASSIFIERS] for experts, kept in zip(opinions, whole, strict=True) if kept]
    shape = (len(rows), len(CLASSIFIERS))
    best = np.reshape([[o.best for o in row] for row in rows], shape)
    named = np.reshape([[o.candidate for o in row] for row in rows], shape) == truth.positions[whole, None]
    return ReliabilityStudy(
        reliability=np.reshape([reliabilities(row, calibration.tuning.kappa) for row in rows], shape),
        confidence=np.abs(best - tau),
        accepted=best >= tau,
        true=np.where(best >= tau, named, ~truth.members[whole, None]),
    )
