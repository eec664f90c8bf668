"""The check that the lips move, which tells a speaking face from a photo shown with a recording."""

from kiosk.domain.quality import Quality

# Chosen by inspection of development recordings; no command fits it. Photos that were still, waved, tilted, blurred
# or noisy measured at most 1.4.
_ARTICULATES_ABOVE = 1.5


def lips_moved(quality: Quality) -> bool | None:
    """Whether the mouth changed clearly more than the nose during speech; None without a face or without speech."""
    return quality.lip_motion > _ARTICULATES_ABOVE if quality.face_share else None
