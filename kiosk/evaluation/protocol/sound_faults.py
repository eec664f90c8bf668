"""Synthetic rooms, microphones and interruptions."""

from functools import cache

import numpy as np
import soxr
from scipy.signal import butter, fftconvolve, sosfilt

from kiosk.capture.recording import Recording
from kiosk.domain.assets import ASSETS
from kiosk.domain.errors import KioskError
from kiosk.domain.signals import SAMPLE_RATE, Array

_HALL_DECAY_S = 0.9  # by 60 dB
_FIRST_ECHO_S = 0.008
_HISS_DB = -30
_SLAM_DECAY_S = 0.6  # by 40 dB
_SLAM_DB = 15
_TALKER_S = 0.6
_TALKER_DB = 6


def in_hall(samples: Array, rate: int, rng: np.random.Generator) -> Array:
    """The direct sound and an echo of equal energy: noise that dies away."""
    t_s = np.arange(round(_HALL_DECAY_S * rate)) / rate
    response: Array = rng.standard_normal(len(t_s)) * 10 ** (-3 * t_s / _HALL_DECAY_S) * (t_s > _FIRST_ECHO_S)
    response /= np.linalg.norm(response)
    response[0] = 1
    return np.asarray(fftconvolve(samples, response)[: len(samples)] / np.sqrt(2))


def through_small_microphone(samples: Array, rate: int, rng: np.random.Generator) -> Array:
    """300 to 6,000 Hz, with a resonance between 1,800 and 3,500 Hz, soft clipping and hiss."""
    passed = sosfilt(butter(2, [300, 6000], "band", fs=rate, output="sos"), samples)
    resonance_hz = rng.uniform(1800, 3500) * np.array([0.85, 1.15])
    passed += 1.5 * sosfilt(butter(1, resonance_hz, "band", fs=rate, output="sos"), passed)
    ceiling = np.abs(passed).max() / 1.5 + 1e-12
    clipped = ceiling * np.tanh(passed / ceiling)
    return np.asarray(clipped + _at_level(rng.standard_normal(len(clipped)), _HISS_DB) * clipped.std())


def slam(rate: int, rng: np.random.Generator) -> Array:
    """A bang that dies away, mostly below 1 kHz, to add to speech of unit level."""
    t_s = np.arange(round(_SLAM_DECAY_S * rate)) / rate
    noise = sosfilt(butter(1, rng.uniform(400, 1000), fs=rate, output="sos"), rng.standard_normal(len(t_s)))
    return _at_level(noise * 10 ** (-2 * t_s / _SLAM_DECAY_S), _SLAM_DB)


def talker(rate: int, rng: np.random.Generator) -> Array:
    """A word or two in the demo stranger's synthetic voice, higher or lower, to add to speech of unit level."""
    speech = soxr.resample(_strangers_speech(), SAMPLE_RATE * rng.uniform(0.85, 1.2), rate)
    length = round(_TALKER_S * rate)
    start = rng.integers(len(speech) - length)
    return _at_level(speech[start : start + length], _TALKER_DB)


def _at_level(samples: Array, level_db: float) -> Array:
    return np.asarray(samples / (samples.std() + 1e-12) * 10 ** (level_db / 20))


@cache
def _strangers_speech() -> Array:
    path = ASSETS / "demo" / "stranger-1.mp4"
    sound = Recording(path).whole_sound()
    if sound is None:
        raise KioskError(f"{path}: it holds no sound")
    loud = np.flatnonzero(np.abs(sound.samples) > 0.2 * np.abs(sound.samples).max())
    return sound.samples[loud[0] : loud[-1]]
