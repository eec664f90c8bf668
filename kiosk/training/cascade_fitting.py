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

# With τ near a half no confidence is much higher than these, so a higher bar would never let its classifier decide.
_BARS = tuple(product((0.1, 0.2, 0.3, 0.45), repeat=2))
# Both are set by hand.
_NEGLIGIBLE = 0.0025  # a difference in equal error rate: a trial or two of a small corpus, and no reason to move
_FEW_FALSE_ACCEPTS = 0.01  # the share of strangers below which raising τ is not worth the members that it would cost


def fit_tuning(
    rule: Rule, conditions: Sequence[Sequence[Trial]], calibration: Calibration
) -> tuple[Tuning, float, float]:
    """The tuning with the least equal error rate on average over the conditions; then that rate before and after.

    κ for the weighted sums comes first, then the cascade's κ with its two bars, and then τ.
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
    chosen = _least(grid, moves)
    kappa, bars = choices[chosen]
    tuning = summed.model_copy(update={"kappa": kappa, "confidence_bars": bars})
    pooled = [trial for trials in conditions for trial in trials]
    truth = Truth.of(pooled)
    errors = Errors.sweep(rule_answers(rule, opinions_of(pooled, calibration), tuning), truth)
    return tuning.model_copy(update={"threshold": fit_threshold(errors, truth)}), before, float(grid[chosen])


def fit_threshold(errors: Errors, truth: Truth) -> float:
    """τ: where the errors are equal, or the lowest that accepts few strangers if that is lower.

    Members score lower on later days than in the recordings of the fit, and at the door further checks follow.
    """
    false_accepts, _ = errors.rates(truth)
    lowest = errors.thresholds[false_accepts <= _FEW_FALSE_ACCEPTS].min(initial=1.0)
    return round(min(equal_error_threshold(errors, truth), float(lowest)), 4)


def _grid(rule: Rule, trials: Sequence[Trial], calibration: Calibration, tuning: Tuning) -> Array:
    opinions, truth, rates = opinions_of(trials, calibration), Truth.of(trials), []
    for kappa in KAPPAS:
        answers = rule_answers(rule, opinions, tuning.model_copy(update={"kappa": kappa}))
        rates += [coarse_eer(replace(answers, bars=bars if answers.bars else ()), truth) for bars in _BARS]
    return np.array(rates)


def _least(rates: Array, moves: Array) -> int:
    """Of the choices that are as good as the best, or negligibly worse, the nearest to the present one."""
    return int(np.lexsort((rates, np.abs(moves).round(9), rates > rates.min() + _NEGLIGIBLE))[0])
