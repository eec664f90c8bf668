"""From one part's raw scores to a candidate and the evidence for them. The checks judge what is found here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from kiosk.decision.evidence import ModalityEvidence, threshold
from kiosk.decision.findings import Part
from kiosk.decision.policy import VERIFIER, Policy
from kiosk.domain.decision import Evidence, Vote
from kiosk.domain.quality import Faults
from kiosk.domain.scores import UNKNOWN, Scores
from kiosk.domain.signals import Array
from kiosk.fusion.opinion import Opinion, sigmoid
from kiosk.fusion.rules import Lineup, line_up, verdict
from kiosk.fusion.tuning import Tuning
from kiosk.liveness.lip_sync import sync_evidence
from kiosk.models.normal import Normal

# An attacker can play a recording of the phrase, but must read the digits in a voice of their own. So the voice's
# threshold is this much higher there, in impostors' standard deviations. Not fitted: chosen by inspection of
# `kiosk evaluate --attacks` on javanese-av and the corpus of digits.
_DIGITS_VOICE_SPREADS = 0.8


@dataclass(frozen=True)
class Cascade:
    """What the site's fusion rule answered. It is empty where all of the rule's experts abstained."""

    accepted: int | None = None  # the position, in the scores, of whoever it accepts
    decided_by: str | None = None
    lineup: tuple[str, ...] = ()
    path: tuple[str, ...] = ()
    votes: Mapping[str, Vote] = field(default_factory=dict)


@dataclass(frozen=True)
class Support:
    """How well the face and the voice bear the candidate out. The numbers are log-likelihood ratios."""

    accepted: bool  # by the cascade
    face_supports: bool  # it passes its threshold, and fits no other member clearly better
    face_is_certain: bool  # it would pass the threshold for both modalities by itself
    voice_supports: bool  # as for the face, with lip sync counted towards its threshold
    voice_by_network: bool
    voice: float
    lip_sync: float  # 0 where it could not be judged
    total: float  # face plus voice
    best_total: float  # of anyone who could have been named
    threshold: float  # for `total`
    verified: bool  # by the time-varying discriminant (Chaudhari et al., section 6)


@dataclass(frozen=True)
class Comparison:
    """It is empty where nobody could be compared."""

    cascade: Cascade = field(default_factory=Cascade)
    candidate: int | None = None  # a member number: whom the cascade accepts, or else the one with most evidence
    score: float | None = None  # the face's evidence plus the voice's
    evidence: Evidence | None = None
    support: Support | None = None  # only where the cascade, the face and the voice all answered


def has_valid_scores(part: Part) -> bool:
    """False if any score is NaN or infinitely high."""
    return all((row < np.inf).all() for row in (*part.scores.gallery.values(), *part.scores.cohort.values()))


def compare(part: Part, policy: Policy, claim: int | None = None) -> Comparison:
    """With a `claim`, that member alone can be the candidate."""
    scores, numbers, calibration = part.scores, part.numbers, policy.calibration
    if not numbers or not scores.gallery or not has_valid_scores(part) or claim not in (None, *numbers):
        return Comparison()
    face = ModalityEvidence.of(calibration.face, scores, len(numbers), calibration.members)
    voice = ModalityEvidence.of(calibration.voice, scores, len(numbers), calibration.members)
    totals = face.strongest + voice.strongest
    if claim is None:
        eligible, gallery_size = np.arange(len(numbers) - scores.rivals), len(numbers) + scores.unlisted
    else:
        eligible, gallery_size = np.array([numbers.index(claim)]), 1
    likeliest = int(eligible[totals[eligible].argmax()])
    cascade = _ask_cascade(part, eligible, likeliest, policy)

    person = likeliest if cascade.accepted is None else cascade.accepted
    by_face, by_voice = face.on(person), voice.on(person)
    sync = sync_evidence(scores, len(numbers), calibration.synchrony)[person]
    face_raised_by = policy.thresholds_raised_by
    voice_raised_by = face_raised_by + _DIGITS_VOICE_SPREADS if part.reading else face_raised_by
    evidence = Evidence(
        face=float(face.strongest[person]) if by_face else None,
        voice=float(voice.strongest[person]) if by_voice else None,
        face_bar=by_face.bar(person, face_raised_by) if by_face else None,
        voice_bar=by_voice.bar(person, voice_raised_by) if by_voice else None,
        threshold=threshold(policy.false_accept_rate, gallery_size) if by_face and by_voice else None,
        lip_sync=float(sync) if sync > UNKNOWN else None,
    )
    face_bar, voice_bar, total_bar = evidence.face_bar, evidence.voice_bar, evidence.threshold
    support = None
    if cascade.lineup and by_voice and face_bar is not None and voice_bar is not None and total_bar is not None:
        lip_sync = evidence.lip_sync or 0.0
        verifier = scores.gallery[VERIFIER][person] if VERIFIER in scores.gallery else UNKNOWN
        support = Support(
            accepted=cascade.accepted is not None,
            face_supports=face.supports(person, face_bar),
            face_is_certain=face.supports(person, max(total_bar, face_bar)),
            voice_supports=voice.supports(person, voice_bar - lip_sync),
            voice_by_network=by_voice.calibrator.is_network,
            voice=float(voice.strongest[person]),
            lip_sync=lip_sync,
            total=float(totals[person]),
            best_total=float(totals[likeliest]),
            threshold=total_bar,
            verified=bool(verifier > calibration.verification_bar),
        )
    return Comparison(cascade, numbers[person], float(totals[person]), evidence, support)


def normalised(scores: Scores, members: Mapping[str, Normal], faults: Faults) -> dict[str, Opinion]:
    """Each expert's scores through its sigmoid (Erzin et al., eq. 5), which `members` centres on genuine scores.

    The centre moves to where genuine scores lie in a signal with these `faults`. Otherwise a spoilt modality would
    score everyone low, which the cascade reads as a reliable reject.
    """
    opinions = {}
    for name in (name for name in scores.gallery if name in members):
        mean, spread = members[name].mean_at(faults), members[name].spread
        gallery, cohort = (sigmoid(rows[name], mean, spread) for rows in (scores.gallery, scores.cohort))
        opinions[name] = Opinion(name, gallery, cohort)
    return opinions


def _ask_cascade(part: Part, eligible: Array, likeliest: int, policy: Policy) -> Cascade:
    """Among the `eligible` positions of the scores, of which `likeliest` has the most evidence."""
    scores, tuning = part.scores, policy.calibration.tuning
    opinions = normalised(scores.among(eligible), policy.calibration.members, scores.faults(likeliest))
    # An expert that has no template of the likeliest person could only reject them, so it is not asked.
    asked = {name: opinion for name, opinion in opinions.items() if scores.gallery[name][likeliest] > UNKNOWN}
    lineup = line_up(policy.rule, asked, tuning)
    if lineup is None:
        return Cascade()
    ruling = verdict(lineup, tuning.threshold)
    return Cascade(
        accepted=int(eligible[ruling.decider.candidate]) if ruling.accepted else None,
        decided_by=ruling.decider.name,
        lineup=tuple(opinion.name for opinion in lineup.opinions),
        path=tuple(opinion.name for opinion in ruling.asked),
        votes=_votes(lineup, opinions, [part.numbers[index] for index in eligible], tuning),
    )


def _votes(lineup: Lineup, experts: Mapping[str, Opinion], numbers: Sequence[int], tuning: Tuning) -> dict[str, Vote]:
    """Reliabilities add up to 1 over the line-up; experts outside it are shown on the same scale."""
    total, tau = sum(opinion.gamma(tuning.kappa) for opinion in lineup.opinions), tuning.threshold
    return {
        o.name: Vote(numbers[o.candidate], o.best, o.gamma(tuning.kappa) / total, abs(o.best - tau), o.best >= tau)
        for o in (*lineup.opinions, *experts.values())
    }
