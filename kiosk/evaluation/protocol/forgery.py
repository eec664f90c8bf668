"""What an attacker might show and play, and what a cold does to a voice, made from honest recordings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import StrEnum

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
_TILT_RAD = 0.6
_DISTANCE = 1.5  # from the camera, in widths of the picture
_EXPOSURE_S = (0, 0.04, 0.08)  # the moments that blur into one frame, counted back from its time
_DARK_GAIN = 1 / 8


class Photo(StrEnum):
    """The ways of showing a photo, by their names in the results."""

    STILL = "still photo"
    WAVED = "waved photo"
    TILTED = "photo tilted under a long exposure"
    BANDS = "photo under rolling bands of light"
    SHADOW = "photo under a moving shadow"
    DARK = "photo waved in the dark"


def photo(
    image: Array, lips_y: float, times_s: Sequence[float], shown: Photo, rng: np.random.Generator
) -> Iterator[Frame]:
    """A flat picture before a noisy camera. The shadow is aimed at `lips_y`, the row of pixels that the lips are in."""
    phases, speeds = rng.uniform(0, 2 * np.pi, (4, 2)), rng.uniform(3, 7, (4, 2))
    gain, noise_level = (_DARK_GAIN, 2 * _SENSOR_NOISE) if shown is Photo.DARK else (1, _SENSOR_NOISE)
    rows = np.linspace(-1, 1, len(image), dtype=np.float32)[:, None, None]
    for t_s in times_s:
        seen = image
        if shown in (Photo.WAVED, Photo.DARK):
            seen = _waved(image, np.sin(speeds * t_s + phases))
        elif shown is Photo.TILTED:
            moments = [_tilted(image, np.sin(speeds[0] * (t_s - ago_s) + phases[0])) for ago_s in _EXPOSURE_S]
            seen = np.mean(moments, axis=0, dtype=np.float32)
        elif shown is Photo.BANDS:  # as a rolling shutter sees a lamp that flickers with the mains
            seen = (image * (1 + 0.25 * np.sin(12 * rows + 13 * t_s))).clip(0, 255)
        elif shown is Photo.SHADOW:  # its edge goes up and down over the lips
            edge = 2 * lips_y / len(image) - 1 + 0.1 * (1 + np.sin(2 * speeds[0, 0] * t_s + phases[0, 0]))
            seen = image * (0.75 - 0.25 * np.tanh(12 * (rows - edge)))
        noise = rng.standard_normal(image.shape, np.float32)
        yield Frame(t_s, cv2.addWeighted(seen, gain, noise, noise_level, 0, dtype=cv2.CV_8U))


def _waved(image: Array, swings: Array) -> Array:
    """Each corner is moved by its row of the (4, 2) swings, which run from -1 to 1."""
    return _with_corners_at(image, _corners(image) + _WAVE * image.shape[1] * swings)


def _tilted(image: Array, swings: Array) -> Array:
    """Turned about its two axes by the (2,) swings, which run from -1 to 1, and seen in perspective."""
    middle = _corners(image).mean(axis=0)
    rotation = cv2.Rodrigues(np.append(_TILT_RAD * swings, 0))[0]
    turned = (_corners(image) - middle) @ rotation[:, :2].T
    return _with_corners_at(image, middle + turned[:, :2] / (1 + turned[:, 2:] / (_DISTANCE * image.shape[1])))


def _corners(image: Array) -> Array:
    height, width = image.shape[:2]
    return np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)


def _with_corners_at(image: Array, corners: Array) -> Array:
    warp = cv2.getPerspectiveTransform(_corners(image), corners.astype(np.float32))
    return cv2.warpPerspective(image, warp, (image.shape[1], image.shape[0]), borderMode=cv2.BORDER_REPLICATE)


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
