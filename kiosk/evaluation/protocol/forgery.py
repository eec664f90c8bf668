"""What an attacker might show and play, and what a cold does to a voice, made from honest recordings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np
import soxr
from scipy.signal import istft, stft

from kiosk.domain.signals import FEATURE_FPS, SAMPLE_RATE, VIDEO_FPS, Array, Frame, Sound
from kiosk.features import cepstra
from kiosk.features.sample import Sample
from kiosk.features.vision import Sight

_SENSOR_NOISE = 3  # grey levels
_WAVE = 0.04  # of the picture's width, at each corner


def photo(image: Array, times_s: Sequence[float], waved: bool, rng: np.random.Generator) -> Iterator[Frame]:
    """A flat picture before a noisy camera, held still, or moved and tilted."""
    height, width = image.shape[:2]
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    phases, speeds = rng.uniform(0, 2 * np.pi, (4, 2)), rng.uniform(3, 7, (4, 2))
    for t_s in times_s:
        moved = corners + waved * _WAVE * width * np.sin(speeds * t_s + phases)
        warp = cv2.getPerspectiveTransform(corners, moved.astype(np.float32))
        shown = cv2.warpPerspective(image, warp, (width, height), borderMode=cv2.BORDER_REPLICATE)
        noise = rng.standard_normal(image.shape, np.float32)
        yield Frame(t_s, cv2.addWeighted(shown, 1, noise, _SENSOR_NOISE, 0, dtype=cv2.CV_8U))


def speech_times_s(sound: Sound) -> tuple[float, float]:
    """When the speech starts and ends; without any, the sound."""
    span = Sample.of([], sound).speech().span or slice(0, len(sound.samples) // cepstra.HOP)
    return sound.t_s + span.start / FEATURE_FPS, sound.t_s + span.stop / FEATURE_FPS


def dubbed(voice: Sound, over: Sound) -> Sound:
    """`voice`, cued to start speaking just when `over` does."""
    return Sound(voice.t_s + speech_times_s(over)[0] - speech_times_s(voice)[0], voice.samples)


def one_track(sights: Sequence[Sight], times_s: Sequence[float]) -> list[Sight]:
    """These sights at other times, as if the tracker had held on to one face throughout."""
    return [
        replace(sight, t_s=t_s, faces=tuple(replace(face, t_s=t_s, track=0) for face in sight.faces[:1]))
        for sight, t_s in zip(sights, times_s, strict=True)
    ]


def under_speech(moving: Sequence[Sight], sound: Sound, rng: np.random.Generator) -> list[Sight]:
    """Sights of someone speaking, looped for as long as the sound. The lips move, though not to its words."""
    times_s, start = np.arange(sound.t_s, sound.end_s, 1 / VIDEO_FPS).tolist(), rng.integers(len(moving))
    return one_track([moving[(start + index) % len(moving)] for index in range(len(times_s))], times_s)


def pitched(sights: Sequence[Sight], sound: Sound, semitones: float) -> tuple[list[Sight], Sound]:
    """The whole sample played faster or slower, which shifts the pitch and the formants alike."""
    speed = 2 ** (semitones / 12)
    samples = soxr.resample(sound.samples, SAMPLE_RATE * speed, SAMPLE_RATE)
    return one_track(sights, [sight.t_s / speed for sight in sights]), Sound(sound.t_s / speed, samples)


def hoarse(sound: Sound, rng: np.random.Generator) -> Sound:
    """Half of the voice turned to breath: noise in the shape of its own spectrum."""
    spectrum = stft(sound.samples, nperseg=128)[2]
    breath = istft(np.abs(spectrum) * np.exp(2j * np.pi * rng.random(spectrum.shape)))[1][: len(sound.samples)]
    breath *= sound.samples.std() / (breath.std() + 1e-12)
    return Sound(sound.t_s, ((sound.samples + breath) / np.sqrt(2)).astype(np.float32))


def music(length: int, rng: np.random.Generator) -> Array:
    """Plucked chords, four to a second."""
    t_s = np.arange(SAMPLE_RATE // 4) / SAMPLE_RATE
    chords = 220 * 2 ** (rng.integers(0, 24, (length // len(t_s) + 1, 3, 1, 1)) / 12)
    overtones = np.arange(1, 6)[:, None]
    notes = (np.sin(2 * np.pi * chords * overtones * t_s) / overtones).sum(axis=(1, 2)) * np.exp(-8 * t_s)
    return np.asarray(notes.ravel()[:length])


def median_pitch_hz(sounds: Sequence[Sound]) -> float:
    """By autocorrelation, over the louder half of each sound."""
    length, shortest, longest = 640, SAMPLE_RATE // 350, SAMPLE_RATE // 70
    frames = np.vstack([s.samples[: len(s.samples) // length * length].reshape(-1, length) for s in sounds])
    power = np.abs(np.fft.rfft(frames - frames.mean(axis=1, keepdims=True), 2 * length)) ** 2
    lags = np.fft.irfft(power)
    periodic = lags[:, shortest:longest].max(axis=1) > 0.5 * lags[:, 0]
    periods = shortest + lags[periodic & (lags[:, 0] > np.median(lags[:, 0])), shortest:longest].argmax(axis=1)
    return SAMPLE_RATE / float(np.median(periods)) if len(periods) else 0.0
