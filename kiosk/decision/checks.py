"""The checks that an attempt must pass, in order. The dashboard and docs/decision.md show this same list."""

from collections.abc import Callable
from dataclasses import dataclass

from kiosk.decision.comparison import Comparison, Support, has_valid_scores
from kiosk.decision.findings import Findings
from kiosk.decision.screening import enough_speech, face_in_view
from kiosk.domain.decision import Reason, lips_in_sync
from kiosk.domain.quality import Quality
from kiosk.liveness.continuity import face_changed
from kiosk.liveness.lip_motion import lips_moved

# A cold takes a voice as far from its template as many a stranger's, but leaves it in time with the lips, so lip sync
# counts threefold against a contradiction. Not fitted: chosen by inspection of the dubs and colds that
# `kiosk evaluate --attacks` makes from javanese-av.
_LIP_SYNC_WEIGHT = 3
# In impostors' standard deviations. A recorded phrase matches the template well and the attacker's digits badly, so the
# better the phrase matches, the more the digits must resemble it. Chosen on timit-swapped and librispeech-days, as the
# least that lets under 1 in 360 such attacks in.
_ONE_VOICE_ABOVE, _PHRASE_COUNTS_AGAINST = 3.2, 0.5
# Digits that score this high need no resemblance: by the normal tail, 3 in 100,000 other voices get there.
_DIGITS_BEYOND_DOUBT_Z = 4.0
# Two pieces of speech in one attempt. Not fitted: one person's are far more alike, and two people's seldom this much.
_SAME_VOICE_ABOVE_Z, _SAME_FACE_ABOVE_COSINE = 1.0, 0.7


@dataclass(frozen=True)
class Case:
    """What the checks look at: the findings, and each part's candidate and evidence under the site's policy."""

    findings: Findings
    main: Comparison  # of the part that names the candidate
    digits: Comparison | None = None  # where they followed a phrase that names the candidate
    phrase: Comparison | None = None  # where it came before digits that do


@dataclass(frozen=True)
class Check:
    name: str  # the log stores results under it
    reason: Reason  # of the refusal, if this is the first check to fail
    sentence: str  # what must be true
    passes: Callable[[Case], bool | None]  # None: it does not apply, or an earlier check has left it nothing to judge
    more_may_mend: bool = False  # more speech may yet pass it


def _valid_scores(case: Case) -> bool:
    findings = case.findings
    digits = findings.challenged.digits if findings.challenged else None
    return not findings.scoring_failed and all(has_valid_scores(part) for part in (findings.main, digits) if part)


def _claim_enrolled(case: Case) -> bool | None:
    return None if case.findings.claim is None else case.findings.claim in case.findings.main.numbers


def _one_face(case: Case) -> bool:
    in_sync = lips_in_sync(case.main.evidence, *(part.evidence for part in (case.digits, case.phrase) if part))
    return not any(face_changed(quality, in_sync) for quality in case.findings.qualities)


def _no_contradiction(support: Support) -> bool:
    far_off = support.voice + _LIP_SYNC_WEIGHT * support.lip_sync < support.voice_far_off
    return _voice_fits_face(support) or not (support.voice_by_network and far_off)


def _voice_fits_face(support: Support) -> bool:
    return support.voice_supports or not support.face_is_certain


def _accepted(support: Support) -> bool:
    """The door's own cascade has weighed the total already."""
    return support.not_rejected and (support.confident is not None or support.best_total >= 0)


def _verified(support: Support) -> bool | None:
    """The voice network is stronger evidence, and takes this check's place for whoever enrolled with it."""
    return None if support.voice_by_network else support.verified


# Each is a name, a reason, a sentence and a test. Each part that is judged by itself must pass them all.
_ON_THE_SPEAKER: tuple[tuple[str, Reason, str, Callable[[Support], bool | None]], ...] = (
    (
        "No contradiction",
        Reason.CONTRADICTION,
        "A face that is certainly a member's does not come with a voice that is clearly another's.",
        _no_contradiction,
    ),
    (
        "Voice fits face",
        Reason.VOICE_DISAGREES,
        "Where the face alone is certain, the voice supports the same member.",
        _voice_fits_face,
    ),
    (
        "Cascade",
        Reason.NO_MATCH,
        "The cascade does not reject, and the evidence favours some member over a stranger.",
        _accepted,
    ),
    (
        "Face",
        Reason.FACE_DISAGREES,
        "The face passes its own threshold, and fits no other member clearly better.",
        lambda support: support.face_supports,
    ),
    (
        "Voice",
        Reason.VOICE_DISAGREES,
        "The voice, with lip sync, passes its own threshold, and fits no other member clearly better.",
        lambda support: support.voice_supports,
    ),
    (
        "Together",
        Reason.UNVERIFIED,
        "The evidence of face and voice together passes the threshold of the security level.",
        lambda support: support.total >= support.threshold,
    ),
    (
        "Confident",
        Reason.UNVERIFIED,
        "With the networks, the cascade accepts the candidate with confidence.",
        lambda support: support.confident,
    ),
    (
        "Verification",
        Reason.UNVERIFIED,
        "Without the voice network, the time-varying model of voice and lips verifies the candidate.",
        _verified,
    ),
)

_IN_DOUBT = ("Voice fits face", "Face", "Voice", "Together", "Confident")


def _of_main_part(test: Callable[[Support], bool | None]) -> Callable[[Case], bool | None]:
    return lambda case: test(case.main.support) if case.main.support else None


def _no_contradiction_in_digits(case: Case) -> bool | None:
    return _no_contradiction(case.digits.support) if case.digits and case.digits.support else None


def _speaker_of_digits(case: Case) -> bool | None:
    if case.digits is None:
        return None
    support = case.digits.support
    return support is not None and False not in [test(support) for *_, test in _ON_THE_SPEAKER]


