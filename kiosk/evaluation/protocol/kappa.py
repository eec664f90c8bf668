"""How a rule's equal error rate depends on κ."""

from collections.abc import Sequence

import numpy as np

from kiosk.decision.calibration import Calibration
from kiosk.domain.signals import Array
from kiosk.evaluation.protocol.metrics import Errors, Truth, equal_error_rate
from kiosk.evaluation.protocol.trials import Answers, Trial, opinions_of, rule_answers
from kiosk.fusion.rule_parser import Rule

KAPPAS = (0.25, 0.45, 0.65, 0.85, 1.05, 1.25, 1.5, 1.75, 2.0)

_COARSE = 100  # thresholds


def kappa_sweep(rule: Rule, field: str, trials: Sequence[Trial], calibration: Calibration) -> Array:
    """The rule's equal error rate at each of `KAPPAS`, as `kappa` or as `rws_kappa` (Erzin et al., Fig. 4)."""
    opinions, truth = opinions_of(trials, calibration), Truth.of(trials)
    tunings = (calibration.tuning.model_copy(update={field: kappa}) for kappa in KAPPAS)
    return np.array([coarse_eer(rule_answers(rule, opinions, tuning), truth) for tuning in tunings])


def coarse_eer(answers: Answers, truth: Truth) -> float:
    return float(equal_error_rate(*Errors.sweep(answers, truth, _COARSE).rates(truth)))
