"""The networks alone, with weights in time and with equal weights, for the faults that come and go."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from kiosk.decision.policy import Policy
from kiosk.evaluation.protocol.metrics import Errors, Truth, equal_error_threshold
from kiosk.evaluation.protocol.trials import Answers, Trial
from kiosk.evaluation.protocol.variants import UNWEIGHTED, variant

_NETWORKS = (("face-net",), ("voice-net",), ("face-net", "voice-net"))


def weighting_systems() -> dict[str, Callable[[Sequence[Trial], Policy], Answers]]:
    """Each network and their sum, by name, each followed by the same with equal weights."""
    systems: dict[str, Callable[[Sequence[Trial], Policy], Answers]] = {}
    for experts in _NETWORKS:
        name = " + ".join(experts)
        systems[name] = partial(_cosines, experts)
        systems[variant(name, UNWEIGHTED)] = partial(_cosines, [variant(expert, UNWEIGHTED) for expert in experts])
    return systems


def _cosines(experts: Sequence[str], trials: Sequence[Trial], _: Policy) -> Answers:
    """The sum of these experts' cosines, with the threshold at which its errors on these trials are equal."""
    best, candidates = np.full((len(trials), 1), -np.inf), np.full((len(trials), 1), -1)
    for row, trial in enumerate(trials):
        if all(expert in trial.scores.gallery for expert in experts):
            total = np.sum([trial.scores.gallery[expert] for expert in experts], axis=0)
            best[row], candidates[row] = total.max(), total.argmax()
    truth = Truth.of(trials)
    threshold = equal_error_threshold(Errors.sweep(Answers(best, candidates, (), 0.0), truth), truth)
    return Answers(best, candidates, (), threshold)
