"""The decision: the cascade names a candidate, who must then pass verification and the safety rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kiosk.domain.decision import Decision, Evidence, Outcome, Reason, Vote
from kiosk.domain.rule import Rule
from kiosk.domain.scores import UNKNOWN, Scores
from kiosk.fusion.calibration import Calibration, Normal, Tuning
from kiosk.fusion.evidence import Testimony, threshold
from kiosk.fusion.opinion import Opinion, sigmoid
from kiosk.fusion.rules import Lineup, line_up, verdict

VERIFIER = "time-varying"


@dataclass(frozen=True)
class Policy:
    rule: Rule
    calibration: Calibration
    false_accept_rate: float

    @property
    def experts(self) -> frozenset[str]:
        witnesses = (*self.calibration.face, *self.calibration.voice)
        return self.rule.experts.union([VERIFIER], *(witness.weights for witness in witnesses))


def normalised(scores: Scores, members: Mapping[str, Normal]) -> dict[str, Opinion]:
    """`members` describes each expert's score for the right person."""
    opinions = {}
    for name, raw in scores.gallery.items():
        gallery, cohort = (sigmoid(row, members[name].mean, members[name].spread) for row in (raw, scores.cohort[name]))
        opinions[name] = Opinion(name, gallery, cohort)
    return opinions


def decide(scores: Scores, numbers: Sequence[int], policy: Policy, claim: int | None = None) -> Decision:
    """On identity alone. `numbers` are the gallery's member numbers; a claim is one of them."""
    if not numbers:
        return Decision(Outcome.DENIED, Reason.NOBODY_ENROLLED)
    if not all((row < np.inf).all() for row in (*scores.gallery.values(), *scores.cohort.values())):
        return Decision(Outcome.INCONCLUSIVE, Reason.ERROR)
    calibration, tuning = policy.calibration, policy.calibration.tuning
    face, voice = (Testimony.hear(w, scores, len(numbers)) for w in (calibration.face, calibration.voice))
    evidence = face.strongest + voice.strongest
    running = np.arange(len(numbers)) if claim is None else np.array([numbers.index(claim)])
    person = int(running[evidence[running].argmax()])

    # An expert that does not know the likeliest person could only reject them, so it is not asked.
    opinions = normalised(scores.among(running), calibration.members)
    lineup = line_up(policy.rule, {n: o for n, o in opinions.items() if scores.gallery[n][person] > UNKNOWN}, tuning)
    doubt = Reason.UNVERIFIED if lineup else Reason.NO_EXPERT
    decision = Decision(Outcome.INCONCLUSIVE, doubt, abstentions=scores.abstentions)
    if lineup is not None:
        ruling = verdict(lineup, tuning.threshold)
        decision = replace(
            decision,
            decided_by=ruling.decider.name,
            path=tuple(opinion.name for opinion in ruling.asked),
            lineup=tuple(opinion.name for opinion in lineup.opinions),
            votes=_votes(lineup, opinions, [numbers[index] for index in running], tuning),
        )
        if ruling.accepted:
            person = int(running[ruling.decider.candidate])
    if not scores.gallery:
        return decision

    by_face, by_voice = face.witness(person), voice.witness(person)
    bar = None
    if by_face and by_voice:
        bar = threshold(by_face, by_voice, calibration.correlation, policy.false_accept_rate, len(running))
    decision = replace(
        decision,
        candidate=numbers[person],
        score=float(evidence[person]),
        evidence=Evidence(
            face=float(face.strongest[person]) if by_face else None,
            voice=float(voice.strongest[person]) if by_voice else None,
            face_bar=by_face.bar if by_face else None,
            voice_bar=by_voice.bar if by_voice else None,
            threshold=bar,
        ),
    )
    if lineup is None or bar is None:
        return decision
    if not ruling.accepted or evidence[running].max() < 0:
        return replace(decision, outcome=Outcome.DENIED, reason=Reason.NO_MATCH)
    if not face.supports(person):
        return replace(decision, reason=Reason.FACE_DISAGREES)
    if not voice.supports(person):
        return replace(decision, reason=Reason.VOICE_DISAGREES)
    if evidence[person] < bar or not ((by_voice and by_voice.is_network) or _verified(scores, person, calibration)):
        return decision
    return replace(decision, outcome=Outcome.GRANTED, reason=Reason.MATCH)


def _verified(scores: Scores, person: int, calibration: Calibration) -> bool:
    """Chaudhari et al., 6. The networks, where they know the person, are stronger evidence and take its place."""
    return VERIFIER in scores.gallery and bool(scores.gallery[VERIFIER][person] > calibration.verification_bar)


def _votes(lineup: Lineup, experts: Mapping[str, Opinion], numbers: Sequence[int], tuning: Tuning) -> dict[str, Vote]:
    """Reliabilities add up to 1 over the line-up; experts outside it are shown on the same scale."""
    total, tau = sum(opinion.gamma(tuning.kappa) for opinion in lineup.opinions), tuning.threshold
    return {
        o.name: Vote(numbers[o.candidate], o.best, o.gamma(tuning.kappa) / total, abs(o.best - tau), o.best >= tau)
        for o in (*lineup.opinions, *experts.values())
    }
