"""Mel band energies, and the cepstra that both papers derive from them."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from kiosk.domain.signals import FEATURE_FPS, SAMPLE_RATE, Array

BANDS = 26
HOP = SAMPLE_RATE // FEATURE_FPS
WINDOW = 400  # 25 ms
_FFT = 512
_LOWEST_HZ = 250
_SILENCE = 1e-12
_NARROW_BELOW = 10**-3.5  # in wideband speech the ratio measures -25 dB or more


def log_mel(samples: Array) -> Array:
    """(T, 26) log energies of each whole 25 ms Hamming window, 10 ms apart. Bands add up to the mean square."""
    if len(samples) < WINDOW:
        return np.zeros((0, BANDS), np.float32)
    frames = sliding_window_view(samples, WINDOW)[::HOP]
    window = np.hamming(WINDOW)
    spectrum = np.fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * window, _FFT)
    power = np.abs(spectrum) ** 2 * (2 / _FFT / (window**2).sum())
    return np.asarray(np.log(power @ _filter_bank() + _SILENCE), np.float32)


@cache
def _filter_bank() -> Array:
    """(257, 26) triangles, evenly spaced in mel."""
    edges = np.linspace(np.log1p(_LOWEST_HZ / 700), np.log1p(SAMPLE_RATE / 2 / 700), BANDS + 2)
    bins = np.log1p(np.fft.rfftfreq(_FFT, 1 / SAMPLE_RATE) / 700)
    return np.asarray(np.maximum(0, 1 - np.abs(bins[:, None] - edges[1:-1]) / (edges[1] - edges[0])))


def level_dbfs(mel: Array) -> Array:
    """(T,) loudness above 250 Hz, which leaves out rumble and hum."""
    return np.asarray(10 * np.log10(np.exp(mel).sum(axis=1)))


def is_narrowband(samples: Array) -> bool:
    """Whether whole hops of speech hold next to nothing above 4 kHz. The mel bands leak too much to tell."""
    power = (np.abs(np.fft.rfft(samples.reshape(-1, HOP) * np.hanning(HOP))) ** 2).mean(axis=0)
    hz = np.fft.rfftfreq(HOP, 1 / SAMPLE_RATE)
    return bool(power[(hz > 4600) & (hz < 7000)].mean() < _NARROW_BELOW * power[(hz > 2000) & (hz < 3400)].mean())


def mfcc(mel: Array, count: int) -> Array:
    """(T, count) coefficients c1 onwards (Erzin et al., eq. 17)."""
    return np.asarray(mel @ np.cos(np.outer(np.arange(BANDS) + 0.5, np.arange(1, count + 1)) * np.pi / BANDS) / BANDS)


def deltas(features: Array) -> Array:
    """The least-squares slope of each column over five frames."""
    padded = np.pad(features, ((2, 2), (0, 0)), mode="edge")
    return np.asarray((padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10)
