"""The feature streams of the two papers: a row for each 10 ms of speech."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import ndtri

from kiosk.domain.feature_set import FeatureSet
from kiosk.domain.signals import FEATURE_FPS, Array
from kiosk.features.cepstra import deltas, mfcc
from kiosk.features.endpointing import SEEN_WITHIN_S, near

_GAUSSIANIZATION_FRAMES = 3 * FEATURE_FPS


def phrase_cepstra(feature_set: FeatureSet) -> Array:
    """(T, 39) 13 MFCC with both deltas (Erzin et al., IV-B)."""
    cepstra = mfcc(feature_set.mel, 13)
    speed = deltas(cepstra)
    return np.hstack([cepstra, speed, deltas(speed)], dtype=np.float32)[feature_set.voiced]


def voice_cepstra(feature_set: FeatureSet) -> Array:
    """(T, 23) MFCC without deltas (Chaudhari et al., 2)."""
    return mfcc(feature_set.mel[feature_set.voiced], 23).astype(np.float32)


def lip_coefficients(feature_set: FeatureSet) -> Array:
    """(T, 60) lip DCT, interpolated linearly to the times of the sound (Erzin et al., eq. 18)."""
    position = np.interp(_times_s(feature_set), feature_set.lip_t_s, np.arange(len(feature_set.lips)))
    earlier = position.astype(int)
    later = np.minimum(earlier + 1, len(feature_set.lips) - 1)
    share = (position - earlier)[:, None]
    return np.asarray((1 - share) * feature_set.lips[earlier] + share * feature_set.lips[later], np.float32)


def phrase_and_lips(feature_set: FeatureSet) -> Array:
    """(T, 99) the audio and lip features side by side (Erzin et al., eq. 19)."""
    return np.hstack([phrase_cepstra(feature_set), lip_coefficients(feature_set)])


def audio_stream(feature_set: FeatureSet) -> Array:
    """(T, 23) Gaussianized MFCC (Chaudhari et al., 2)."""
    return gaussianized(voice_cepstra(feature_set))


def video_stream(columns: Array, feature_set: FeatureSet) -> Array:
    """(T, 24) the given columns of the lip DCT, Gaussianized (Chaudhari et al., 2)."""
    return gaussianized(lip_coefficients(feature_set)[:, columns])


def audio_video_stream(columns: Array, feature_set: FeatureSet) -> Array:
    """(T, 47) the audio and video streams side by side."""
    return np.hstack([audio_stream(feature_set), video_stream(columns, feature_set)])


def lips_seen(feature_set: FeatureSet) -> Array:
    """(T,) false where the face was lost, and the lip coefficients are only a guess."""
    return near(feature_set.lip_t_s, _times_s(feature_set), SEEN_WITHIN_S)


def gaussianized(frames: Array, window: int = _GAUSSIANIZATION_FRAMES) -> Array:
    """Each value as the standard normal quantile of its rank in the window around it (Xiang et al.).

    Ranks ignore an offset, so this is mean subtraction too.
    """
    window = min(window, len(frames))
    before, after = window // 2, window - window // 2 - 1
    columns = np.ascontiguousarray(frames.T)
    windows, centres = sliding_window_view(columns, window, axis=1), columns[:, before : len(frames) - after, None]
    middle = np.count_nonzero(windows < centres, axis=2) - np.count_nonzero(windows > centres, axis=2)
    ranks = np.hstack(
        [_ranks(columns[:, :window])[:, :before], middle, _ranks(columns[:, -window:])[:, before + 1 :]]
    ).T
    return np.asarray(ndtri(0.5 + ranks / (2 * window)), np.float32)


def _ranks(rows: Array) -> Array:
    """For each value, the number of smaller values in its row minus the number of greater ones."""
    ordered = np.sort(rows, axis=1)
    pairs = zip(ordered, rows, strict=True)
    return np.array([o.searchsorted(row) + o.searchsorted(row, "right") - len(row) for o, row in pairs])


def _times_s(feature_set: FeatureSet) -> Array:
    return np.flatnonzero(feature_set.voiced) / FEATURE_FPS
