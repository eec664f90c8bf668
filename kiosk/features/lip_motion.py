"""How much the lips moved during speech, as one number that a photo stays under."""

from collections.abc import Sequence

import numpy as np

from kiosk.domain.signals import Array
from kiosk.features.endpointing import articulation
from kiosk.features.lip_change import is_confined_to_lips, is_steady, lip_change, weighted_quantile
from kiosk.features.vision import FaceView
from kiosk.features.weights import face_weights_at

# These are set by hand, and no command fits them.
_SHARE = 0.7  # the quantile of the spoken frames that stands for them all
_PLAINLY_MOVING = 1.75  # this passes the check by itself, so the costlier measure is not taken
_RESTLESS_NOSE_CHANGE = 4
# In an unsteady picture, a photo's mouth may change by so many times its nose's change, and by so much more.
_UNSTEADY_TIMES, _UNSTEADY_CHANGE = 1.25, 1.25


def lip_motion(views: Sequence[FaceView], spoken: Array) -> float:
    """Change at the mouth over change at the nose, in the views that (V,) `spoken` marks.

    It is the larger of two measures. `lip_change` holds in blur, noise and changing light, but can miss lips that are
    slight or quick, and short speech. The change from frame to frame shows those, but blur and light can imitate it.
    So it counts for less in an unsteady picture, and for nothing where the cheeks change too.
    """
    if spoken.sum() < 2:
        return 0.0
    patches, weights = np.array([view.lower_face for view in views]), _weights(views)
    quick = _frame_to_frame(views, patches, spoken, weights)
    return quick if quick >= _PLAINLY_MOVING else max(quick, lip_change(patches, spoken, weights))


def _frame_to_frame(views: Sequence[FaceView], patches: Array, spoken: Array, weights: Array) -> float:
    if not is_confined_to_lips(patches[spoken]):
        return 0.0
    mouth, nose = np.array([(view.mouth_change, view.nose_change) for view in views]).T
    if np.quantile(nose[spoken], _SHARE) < _RESTLESS_NOSE_CHANGE and is_steady(patches[spoken]):
        ratios = articulation(views)
    else:
        ratios = mouth / (_UNSTEADY_TIMES * nose + _UNSTEADY_CHANGE)
    return weighted_quantile(ratios, weights * spoken, _SHARE)


def _weights(views: Sequence[FaceView]) -> Array:
    """(V,) how much each moment counts in the face's score.

    The lips have the same weights. Otherwise a sharp photo could give the identity, and a blurred face behind it the
    moving lips.
    """
    return face_weights_at(views, np.array([view.t_s for view in views]))
