"""The check that one face is in view from the first word to the last."""

from kiosk.domain.quality import Quality

# Cosines between two moments of a face track, chosen by inspection of development recordings; no command fits them.
# Two people measured about 0.2. One person measured at least 0.59 when sharp, and at least 0.35 when blurred.
_SAME_ABOVE, _SAME_IF_BLURRED_ABOVE = 0.5, 0.33


def face_changed(quality: Quality, in_sync: bool | None = None) -> bool:
    """Whether the face's embedding changed during the speech, as when a photo is lowered to show the face behind it.

    A blurred face is allowed more change, unless its lips are known to be out of sync. Without the face network this is
    always false.
    """
    if in_sync is False:
        return quality.constancy < _SAME_ABOVE
    blur = min(2 * quality.faults["blur"], 1)
    return quality.constancy < _SAME_ABOVE + blur * (_SAME_IF_BLURRED_ABOVE - _SAME_ABOVE)