def _phrase_not_rejected(case: Case) -> bool | None:
    if case.phrase is None:
        return None
    return case.phrase.support is not None and case.phrase.support.not_rejected


def _one_voice(case: Case) -> bool | None:
    challenged = case.findings.challenged
    phrase, digits = (case.phrase, case.main) if case.phrase else (case.main, case.digits)
    if not (challenged and challenged.phrase_likeness is not None and digits and digits.voice_scale):
        return None
    if phrase.voice_scale is None:
        return False
    if digits.voice_scale.candidate_z >= _DIGITS_BEYOND_DOUBT_Z:
        return True
    likeness_z = digits.voice_scale.z(challenged.phrase_likeness)
    against = _PHRASE_COUNTS_AGAINST * max(phrase.voice_scale.candidate_z, 0)
    together = digits.voice_scale.candidate_z + likeness_z - against
    return likeness_z >= _SAME_VOICE_ABOVE_Z and together >= _ONE_VOICE_ABOVE


def _one_person(case: Case) -> bool | None:
    earlier, scale = case.findings.earlier, case.main.voice_scale
    if earlier is None:
        return None
    same_voice = scale is not None and scale.z(earlier.voice_likeness) >= _SAME_VOICE_ABOVE_Z
    return same_voice and earlier.face_likeness >= _SAME_FACE_ABOVE_COSINE and earlier.candidate == case.main.candidate


def _right_digits(case: Case) -> bool | None:
    challenged = case.findings.challenged
    return challenged.right if challenged and challenged.has_digits else None


def _same_reader(case: Case) -> bool | None:
    challenged = case.findings.challenged
    return challenged.reader == case.main.candidate if challenged else None


def _digits_enrolled(case: Case) -> bool | None:
    challenged = case.findings.challenged
    return challenged.has_digits if challenged else None


def _in_time(case: Case) -> bool:
    return not case.findings.late or case.main.candidate in case.findings.given_more_time


def _in_every_part(test: Callable[[Quality], bool | None]) -> Callable[[Case], bool]:
    return lambda case: bool(case.findings.qualities) and all(map(test, case.findings.qualities))


CHECKS = (
    # Who it is.
    Check("Valid scores", Reason.ERROR, "Every score is a number.", _valid_scores),
    Check("Claim enrolled", Reason.NO_MATCH, "The member who is claimed has enrolled biometrics.", _claim_enrolled),
    Check(
        "Anyone enrolled",
        Reason.NOBODY_ENROLLED,
        "There is someone to compare with.",
        lambda case: bool(case.findings.main.numbers),
    ),
    Check("One face", Reason.FACE_CHANGED, "The face stays the same from the first word to the last.", _one_face),
    Check(
        "An expert answers",
        Reason.NO_EXPERT,
        "At least one expert of the fusion rule can score the sample.",
        lambda case: bool(case.main.cascade.lineup),
    ),
    Check(
        "Both modalities",
        Reason.UNVERIFIED,
        "The face and the voice can each be compared with the candidate's.",
        lambda case: case.main.support is not None,
    ),
    *(
        Check(name, reason, sentence, _of_main_part(test), name in _IN_DOUBT)
        for name, reason, sentence, test in _ON_THE_SPEAKER
    ),
    # The challenge, where digits were asked for.
    Check(
        "No contradiction in digits",
        Reason.CONTRADICTION,
        "Without the networks, digits that follow a phrase do not pair a member's face with another's voice.",
        _no_contradiction_in_digits,
    ),
    Check(
        "Speaker of digits",
        Reason.OTHER_READER,
        "Without the networks, digits that follow a phrase pass the checks on face and voice by themselves.",
        _speaker_of_digits,
    ),
    Check(
        "Speaker of phrase",
        Reason.OTHER_READER,
        "With the networks, the cascade does not reject a phrase that came before the digits.",
        _phrase_not_rejected,
    ),
    Check(
        "One voice",
        Reason.OTHER_READER,
        "With the networks, digits that follow a phrase are in the same voice as it, or beyond doubt by themselves.",
        _one_voice,
        more_may_mend=True,
    ),
    Check(
        "One person",
        Reason.OTHER_READER,
        "A second prompt has the face, the voice and the candidate of the first.",
        _one_person,
    ),
    Check("Right digits", Reason.WRONG_DIGITS, "The digits that were said are the ones shown.", _right_digits),
    Check("Same reader", Reason.UNVERIFIED, "The digits were heard with the candidate's own models.", _same_reader),
    Check("Digits enrolled", Reason.NO_DIGITS, "The candidate has enrolled digits.", _digits_enrolled),
    # The conditions under which a match counts.
    Check(
        "Networks loaded",
        Reason.NETWORKS_MISSING,
        "The networks that the candidate enrolled with, if any, are the ones in use.",
        lambda case: case.main.candidate not in case.findings.lacking_networks,
    ),
    Check("Microphone", Reason.MUTED, "The microphone is not muted.", lambda case: not case.findings.muted),
    Check("In time", Reason.TIMEOUT, "The answer ends in time, or the candidate was given more time.", _in_time),
    Check(
        "Face in view",
        Reason.FACE_LOST,
        "In each part, the face is large enough, and in view for at least half of the speech.",
        _in_every_part(face_in_view),
    ),
    Check("Enough speech", Reason.TOO_SHORT, "Each part holds enough speech.", _in_every_part(enough_speech)),
    Check(
        "Lip motion", Reason.STILL_LIPS, "In each part, the lips move during the speech.", _in_every_part(lips_moved)
    ),
    Check(
        "Not paused",
        Reason.MEMBER_PAUSED,
        "The candidate's biometrics are not paused after failed attempts.",
        lambda case: not case.findings.paused,
    ),
)
