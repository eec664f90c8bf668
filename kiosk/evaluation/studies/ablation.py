"""What each part of the door's decision adds: the same trials, with one part taken out at a time."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from kiosk.decision.safety import VERIFIER, Policy
from kiosk.domain.scores import LIP_SYNC, NETWORK_EXPERTS
from kiosk.evaluation.protocol.conditions import CLEAN
from kiosk.evaluation.protocol.metrics import Truth, measure
from kiosk.evaluation.protocol.trials import Answers, Trial, door_answers, equal_sum_answers
from kiosk.evaluation.protocol.variants import NO_COPIES, SINGLE_FRAMES, UNWEIGHTED, variant
from kiosk.evaluation.protocol.workers import run_jobs
from kiosk.evaluation.studies.experiment import DOOR, EQUAL_SUM, Experiment, Result
from kiosk.fusion.rule_parser import parse_rule

System: TypeAlias = Callable[[Sequence[Trial], Policy], Answers]

SIX_CONDITIONS = "clean,5,dark,blur,dark+10,blur+5"
POOLED = "pooled"


def study_ablation(experiment: Experiment) -> list[dict[str, Any]]:
    """The door and the baseline in each condition; then every system over all of them, under one threshold."""
    systems: dict[str, System] = {
        "quality in the scores": _without_quality,
        "the cohort": _without_cohort,
        "the cascade": _without_cascade,
        "Φ and Ψ": _with_fixed_weights,
        "lip sync": partial(_with_scores, LIP_SYNC, None),
    }
    whole: dict[str, System] = {DOOR: door_answers}
    if set(NETWORK_EXPERTS) <= experiment.answering:
        whole[EQUAL_SUM] = equal_sum_answers
        changes = {"averaging dim frames": SINGLE_FRAMES, "weighting frames": UNWEIGHTED, "blurred copies": NO_COPIES}
        systems = {part: partial(_with_scores, None, change) for part, change in changes.items()} | systems
    pooled = [trial for trials in experiment.trials.values() for trial in trials]
    jobs = [(name, system, str(c), trials) for name, system in whole.items() for c, trials in experiment.trials.items()]
    parts = {f"{DOOR} without {part}": system for part, system in systems.items()}
    jobs += [(name, system, POOLED, pooled) for name, system in (whole | parts).items()]
    return run_jobs("Systems", _row, [(*job, experiment.policy, experiment.seed) for job in jobs])


def _row(
    name: str, system: System, condition: str, trials: Sequence[Trial], policy: Policy, seed: int
) -> dict[str, Any]:
    answers, truth = system(trials, policy), Truth.of(trials)
    row = Result(name, CLEAN, answers, measure(answers, truth, seed)).row | {"condition": condition}
    # Where no trial errs, this still shows how near one came: in log-likelihood ratio, but for `equal-sum`.
    scores = answers.best[:, 0]
    low, high = (
        np.quantile(scores[side], q, method="nearest") for side, q in ((truth.members, 0.01), (~truth.members, 0.99))
    )
    return row | {"margin": round(float(low - high), 1) if np.isfinite([low, high]).all() else None}


def _with_scores(dropped: str | None, change: str | None, trials: Sequence[Trial], policy: Policy) -> Answers:
    def changed(trial: Trial) -> Trial:
        found = trial.scores.gallery
        kept = {name: found.get(variant(name, change or ""), row) for name, row in found.items() if name != dropped}
        return replace(trial, scores=replace(trial.scores, gallery=kept))

    return door_answers(list(map(changed, trials)), policy)


def _with_fixed_weights(trials: Sequence[Trial], policy: Policy) -> Answers:
    def changed(trial: Trial) -> Trial:
        gallery, cohort = (
            {**rows, VERIFIER: rows["fixed-weights"]} if VERIFIER in rows else rows
            for rows in (trial.scores.gallery, trial.scores.cohort)
        )
        return replace(trial, scores=replace(trial.scores, gallery=gallery, cohort=cohort))

    return door_answers(list(map(changed, trials)), policy)


def _without_quality(trials: Sequence[Trial], policy: Policy) -> Answers:
    return door_answers([replace(t, scores=replace(t.scores, worse=0 * t.scores.worse)) for t in trials], policy)


def _without_cohort(trials: Sequence[Trial], policy: Policy) -> Answers:
    fitted = policy.calibration
    sides = {"face": fitted.face, "voice": fitted.voice}
    alone = {name: tuple(w.model_copy(update={"cohort_share": 0}) for w in side) for name, side in sides.items()}
    return door_answers(trials, replace(policy, calibration=fitted.model_copy(update=alone)))


def _without_cascade(trials: Sequence[Trial], policy: Policy) -> Answers:
    """Whoever has the most evidence is the candidate, and is never rejected before the safety rules."""
    calibration = policy.calibration
    accepting = calibration.model_copy(update={"tuning": calibration.tuning.model_copy(update={"threshold": 0})})
    strongest = "face-net + voice-net" if "face-net" in trials[0].scores.gallery else "face-texture + voice-gmm"
    return door_answers(trials, replace(policy, rule=parse_rule(strongest), calibration=accepting))
