"""Chaudhari's stream weights Φ and Ψ (5.1). The paper describes φ and ψ in words; these are our formulas."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from kiosk.domain.signals import Array

WINDOW_FRAMES = 51
_VARIANCE_FLOOR = 0.01
_DEVIATION_FLOOR = 0.01


def coverage(frames: Array, means: Array, weights: Array) -> Array:
    """φ, (T,): how likely a model's (M, D) means are under a Gaussian fitted to the window around each frame.

    The geometric mean over components and dimensions, so that streams of different sizes compare.
    """
    centre = _local_mean(frames)
    variance = np.maximum(_local_mean(frames**2) - centre**2, 0) + _VARIANCE_FLOOR
    model_centre = weights @ means
    distance = weights @ (means - model_centre) ** 2 + (model_centre - centre) ** 2
    return np.asarray(np.exp(-0.5 * (np.log(2 * np.pi * variance) + distance / variance).mean(axis=1)))


def deviation(scores: Array) -> Array:
    """ψ, (T,): the RMS distance, within the window, of the frame scores from their local mean."""
    return np.asarray(np.sqrt(_local_mean((scores - _local_mean(scores)) ** 2).clip(0)) + _DEVIATION_FLOOR)


def shares(values: Array, present: Array) -> Array:
    """(S, T) values scaled to add up to 1 over the streams that are present: Φ from φ, and Ψ from 1/ψ."""
    kept = (values.astype(np.float64) + 1e-30) * present
    return np.asarray(kept / kept.sum(axis=0))


def _local_mean(values: Array) -> Array:
    return np.asarray(uniform_filter1d(values, WINDOW_FRAMES, axis=0, mode="reflect"))
