"""Whether a sample's signal is good enough, whoever is in it, and what the person can do about it."""

from kiosk.decision.findings import Findings
from kiosk.domain.decision import Reason
from kiosk.domain.quality import Quality
from kiosk.liveness.lip_motion import lips_moved

# Under these three the door never opens. They are design limits, which no corpus was used to fit.
_UNUSABLE_BELOW_PX = 18  # between the eyes; also where `Quality.faults` takes smallness to be at its worst
SHORTEST_SPEECH_S = 0.4  # about one word
_LEAST_FACE_SHARE = 0.5

# These refuse an enrolment, and at the door only choose the advice. They are not fitted either.
DARK_BELOW = 40  # of 255
FAR_BELOW_PX = 28
_QUIET_BELOW_DBFS = -50
_NOISY_BELOW_DB = 5
_DISTORTED_ABOVE = 0.1
_COVERED_ABOVE = 0.4


def face_in_view(quality: Quality) -> bool:
    return quality.eye_distance_px >= _UNUSABLE_BELOW_PX and quality.face_share >= _LEAST_FACE_SHARE


def enough_speech(quality: Quality) -> bool:
    return quality.speech_s >= SHORTEST_SPEECH_S


def signal_advice(findings: Findings) -> Reason | None:
    """The fault that the person should mend first. It never depends on a score, or on who is enrolled."""
    if findings.muted:
        return Reason.MUTED
    if findings.late:
        return Reason.TIMEOUT
    for find_fault in (unusable, poor, covered):
        for quality in findings.qualities:
            if fault := find_fault(quality):
                return fault
    return None


def unusable(quality: Quality) -> Reason | None:
    """The likeliest cause, if the signal fails a check of the face's presence, of the speech or of lip motion."""
    if not quality.eye_distance_px:
        return Reason.TOO_DARK if 0 < quality.scene_brightness < DARK_BELOW else Reason.NO_FACE
    if not quality.speech_s:
        return Reason.NO_SPEECH
    if quality.eye_distance_px < _UNUSABLE_BELOW_PX:
        return Reason.TOO_FAR
    dark = quality.brightness < DARK_BELOW
    if not face_in_view(quality):
        return Reason.TOO_DARK if dark else Reason.FACE_LOST
    if not lips_moved(quality):
        return Reason.TOO_DARK if dark else covered(quality) or Reason.STILL_LIPS
    return None if enough_speech(quality) else Reason.TOO_SHORT


def poor(quality: Quality) -> Reason | None:
    """A fault that enrolment refuses, and that at the door turns a refusal into advice."""
    if fault := unusable(quality):
        return fault
    if quality.brightness < DARK_BELOW:
        return Reason.TOO_DARK
    if quality.eye_distance_px < FAR_BELOW_PX:
        return Reason.TOO_FAR
    return poor_sound(quality)


def poor_sound(quality: Quality) -> Reason | None:
    if not quality.speech_s:
        return Reason.NO_SPEECH
    if quality.speech_dbfs < _QUIET_BELOW_DBFS:
        return Reason.TOO_QUIET
    if quality.clipping > _DISTORTED_ABOVE:
        return Reason.TOO_LOUD
    return Reason.TOO_NOISY if quality.snr_db < _NOISY_BELOW_DB else None


def covered(quality: Quality) -> Reason | None:
    """A beard can measure like a mask, so this only explains a refusal, and never makes one."""
    return Reason.COVERED if quality.covering > _COVERED_ABOVE else None
