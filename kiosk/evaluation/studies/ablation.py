"""What each part of the door's decision adds: the same trials, with one part taken out at a time."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from kiosk.decision.policy import VERIFIER, Policy
from kiosk.domain.scores import LIP_SYNC, UNKNOWN, Scores
from kiosk.evaluation.protocol.conditions import CLEAN
from kiosk.evaluation.protocol.metrics import Truth, measure
from kiosk.evaluation.protocol.trials import Answers, Trial, door_answers, equal_sum_answers
from kiosk.evaluation.protocol.variants import NO_COPIES, SINGLE_FRAMES, UNWEIGHTED, variant
from kiosk.evaluation.protocol.workers import run_jobs
from kiosk.evaluation.studies.experiment import DOOR, EQUAL_SUM, FIXED_WEIGHTS, Experiment, Result
from kiosk.evaluation.studies.weights import weighting_systems
from kiosk.experts.catalogue import NETWORK_EXPERTS
from kiosk.experts.classifiers import parse_rule

System: TypeAlias = Callable[[Sequence[Trial], Policy], Answers]

SIX_CONDITIONS = "clean,5,dark,blur,dark+10,blur+5"
POOLED, PASSING = "pooled", "passing"


def study_ablation(experiment: Experiment) -> list[dict[str, Any]]:
    """The door and the baseline in each condition; then every system over all of them, under one threshold.

    Faults that come and go add the networks alone, with and without weights in time: in each, and over them all.
    """
    systems: dict[str, System] = {
        "quality in the scores": partial(_door_with, _without_quality),
        "the cohort": _without_cohort,
        "the cascade": _without_cascade,
        "Φ and Ψ": partial(_door_with, _with_fixed_weights),
        "lip sync": partial(_door_with, _without_lip_sync),
    }
    whole: dict[str, System] = {DOOR: door_answers}
    if set(NETWORK_EXPERTS) <= experiment.answering:
        whole[EQUAL_SUM] = equal_sum_answers
        changes = {"averaging dim frames": SINGLE_FRAMES, "weighting frames": UNWEIGHTED, "blurred copies": NO_COPIES}
        varied = {part: partial(_door_with, partial(_with_variant, change)) for part, change in changes.items()}
        systems = {**varied, **systems}
    pooled = [trial for trials in experiment.trials.values() for trial in trials]
    jobs = [(name, system, str(c), trials) for name, system in whole.items() for c, trials in experiment.trials.items()]
    parts = {f"{DOOR} without {part}": system for part, system in systems.items()}
    jobs += [(name, system, POOLED, pooled) for name, system in (whole | parts).items()]
    passing = {str(condition): trials for condition, trials in experiment.trials.items() if condition.passing}
    if passing and EQUAL_SUM in whole:
        passing[PASSING] = [trial for trials in passing.values() for trial in trials]
        jobs += [(*system, *condition) for condition in passing.items() for system in weighting_systems().items()]
    return run_jobs("Systems", _row, [(*job, experiment.policy, experiment.seed) for job in jobs])


def _row(
    name: str, system: System, condition: str, trials: Sequence[Trial], policy: Policy, seed: int
) -> dict[str, Any]:
    answers, truth = system(trials, policy), Truth.of(trials)
    row = Result(name, CLEAN, answers, measure(answers, truth, seed)).row | {"condition": condition}
    # Where no trial errs, this still shows how near one came: in the units of the system's own scores.
    scores = answers.best[:, 0]
    low, high = (
        np.quantile(scores[side], q, method="nearest") for side, q in ((truth.members, 0.01), (~truth.members, 0.99))
    )
    return row | {"margin": round(float(low - high), 2) if np.isfinite([low, high]).all() else None}


def _door_with(change: Callable[[Scores], Scores], trials: Sequence[Trial], policy: Policy) -> Answers:
    """The door's answers, once `change` has been made to the scores that its matcher gave."""

    def changed(trial: Trial) -> Trial:
        part = trial.matched
        return replace(trial, matched=replace(part, scores=change(part.scores))) if part else trial

    return door_answers(list(map(changed, trials)), policy)


def _with_variant(change: str, scores: Scores) -> Scores:
    """A rival voice on the shortlist has no template of the variant, and keeps its usual score."""
    gallery = dict(scores.gallery)
    for name, usual in scores.gallery.items():
        varied = scores.gallery.get(variant(name, change), usual)
        gallery[name] = np.where(varied > UNKNOWN, varied, usual)
    return replace(scores, gallery=gallery)


def _without_lip_sync(scores: Scores) -> Scores:
    return replace(scores, gallery={name: row for name, row in scores.gallery.items() if name != LIP_SYNC})


def _with_fixed_weights(scores: Scores) -> Scores:
    if VERIFIER not in scores.gallery:
        return scores
    gallery, cohort = ({**rows, VERIFIER: rows[FIXED_WEIGHTS]} for rows in (scores.gallery, scores.cohort))
    return replace(scores, gallery=gallery, cohort=cohort)


def _without_quality(scores: Scores) -> Scores:
    return replace(scores, worse=np.zeros_like(scores.worse))


def _without_cohort(trials: Sequence[Trial], policy: Policy) -> Answers:
    fitted = policy.calibration
    sides = {"face": fitted.face, "voice": fitted.voice}
    alone = {name: tuple(w.model_copy(update={"cohort_share": 0}) for w in side) for name, side in sides.items()}
    return door_answers(trials, replace(policy, calibration=fitted.model_copy(update=alone)))


def _without_cascade(trials: Sequence[Trial], policy: Policy) -> Answers:
    """Whoever has the most evidence is the candidate, and is never rejected before the other checks."""
    calibration = policy.calibration
    accepting = calibration.model_copy(update={"tuning": calibration.tuning.model_copy(update={"threshold": 0})})
    strongest = "face-net + voice-net" if "face-net" in trials[0].scores.gallery else "face-texture + voice-gmm"
    return door_answers(trials, replace(policy, rule=parse_rule(strongest), calibration=accepting))
