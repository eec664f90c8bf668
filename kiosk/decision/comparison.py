"""From one part's raw scores to a candidate and the evidence for them. The checks judge what is found here."""

from dataclasses import dataclass, field

import numpy as np

from kiosk.decision.cascade import Anchored, Cascade, ask_door_cascade, ask_rule
from kiosk.decision.evidence import LikelihoodRatios, ModalityEvidence, threshold
from kiosk.decision.findings import Part
from kiosk.decision.policy import VERIFIER, Policy
from kiosk.domain.decision import Evidence
from kiosk.domain.scores import UNKNOWN
from kiosk.domain.signals import Array
from kiosk.liveness.lip_sync import sync_evidence

# An attacker can play a recording of the phrase, but must read the digits in a voice of their own. So the threshold of
# a voice that was calibrated within one sitting is this much higher there, in impostors' standard deviations. Not
# fitted: chosen by inspection of `kiosk evaluate --attacks` on javanese-av and the corpus of digits.
_DIGITS_VOICE_SPREADS = 0.8
# The evidence under which such a voice is clearly another's. It only chooses between two refusals; not fitted either.
_FAR_OFF_IN_ONE_SITTING = -18.0


@dataclass(frozen=True)
class Support:
    """How well the face and the voice bear the candidate out. The evidence is in log-likelihood ratios."""

    not_rejected: bool  # by the cascade
    confident: bool | None  # whether the door's own cascade accepts with confidence; None under another rule
    face_supports: bool  # it passes its threshold, and fits no other member clearly better
    face_is_certain: bool  # it would pass the threshold for both modalities by itself
    voice_supports: bool  # as for the face, with lip sync counted towards its threshold
    voice_by_network: bool
    voice: float
    voice_far_off: float  # the evidence under which the voice is clearly another's
    lip_sync: float  # 0 where it could not be judged
    total: float  # face plus voice
    best_total: float  # of anyone who could have been named
    threshold: float  # for `total`
    verified: bool  # by the time-varying discriminant (Chaudhari et al., section 6)


@dataclass(frozen=True)
class VoiceScale:
    """The voice network's cosines in this probe, as standard deviations above what other people's voices score."""

    candidate_z: float
    impostors_mean: float
    impostors_spread: float

    def z(self, cosine: float) -> float:
        return (cosine - self.impostors_mean) / self.impostors_spread


@dataclass(frozen=True)
class Comparison:
    """It is empty where nobody could be compared."""

    cascade: Cascade = field(default_factory=Cascade)
    candidate: int | None = None  # a member number: whom the cascade accepts, or else the one with most evidence
    score: float | None = None  # the face's evidence plus the voice's
    evidence: Evidence | None = None
    support: Support | None = None  # only where the cascade, the face and the voice all answered
    voice_scale: VoiceScale | None = None  # only where the voice is calibrated across sittings

    @property
    def by_door_cascade(self) -> bool:
        return self.support is not None and self.support.confident is not None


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
    lips = sync_evidence(scores, len(numbers), calibration.synchrony)

    by_face, by_voice = face.on(likeliest), voice.on(likeliest)
    across_sittings = by_face and by_voice and by_face.is_across_sittings and by_voice.is_across_sittings
    rate = policy.rate_for_each_prompt if across_sittings else policy.false_accept_rate
    total_bar = threshold(rate, gallery_size)
    by_door_cascade = bool(across_sittings and policy.has_default_rule)
    if by_face and by_voice and by_door_cascade:
        face_bars, voice_bars = _thresholds(by_face, by_voice, part, policy)
        anchored = (
            Anchored(by_face.evidence, by_face.floor, face_bars),
            Anchored(by_voice.evidence + _counted(lips, by_voice), by_voice.floor, voice_bars),
            Anchored(by_face.evidence + by_voice.evidence, 0, total_bar),
        )
        cascade = ask_door_cascade(part, eligible, likeliest, policy, *anchored)
    else:
        cascade = ask_rule(part, eligible, likeliest, policy)

    person = likeliest if cascade.accepted is None else cascade.accepted
    by_face, by_voice = face.on(person), voice.on(person)
    if by_face is None or by_voice is None:
        evidence = Evidence(
            face=float(face.strongest[person]) if by_face else None,
            voice=float(voice.strongest[person]) if by_voice else None,
            face_bar=float(by_face.thresholds(policy.thresholds_raised_by)[person]) if by_face else None,
            voice_bar=float(by_voice.thresholds(policy.thresholds_raised_by)[person]) if by_voice else None,
            threshold=None,
        )
        return Comparison(cascade, numbers[person], float(totals[person]), evidence)

    face_bar, voice_bar = (float(bars[person]) for bars in _thresholds(by_face, by_voice, part, policy))
    lip_sync = float(_counted(lips, by_voice)[person])
    evidence = Evidence(
        float(face.strongest[person]),
        float(voice.strongest[person]),
        face_bar,
        voice_bar,
        total_bar,
        lip_sync if lips[person] > UNKNOWN else None,
    )
    verifier = scores.gallery[VERIFIER][person] if VERIFIER in scores.gallery else UNKNOWN
    support = Support(
        not_rejected=cascade.accepted is not None or cascade.is_unsure,
        confident=cascade.accepted is not None if by_door_cascade else None,
        face_supports=face.supports(person, face_bar),
        face_is_certain=face.supports(person, max(total_bar, face_bar)),
        voice_supports=voice.supports(person, voice_bar - lip_sync),
        voice_by_network=by_voice.calibrator.is_network,
        voice=float(voice.strongest[person]),
        voice_far_off=float(by_voice.floor[person]) if by_voice.is_across_sittings else _FAR_OFF_IN_ONE_SITTING,
        lip_sync=lip_sync,
        total=float(totals[person]),
        best_total=float(totals[likeliest]),
        threshold=total_bar,
        verified=bool(verifier > calibration.verification_bar),
    )
    scale = VoiceScale(float(by_voice.z[person]), float(by_voice.level[person]), by_voice.calibrator.impostors.spread)
    return Comparison(
        cascade,
        numbers[person],
        float(totals[person]),
        evidence,
        support if cascade.lineup else None,
        scale if by_voice.is_across_sittings else None,
    )


def _thresholds(face: LikelihoodRatios, voice: LikelihoodRatios, part: Part, policy: Policy) -> tuple[Array, Array]:
    """(N,) each modality's own."""
    raised_by = policy.thresholds_raised_by
    is_stricter = part.reading and not voice.is_across_sittings
    return face.thresholds(raised_by), voice.thresholds(raised_by + _DIGITS_VOICE_SPREADS if is_stricter else raised_by)


def _counted(lip_sync: Array, voice: LikelihoodRatios) -> Array:
    """(N,) what lip sync adds to the voice's evidence towards its threshold; 0 where it could not be judged."""
    sittings = voice.calibrator.across_sittings
    return np.asarray(np.where(lip_sync > UNKNOWN, lip_sync, 0) * (sittings.lip_sync_share if sittings else 1))
