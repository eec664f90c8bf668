"""Open-set trials, and what each system answers to them."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from kiosk.decision.calibration import Calibration
from kiosk.decision.cascade import normalised
from kiosk.decision.decide import decide
from kiosk.decision.findings import Findings, Part
from kiosk.decision.policy import Policy
from kiosk.decision.screening import unusable
from kiosk.domain.quality import Quality
from kiosk.domain.scores import Scores
from kiosk.domain.signals import Array
from kiosk.evaluation.protocol.conditions import Condition
from kiosk.evaluation.protocol.folds import ScoredRound
from kiosk.evaluation.protocol.manifest import Clip
from kiosk.evaluation.protocol.observations import Corpus
from kiosk.evaluation.protocol.variants import PLAIN, variant
from kiosk.fusion.opinion import Opinion
from kiosk.fusion.rule_parser import Rule
from kiosk.fusion.rules import cascade, line_up
from kiosk.fusion.tuning import Tuning
from kiosk.models.normal import Normal

_FEWEST_REHEARSALS = 10


@dataclass(frozen=True)
class Trial:
    """One clip against one gallery."""

    clip: Clip
    fold: int
    gallery: Sequence[str]
    scores: Scores  # empty for a clip that could not be read
    quality: Quality | None
    members: Mapping[str, Normal]  # eq. 5 of Erzin et al. for this gallery, where it was measured
    matched: Part | None = None  # by the door's matcher, with its shortlist; `scores` are of the whole gallery

    @property
    def position(self) -> int:
        """Of the speaker in the gallery, or -1 for a stranger."""
        return self.gallery.index(self.clip.person) if self.clip.person in self.gallery else -1


@dataclass(frozen=True)
class Answers:
    """A system's answers to n trials, in a form that can be decided again at any threshold."""

    best: Array  # (n, P) each asked classifier's top score; -inf where the system gave no answer
    candidates: Array  # (n, P) positions in the gallery
    bars: Sequence[float]
    threshold: Array | float  # the default: one for all, or (n,)
    granted: Array | None = None  # (n,) where the default decision is more than a threshold
    unusable: Array | bool = False  # (n,) where there is a score, but the sample was not fit to decide on

    def decide(self, threshold: Array | float) -> tuple[Array, Array, Array]:
        """The decider's score, its candidate, and whether it accepts; `threshold` broadcasts against (n,)."""
        at = np.asarray(threshold)
        decider = cascade(self.best, at[..., None], self.bars)
        rows = np.arange(len(self.best))
        return self.best[rows, decider], self.candidates[rows, decider], self.best[rows, decider] >= at

    def by_default(self) -> tuple[Array, Array, Array]:
        score, candidate, accepted = self.decide(self.threshold)
        return score, candidate, accepted if self.granted is None else self.granted


def trials_of(
    corpus: Corpus, scored: Sequence[ScoredRound], folds: Sequence[set[str]], condition: Condition
) -> list[Trial]:
    trials = []
    measured = {
        (turn, fold): _members([one for one in scored if one.turn == turn], enrolled, condition)
        for turn in {one.turn for one in scored}
        for fold, enrolled in enumerate(folds)
    }
    for one in scored:
        for fold, enrolled in enumerate(folds):
            columns = np.flatnonzero([person in enrolled for person in one.people])
            gallery = [one.people[column] for column in columns]
            members = measured[one.turn, fold]
            for clip in one.probes if gallery else ():
                seen = corpus.observations[condition].get(clip)
                if seen is None and clip.person not in gallery:
                    continue  # a stranger who never reached the door must not flatter the false-accept rate
                scores = one.scores[condition].get(clip, Scores({}, {})).among(columns)
                matched = one.matched.get((condition, fold, clip))
                trials.append(Trial(clip, fold, gallery, scores, seen.quality if seen else None, members, matched))
    return trials


def _members(scored: Sequence[ScoredRound], enrolled: set[str], condition: Condition) -> dict[str, Normal]:
    """What members' scores are like in this condition, from the enrolment clips of this gallery alone."""
    own = defaultdict(list)
    for scores in (
        s for one in scored for person in sorted(enrolled) for s in one.rehearsals.get((condition, person), ())
    ):
        for name, (score,) in scores.gallery.items():
            own[name].append(score)
    enough = {name: scores for name, scores in own.items() if len(scores) >= _FEWEST_REHEARSALS and np.std(scores) > 0}
    return {name: Normal(mean=np.mean(scores), spread=np.std(scores)) for name, scores in enough.items()}


def opinions_of(trials: Sequence[Trial], calibration: Calibration) -> list[dict[str, Opinion]]:
    return [
        normalised(trial.scores, {**calibration.members, **trial.members}, trial.scores.faults()) for trial in trials
    ]


def rule_answers(rule: Rule, opinions: Sequence[dict[str, Opinion]], tuning: Tuning) -> Answers:
    """A rule as the papers use it, with no safety rule after it."""
    lineups = [line_up(rule, experts, tuning) for experts in opinions]
    answered = [lineup for lineup in lineups if lineup]
    depth = max((lineup.depth for lineup in answered), default=1)
    best, candidates = np.full((len(lineups), depth), -np.inf), np.full((len(lineups), depth), -1)
    for row, lineup in enumerate(lineups):
        if lineup:  # one cut short by abstentions repeats its last, which changes no verdict
            asked = [lineup.opinions[min(position, lineup.depth - 1)] for position in range(depth)]
            best[row], candidates[row] = [o.best for o in asked], [o.candidate for o in asked]
    return Answers(best, candidates, answered[0].bars if answered else (), tuning.threshold)


def door_answers(trials: Sequence[Trial], policy: Policy) -> Answers:
    """The door's own decision, with the challenge off. Its curve is that of the fused evidence, before the checks."""
    best, candidates = np.full((len(trials), 1), -np.inf), np.full((len(trials), 1), -1)
    granted = np.zeros(len(trials), bool)
    for row, trial in enumerate(trials):
        if trial.matched and trial.quality:
            decision = decide(Findings(trial.matched, (trial.quality,)), policy)
            granted[row] = decision.person is not None
            if decision.score is not None:
                best[row], candidates[row] = decision.score, decision.candidate
    unfit = np.array([trial.quality is None or unusable(trial.quality) is not None for trial in trials])
    return Answers(best, candidates, (), 0.0, granted, unfit)


def equal_sum_answers(trials: Sequence[Trial], policy: Policy) -> Answers:
    """The usual way: the cosines of the two networks' plain mean embeddings, z-normalised and added."""
    best, candidates, bars = np.full((len(trials), 1), -np.inf), np.full((len(trials), 1), -1), np.zeros(len(trials))
    for row, trial in enumerate(trials):
        if scores := [z for z in usual_scores(trial.scores, policy.calibration) if z is not None]:
            total = np.sum(scores, axis=0)
            best[row], candidates[row] = total.max(), total.argmax()
            bars[row] = -math.sqrt(2) * NormalDist().inv_cdf(policy.false_accept_rate / len(trial.gallery))
    return Answers(best, candidates, (), bars)


def usual_scores(scores: Scores, calibration: Calibration) -> list[Array | None]:
    """(N,) for the face and for the voice, in impostors' spreads above their mean; None where a network is silent."""
    found: list[Array | None] = []
    for calibrator in (w for w in (*calibration.face, *calibration.voice) if w.is_network):
        [(name, weight)] = calibrator.weights.items()
        plain, impostors = scores.gallery.get(variant(name, PLAIN)), calibrator.impostors
        found.append(
            None if plain is None else (weight * plain + calibrator.offset - impostors.mean) / impostors.spread
        )
    return found
