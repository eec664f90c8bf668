"""The decision: the cascade names a candidate, who must then pass verification and the safety rules."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kiosk.decision.calibration import Calibration, Normal, Tuning
from kiosk.decision.evidence import ModalityEvidence, threshold
from kiosk.domain.decision import Decision, Evidence, Outcome, Reason, Vote
from kiosk.domain.quality import Faults
from kiosk.domain.scores import LIP_SYNC, UNKNOWN, Scores
from kiosk.domain.settings import DEFAULT_FALSE_ACCEPT_RATE
from kiosk.domain.signals import Array
from kiosk.fusion.opinion import Opinion, sigmoid
from kiosk.fusion.rule_parser import Rule, parse_rule
from kiosk.fusion.rules import Lineup, line_up, verdict

VERIFIER = "time-varying"
_STRICT_VOICE_SPREADS = 0.8
_SPREADS_A_DECADE = 0.25  # what each bar rises by for a level that is ten times stricter
# A cold takes a voice as far from its template as many a stranger's, but leaves it in time with the lips.
_CONTRADICTS_BELOW, _LIPS_OUTWEIGH = -18.0, 3


@dataclass(frozen=True)
class Policy:
    rule: Rule
    calibration: Calibration
    false_accept_rate: float
    strict_voice: bool = False  # for the digits, where an attacker has no recording and must use a voice of their own

    @property
    def experts(self) -> frozenset[str]:
        """With the default rule's: it judges the digits, and trying another rule then needs no new templates."""
        calibrators, usual = (*self.calibration.face, *self.calibration.voice), parse_rule("kiosk").experts
        return self.rule.experts.union(usual, [VERIFIER, LIP_SYNC], *(calibrator.weights for calibrator in calibrators))

    @property
    def bars_raised_by(self) -> float:
        """In impostors' spreads. A lax level lowers the threshold alone: each modality must still do its part."""
        return _SPREADS_A_DECADE * max(math.log10(DEFAULT_FALSE_ACCEPT_RATE / self.false_accept_rate), 0)


def normalised(scores: Scores, members: Mapping[str, Normal], faults: Faults) -> dict[str, Opinion]:
    """`members` describes each expert's score for the right person.

    It is taken in a signal with these faults. Otherwise a spoilt modality would score everyone low, which the cascade
    reads as a reliable reject.
    """
    opinions = {}
    for name in (name for name in scores.gallery if name in members):
        mean, spread = members[name].mean_at(faults), members[name].spread
        gallery, cohort = (sigmoid(rows[name], mean, spread) for rows in (scores.gallery, scores.cohort))
        opinions[name] = Opinion(name, gallery, cohort)
    return opinions


def decide(
    scores: Scores,
    numbers: Sequence[int],
    policy: Policy,
    claim: int | None = None,
    sync: Array | None = None,
) -> Decision:
    """On identity alone. `numbers` are the gallery's member numbers, and a claim is one of them.

    `sync` is, for each of them, the evidence that the sound belongs to the lips.
    """
    if not numbers:
        return Decision(Outcome.DENIED, Reason.NOBODY_ENROLLED)
    if not all((row < np.inf).all() for row in (*scores.gallery.values(), *scores.cohort.values())):
        return Decision(Outcome.INCONCLUSIVE, Reason.ERROR)
    calibration = policy.calibration
    face, voice = (
        ModalityEvidence.of(calibrators, scores, len(numbers), calibration.members)
        for calibrators in (calibration.face, calibration.voice)
    )
    summed = face.strongest + voice.strongest
    running = np.arange(len(numbers) - scores.rivals) if claim is None else np.array([numbers.index(claim)])
    compared = len(numbers) + scores.unlisted if claim is None else 1
    likeliest = int(running[summed[running].argmax()])
    decision, named = _ask_cascade(scores, numbers, running, likeliest, policy)
    if not scores.gallery:
        return decision

    person = likeliest if named is None else named
    by_face, by_voice = face.on(person), voice.on(person)
    raised_by = policy.bars_raised_by
    evidence = Evidence(
        face=float(face.strongest[person]) if by_face else None,
        voice=float(voice.strongest[person]) if by_voice else None,
        face_bar=by_face.bar(person, raised_by) if by_face else None,
        voice_bar=by_voice.bar(person, raised_by + policy.strict_voice * _STRICT_VOICE_SPREADS) if by_voice else None,
        threshold=threshold(policy.false_accept_rate, compared) if by_face and by_voice else None,
        lip_sync=float(sync[person]) if sync is not None and sync[person] > UNKNOWN else None,
    )
    decision = replace(decision, candidate=numbers[person], score=float(summed[person]), evidence=evidence)
    if not decision.lineup or evidence.face_bar is None or evidence.voice_bar is None or evidence.threshold is None:
        return decision
    lips, by_network = evidence.lip_sync or 0.0, by_voice is not None and by_voice.calibrator.is_network
    voiced = voice.supports(person, evidence.voice_bar - lips)
    if not voiced and face.supports(person, max(evidence.threshold, evidence.face_bar)):
        if by_network and voice.strongest[person] + _LIPS_OUTWEIGH * lips < _CONTRADICTS_BELOW:
            return replace(decision, outcome=Outcome.DENIED, reason=Reason.CONTRADICTION)
        return replace(decision, reason=Reason.VOICE_DISAGREES)
    if named is None or summed[running].max() < 0:
        return replace(decision, outcome=Outcome.DENIED, reason=Reason.NO_MATCH)
    if not face.supports(person, evidence.face_bar):
        return replace(decision, reason=Reason.FACE_DISAGREES)
    if not voiced:
        return replace(decision, reason=Reason.VOICE_DISAGREES)
    if summed[person] < evidence.threshold or not (by_network or _verified(scores, person, calibration)):
        return decision
    return replace(decision, outcome=Outcome.GRANTED, reason=Reason.MATCH)


def _ask_cascade(
    scores: Scores, numbers: Sequence[int], running: Array, likeliest: int, policy: Policy
) -> tuple[Decision, int | None]:
    """An inconclusive decision that holds the rule's answer, and the position of whoever it accepts."""
    tuning = policy.calibration.tuning
    opinions = normalised(scores.among(running), policy.calibration.members, scores.faults(likeliest))
    # An expert that does not know the likeliest person could only reject them, so it is not asked.
    asked = {name: opinion for name, opinion in opinions.items() if scores.gallery[name][likeliest] > UNKNOWN}
    lineup = line_up(policy.rule, asked, tuning)
    if lineup is None:
        return Decision(Outcome.INCONCLUSIVE, Reason.NO_EXPERT, abstentions=scores.abstentions), None
    ruling = verdict(lineup, tuning.threshold)
    decision = Decision(
        Outcome.INCONCLUSIVE,
        Reason.UNVERIFIED,
        decided_by=ruling.decider.name,
        path=tuple(opinion.name for opinion in ruling.asked),
        lineup=tuple(opinion.name for opinion in lineup.opinions),
        votes=_votes(lineup, opinions, [numbers[index] for index in running], tuning),
        abstentions=scores.abstentions,
    )
    return decision, int(running[ruling.decider.candidate]) if ruling.accepted else None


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
