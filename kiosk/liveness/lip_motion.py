"""Speech, told apart from a picture with a recording."""

from kiosk.domain.quality import Quality

# Photos that were still, waved, tilted or noisy measured at most 1.2; real speech, at least 1.8.
_ARTICULATES_ABOVE = 1.5


def lips_moved(quality: Quality) -> bool | None:
    """None where there was no face, or no speech, to judge."""
    return quality.lip_motion > _ARTICULATES_ABOVE if quality.face_share else None
