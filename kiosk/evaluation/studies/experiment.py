"""Every system that applies to a corpus, measured in every condition."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from kiosk.decision.policy import VERIFIER, Policy
from kiosk.domain.errors import KioskError
from kiosk.domain.scores import LIP_SYNC
from kiosk.evaluation.protocol.conditions import CLEAN, Condition
from kiosk.evaluation.protocol.folds import DoorFolds, ScoredRound, galleries, rounds, score_rounds
from kiosk.evaluation.protocol.metrics import Measurement, Truth, interval, measure
from kiosk.evaluation.protocol.observations import Corpus
from kiosk.evaluation.protocol.trials import (
    Answers,
    Trial,
    door_answers,
    equal_sum_answers,
    opinions_of,
    rule_answers,
    trials_of,
)
from kiosk.evaluation.protocol.variants import variants
from kiosk.evaluation.protocol.workers import run_jobs
from kiosk.evaluation.studies.published import CHAUDHARI, ERZIN, identify_then_verify
from kiosk.experts.background import Background
from kiosk.experts.catalogue import EXPERTS, NETWORK_EXPERTS
from kiosk.experts.classifiers import parse_rule
from kiosk.experts.comparators import Comparators
from kiosk.recognition.matcher import Matcher

DOOR, EQUAL_SUM = "kiosk", "equal-sum"
FIXED_WEIGHTS = "fixed-weights"  # the ablation puts it in the place of the time-varying expert
_RULES = (
    *ERZIN["II"],
    *ERZIN["III"],
    "max",
    *ERZIN["IV"],
    *CHAUDHARI,
    FIXED_WEIGHTS,
    *map(identify_then_verify, CHAUDHARI),
    *(name for name in EXPERTS if not name.endswith("-id")),  # identification models have their rows just above
)


@dataclass(frozen=True)
class Experiment:
    corpus: Corpus
    policy: Policy
    seed: int
    scored: Sequence[ScoredRound]
    trials: Mapping[Condition, Sequence[Trial]]

    @cached_property
    def rehearsed(self) -> list[bool]:
        """For each trial, whether Erzin's experts were normalised on its gallery's enrolment clips."""
        wanted = self.answering & ERZIN["II"].keys()
        return [wanted <= trial.members.keys() for trials in self.trials.values() for trial in trials]

    @property
    def normalisation(self) -> str:
        """Where the μ and σ of Erzin's experts came from."""
        if all(self.rehearsed):
            return "enrolment clips, in each condition"
        partly = ", in the folds with too few enrolment clips" if any(self.rehearsed) else ""
        return f"the site's calibration{partly}"

    @cached_property
    def answering(self) -> set[str]:
        return {name for trials in self.trials.values() for trial in trials for name in trial.scores.gallery}


@dataclass(frozen=True)
class Result:
    system: str
    condition: Condition
    answers: Answers
    measurement: Measurement

    @property
    def row(self) -> dict[str, Any]:
        """Rates in per cent."""
        measured = self.measurement
        low, high = interval(measured.eer_draws)
        rates = {"eer": measured.eer, "eer_low": low, "eer_high": high, "far": measured.far, "frr": measured.frr}
        counts = {name: getattr(measured, name) for name in ("genuine", "impostor", "mistaken", "failed_to_acquire")}
        percents = {name: round(100 * rate, 3) for name, rate in rates.items()}
        return {"system": self.system, "condition": str(self.condition), **percents, **counts}


def prepare(
    corpus: Corpus,
    conditions: Sequence[Condition],
    background: Background,
    policy: Policy,
    phrase: bool,
    seed: int,
    rehearse: bool,
) -> Experiment:
    """With `rehearse`, Erzin's experts are normalised on this corpus's enrolment clips; otherwise as at the door."""
    divisions = rounds(corpus.clips, phrase)
    folds = galleries(divisions, seed)
    if not divisions:
        raise KioskError(
            f"nobody has one clip to enrol on and another{' of the same phrase' if phrase else ''} to test"
        )
    comparators = Comparators(background, [*EXPERTS, LIP_SYNC], extra=variants(background))
    rehearsing = Comparators(background, ERZIN["II"], cohort_size=0) if rehearse else None
    door_comparators = Comparators(background, {*policy.experts, FIXED_WEIGHTS}, extra=variants(background))
    door = DoorFolds(Matcher(background, policy, None, door_comparators), folds) if _is_audiovisual(corpus) else None
    scored = score_rounds(corpus, divisions, comparators, phrase, rehearsing, door)
    experiment = Experiment(corpus, policy, seed, scored, {c: trials_of(corpus, scored, folds, c) for c in conditions})
    members = [trial.position >= 0 for trial in experiment.trials[conditions[0]]]
    if all(members) or not any(members):
        raise KioskError(f"it takes two people{' who say the same phrase' if phrase else ''}: a member and a stranger")
    if not experiment.answering:
        raise KioskError("no clip could be both enrolled and tested: they show no face, and hold no speech")
    return experiment


def _is_audiovisual(corpus: Corpus) -> bool:
    """Whether any clip has both a face and speech. The door has no row otherwise."""
    qualities = [seen.quality for seen in corpus.observations[CLEAN].values()]
    return any(quality.eye_distance_px and quality.speech_s for quality in qualities)


def measure_systems(experiment: Experiment, extra_rules: Sequence[str] = ()) -> list[Result]:
    """A system applies if each of its experts has something to work on."""
    answering = experiment.answering
    systems = [rule for rule in dict.fromkeys([*_RULES, *extra_rules]) if parse_rule(rule).experts <= answering]
    if set(NETWORK_EXPERTS) <= answering:
        systems.append(EQUAL_SUM)
    if VERIFIER in answering and DOOR not in systems:
        systems.append(DOOR)
    jobs = [
        (systems, condition, trials, experiment.policy, experiment.seed)
        for condition, trials in experiment.trials.items()
    ]
    by_condition = run_jobs("Systems", _measure, jobs)
    return [results[index] for index in range(len(systems)) for results in by_condition]


def mean_eer(results: Sequence[Result], system: str) -> tuple[float, Any]:
    """Over the conditions, with its resampled values."""
    own = [result.measurement for result in results if result.system == system]
    return float(np.mean([m.eer for m in own])), np.mean([m.eer_draws for m in own], axis=0)


def _measure(
    systems: Sequence[str], condition: Condition, trials: Sequence[Trial], policy: Policy, seed: int
) -> list[Result]:
    truth, opinions, results = Truth.of(trials), opinions_of(trials, policy.calibration), []
    for system in systems:
        if system in (DOOR, EQUAL_SUM):
            answers = (door_answers if system == DOOR else equal_sum_answers)(trials, policy)
        else:
            answers = rule_answers(parse_rule(system), opinions, policy.calibration.tuning)
        results.append(Result(system, condition, answers, measure(answers, truth, seed)))
    return results
