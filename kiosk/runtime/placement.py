"""How someone stands before the camera."""

from kiosk.decision.screening import DARK_BELOW, FAR_BELOW_PX
from kiosk.domain.quality import Placement
from kiosk.domain.signals import Frame
from kiosk.features.vision import Sight

_CLOSE_ABOVE = 0.33  # the distance between the eyes, as a share of the picture's shorter side
_ASIDE_ABOVE = 0.28  # of the picture's width


def placement(frame: Frame, sight: Sight) -> Placement:
    """How the nearest face is placed. Of several faults, the one that harms recognition most."""
    face = max(sight.faces, key=lambda face: face.eye_distance_px, default=None)
    if face is None:
        return Placement.NOBODY
    faults = {
        Placement.DARK: face.brightness < DARK_BELOW,
        Placement.FAR: face.eye_distance_px < FAR_BELOW_PX,
        Placement.CLOSE: face.eye_distance_px > _CLOSE_ABOVE * min(frame.image.shape[:2]),
        Placement.ASIDE: face.off_centre > _ASIDE_ABOVE,
    }
    return next((fault for fault, found in faults.items() if found), Placement.GOOD)
