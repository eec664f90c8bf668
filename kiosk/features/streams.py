"""The feature streams of the two papers: a row for each 10 ms of speech."""

import numpy as np
from scipy.special import ndtri

from kiosk.domain.signals import FEATURE_FPS, Array
from kiosk.domain.utterance import Utterance
from kiosk.features.cepstra import deltas, mfcc
from kiosk.features.endpointing import SEEN_WITHIN_S, near

_GAUSSIANIZATION_FRAMES = 3 * FEATURE_FPS


def phrase_cepstra(utterance: Utterance) -> Array:
    """(T, 39) 13 MFCC with both deltas (Erzin et al., IV-B)."""
    cepstra = mfcc(utterance.mel, 13)
    speed = deltas(cepstra)
    return np.hstack([cepstra, speed, deltas(speed)], dtype=np.float32)[utterance.voiced]


def voice_cepstra(utterance: Utterance) -> Array:
    """(T, 23) MFCC without deltas (Chaudhari et al., 2)."""
    return mfcc(utterance.mel[utterance.voiced], 23).astype(np.float32)


def lip_coefficients(utterance: Utterance) -> Array:
    """(T, 60) lip DCT, interpolated linearly to the times of the sound (Erzin et al., eq. 18)."""
    position = np.interp(_times_s(utterance), utterance.lip_t_s, np.arange(len(utterance.lips)))
    earlier = position.astype(int)
    later = np.minimum(earlier + 1, len(utterance.lips) - 1)
    share = (position - earlier)[:, None]
    return np.asarray((1 - share) * utterance.lips[earlier] + share * utterance.lips[later], np.float32)


def lips_seen(utterance: Utterance) -> Array:
    """(T,) false where the face was lost, and the lip coefficients are only a guess."""
    return near(utterance.lip_t_s, _times_s(utterance), SEEN_WITHIN_S)


def gaussianized(frames: Array, window: int = _GAUSSIANIZATION_FRAMES) -> Array:
    """Each value as the standard normal quantile of its rank in the window around it (Xiang et al.).

    Ranks ignore an offset, so this is mean subtraction too.
    """
    window = min(window, len(frames))
    ranks = np.empty_like(frames)
    for t, frame in enumerate(frames):
        start = min(max(t - window // 2, 0), len(frames) - window)
        ranks[t] = np.sign(frame - frames[start : start + window]).sum(axis=0)
    return np.asarray(ndtri(0.5 + ranks / (2 * window)), np.float32)


def _times_s(utterance: Utterance) -> Array:
    return np.flatnonzero(utterance.voiced) / FEATURE_FPS
