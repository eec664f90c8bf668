"""Whether a take is good enough, whoever is in it."""

from kiosk.domain.decision import Reason
from kiosk.domain.quality import Quality
from kiosk.domain.signals import VIDEO_FPS
from kiosk.features.cepstra import level_dbfs
from kiosk.features.endpointing import moving
from kiosk.features.sample import Sample
from kiosk.liveness.lip_motion import lips_moved

DARK_BELOW = 40
FAR_BELOW_PX = 28
_UNUSABLE_BELOW_PX = 18
_SHORTEST_SPEECH_S = 0.4
_LEAST_FACE_SHARE = 0.5
_QUIET_BELOW_DBFS = -50
_NOISY_BELOW_DB = 5
_DISTORTED_ABOVE = 0.1
_COVERED_ABOVE = 0.4
_MUTED_BELOW_DBFS = -95


def unusable(quality: Quality) -> Reason | None:
    """A fault with which the door never opens."""
    if not quality.eye_distance_px:
        return Reason.TOO_DARK if 0 < quality.scene_brightness < DARK_BELOW else Reason.NO_FACE
    if not quality.speech_s:
        return Reason.NO_SPEECH
    if quality.eye_distance_px < _UNUSABLE_BELOW_PX:
        return Reason.TOO_FAR
    dark = quality.brightness < DARK_BELOW
    if quality.face_share < _LEAST_FACE_SHARE:
        return Reason.TOO_DARK if dark else Reason.FACE_LOST
    if not lips_moved(quality):
        return Reason.TOO_DARK if dark else covered(quality) or Reason.STILL_LIPS
    return Reason.TOO_SHORT if quality.speech_s < _SHORTEST_SPEECH_S else None


def poor(quality: Quality) -> Reason | None:
    """A fault that enrolment refuses, and that at the door turns a refusal into advice."""
    faults = {Reason.TOO_DARK: quality.brightness < DARK_BELOW, Reason.TOO_FAR: quality.eye_distance_px < FAR_BELOW_PX}
    return unusable(quality) or _first(faults) or poor_sound(quality)


def poor_sound(quality: Quality) -> Reason | None:
    return _first(
        {
            Reason.NO_SPEECH: not quality.speech_s,
            Reason.TOO_QUIET: quality.speech_dbfs < _QUIET_BELOW_DBFS,
            Reason.TOO_LOUD: quality.clipping > _DISTORTED_ABOVE,
            Reason.TOO_NOISY: quality.snr_db < _NOISY_BELOW_DB,
        }
    )


def covered(quality: Quality) -> Reason | None:
    """A beard can measure like a mask, so this only explains a refusal, and never makes one."""
    return Reason.COVERED if quality.covering > _COVERED_ABOVE else None


def is_muted(sample: Sample) -> bool:
    """Lips that spoke, and not even a room's sound. Many microphones send nothing at all while nobody speaks."""
    silent = len(sample.mel) > 0 and bool(level_dbfs(sample.mel).max() < _MUTED_BELOW_DBFS)
    return silent and int(moving(sample.speech().views).sum()) >= _SHORTEST_SPEECH_S * VIDEO_FPS


def _first(faults: dict[Reason, bool]) -> Reason | None:
    return next((fault for fault, found in faults.items() if found), None)
