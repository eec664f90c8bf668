"""One face from the first word to the last."""

from kiosk.domain.quality import Quality

# Two people's faces measure about 0.2. One person's measured at least 0.59 when sharp, and 0.35 when blurred.
_SAME_ABOVE, _SAME_IF_BLURRED_ABOVE = 0.5, 0.33


def face_changed(quality: Quality, in_sync: bool | None = None) -> bool:
    """As when a member's photo gives way to the face that holds it. Only the networks can tell.

    Blur is no excuse where the lips do not go with the sound.
    """
    blur = 0 if in_sync is False else min(2 * quality.faults["blur"], 1)
    return quality.constancy < _SAME_ABOVE + blur * (_SAME_IF_BLURRED_ABOVE - _SAME_ABOVE)
