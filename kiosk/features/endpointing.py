"""Where the speech is, judged by sound and lips together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d

from kiosk.domain.signals import FEATURE_FPS, Array
from kiosk.features.vision import FaceView

# These are set by hand, and no command fits them.
LONGEST_PAUSE_S = 0.9
LONGEST_READING_PAUSE_S = 3.0  # people stop to look at the digits
SEEN_WITHIN_S = 0.15
_SHORTEST_BURST_S = 0.25  # less is a click or a cough
_LIPS_LEAD_OR_LAG_S = 0.25
_MOVING_ABOVE = 1.6  # of `articulation`
_LIPS_DROWN_AT_GRAIN = 0.1  # in so noisy a picture, moving lips may seem to rest
_LIPS_DROWN_AT_NOSE_CHANGE = 1.0  # as they may in one that is smeared by movement
_AUDIBLE_DBFS = -75


@dataclass(frozen=True)
class Loudness:
    loud: Array  # (T,) frames that stand out of the noise
    noise_dbfs: float


def loudness(levels_dbfs: Array) -> Loudness:
    """Energy-based voice activity detection on (T,) levels, with a threshold between the noise floor and the peak."""
    if not len(levels_dbfs):
        return Loudness(np.zeros(0, bool), _AUDIBLE_DBFS)
    smooth = uniform_filter1d(levels_dbfs, 5)
    noise, peak = np.percentile(smooth, [8, 98])
    threshold = max(noise + max(3, 0.25 * (peak - noise)), peak - 35, _AUDIBLE_DBFS)
    return Loudness(median_filter(smooth > threshold, 5), float(noise))


def articulation(views: Sequence[FaceView]) -> Array:
    """(V,) change at the mouth over change at the nose. It is about 1 or less for a photo, however that is moved."""
    return np.array([view.mouth_change / (view.nose_change + 0.15) for view in views])


def moving(views: Sequence[FaceView]) -> Array:
    return articulation(views) > _MOVING_ABOVE


def near(events_s: Array, times_s: Array, reach_s: float) -> Array:
    """For each time, whether one of the sorted events is within reach."""
    return np.asarray(np.searchsorted(events_s, times_s + reach_s) > np.searchsorted(events_s, times_s - reach_s))


def speaking(loud: Array, times_s: Array, views: Sequence[FaceView]) -> Array:
    """(T,) the loud frames, without those in which the face is clearly seen with still lips: that is another's."""
    seen_s = np.array([view.t_s for view in views])
    unclear = np.array([_is_unclear(view) for view in views], bool)
    mouthed = near(seen_s[moving(views) | unclear], times_s, _LIPS_LEAD_OR_LAG_S)
    if views and not (loud & mouthed).any():
        return np.zeros_like(loud)
    return np.asarray(loud & (mouthed | ~near(seen_s, times_s, SEEN_WITHIN_S)))


def _is_unclear(view: FaceView) -> bool:
    return view.grain >= _LIPS_DROWN_AT_GRAIN or view.nose_change >= _LIPS_DROWN_AT_NOSE_CHANGE


def speech_span(active: Array, longest_pause_s: float = LONGEST_PAUSE_S) -> slice | None:
    """The frames from the first word to the last, without short sounds that stand alone; None if there is no word."""
    frames = np.flatnonzero(active)
    bursts = np.split(frames, np.flatnonzero(np.diff(frames) > longest_pause_s * FEATURE_FPS) + 1)
    words = [burst for burst in bursts if len(burst) >= _SHORTEST_BURST_S * FEATURE_FPS]
    return slice(int(words[0][0]), int(words[-1][-1]) + 1) if words else None
