"""Sound and lips as rows that can be set against each other, one for each video frame."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from kiosk.domain.feature_set import FeatureSet
from kiosk.domain.signals import FEATURE_FPS, Array
from kiosk.features.cepstra import mfcc
from kiosk.features.endpointing import SEEN_WITHIN_S, near

_CONTEXT_S = np.array([-0.13, -0.065, 0, 0.065, 0.13, 0.2])  # the lips shape a sound before it is heard
_CEPSTRA = 7
_FLOOR = 0.003
_TREND_FRAMES = 5
_SHAPE_SCALE = 300  # brings the landmarks' distances to the size of the DCT coefficients
SOUND_DIMENSIONS = len(_CONTEXT_S) * (1 + _CEPSTRA)


def spoken_frames(feature_set: FeatureSet) -> Array:
    """(V,) the video frames that are in or beside the speech."""
    return near(np.flatnonzero(feature_set.voiced) / FEATURE_FPS, feature_set.lip_t_s, SEEN_WITHIN_S)


def lip_movement(feature_set: FeatureSet) -> Array:
    """(V', 63) the mouth's shape and picture, less their slow trend."""
    shapes = feature_set.mouth_shapes if len(feature_set.mouth_shapes) else np.zeros((len(feature_set.lips), 3))
    return _detrended(np.hstack([_SHAPE_SCALE * shapes, feature_set.lips])[spoken_frames(feature_set)])


def sound_movement(feature_set: FeatureSet, delays_s: Array) -> Array:
    """(delays, V', 48) low-order cepstra around each spoken video frame, for each delay of the sound behind the
    picture.
    """
    power = np.exp(feature_set.mel)
    floored = np.log(power + _FLOOR * np.sqrt(power.mean(axis=0) * power.mean()))
    outline = gaussian_filter1d(np.column_stack([floored.mean(axis=1), mfcc(floored, _CEPSTRA)]), 2, axis=0)
    times_s = feature_set.lip_t_s[spoken_frames(feature_set)]
    rows = np.round((delays_s[:, None, None] + times_s[:, None] + _CONTEXT_S) * FEATURE_FPS).astype(int)
    return _detrended(outline[rows.clip(0, len(outline) - 1)].reshape(len(delays_s), len(times_s), SOUND_DIMENSIONS))


def _detrended(rows: Array) -> Array:
    moving = rows - gaussian_filter1d(rows, _TREND_FRAMES, axis=-2)
    return np.asarray(moving - moving.mean(axis=-2, keepdims=True), np.float32)
