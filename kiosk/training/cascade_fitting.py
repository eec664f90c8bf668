"""Searching for κ and the cascade's three thresholds."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from kiosk.decision.calibration import Calibration
from kiosk.domain.signals import Array
from kiosk.evaluation.protocol.kappa import KAPPAS, coarse_eer, kappa_sweep
from kiosk.evaluation.protocol.metrics import Errors, Truth, equal_error_threshold
from kiosk.evaluation.protocol.trials import Trial, opinions_of, rule_answers
from kiosk.evaluation.protocol.workers import run_jobs
from kiosk.fusion.rule_parser import Rule
from kiosk.fusion.tuning import Tuning

_BARS = tuple(product((0.1, 0.2, 0.3, 0.45, 0.6), repeat=2))


def fit_tuning(
    rule: Rule, conditions: Sequence[Sequence[Trial]], calibration: Calibration
) -> tuple[Tuning, float, float]:
    """The tuning with the least equal error rate on average over the conditions; then that rate before and after.

    κ for the weighted sums comes first, then the cascade's κ with its two bars. τ is where the errors are equal.
    """
    jobs = [(rule, "rws_kappa", trials, calibration) for trials in conditions]
    sweep = np.mean(run_jobs("κ for sums", kappa_sweep, jobs), axis=0)
    old = calibration.tuning
    before = float(
        np.mean([coarse_eer(rule_answers(rule, opinions_of(t, calibration), old), Truth.of(t)) for t in conditions])
    )
    summed = old.model_copy(update={"rws_kappa": KAPPAS[_least(sweep, np.subtract(KAPPAS, old.rws_kappa))]})
    grid = np.mean(
        run_jobs("κ and bars", _grid, [(rule, trials, calibration, summed) for trials in conditions]), axis=0
    )
    choices = list(product(KAPPAS, _BARS))
    moves = np.array([abs(k - old.kappa) + np.abs(np.subtract(b, old.confidence_bars)).sum() for k, b in choices])
    kappa, bars = choices[_least(grid, moves)]
    tuning = summed.model_copy(update={"kappa": kappa, "confidence_bars": bars})
    pooled = [trial for trials in conditions for trial in trials]
    truth = Truth.of(pooled)
    errors = Errors.sweep(rule_answers(rule, opinions_of(pooled, calibration), tuning), truth)
    threshold = min(round(equal_error_threshold(errors, truth), 4), 1.0)
    return tuning.model_copy(update={"threshold": threshold}), before, float(grid.min())


def _grid(rule: Rule, trials: Sequence[Trial], calibration: Calibration, tuning: Tuning) -> Array:
    opinions, truth, rates = opinions_of(trials, calibration), Truth.of(trials), []
    for kappa in KAPPAS:
        answers = rule_answers(rule, opinions, tuning.model_copy(update={"kappa": kappa}))
        rates += [coarse_eer(replace(answers, bars=bars if answers.bars else ()), truth) for bars in _BARS]
    return np.array(rates)


def _least(rates: Array, moves: Array) -> int:
    """Of equally good choices, the nearest to the present one."""
    return int(np.lexsort((np.abs(moves), rates.round(9)))[0])
