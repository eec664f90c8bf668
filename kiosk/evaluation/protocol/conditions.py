"""Bad rooms and bad cameras, laid over a clean recording."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
import soxr

from kiosk.domain.errors import KioskError
from kiosk.domain.signals import Array, Frame

_SENSOR_NOISE = 6  # grey levels
_FAULT_PERIOD_S = 1.5
_FAULT_S = 0.6
_NARROW = "8k"


@dataclass(frozen=True)
class Condition:
    video: str = "clean"
    snr_db: float | None = None
    bursts: bool = False  # the noise comes and goes
    narrowband: bool = False  # sampled at 8 kHz

    def __str__(self) -> str:
        sound = "" if self.snr_db is None else f"{self.snr_db:g}{'b' if self.bursts else ''}"
        return (
            "+".join(part for part in (self.video, sound, _NARROW * self.narrowband) if part not in ("", "clean"))
            or "clean"
        )


CLEAN = Condition()


def parse_conditions(snrs: str, videos: str) -> list[Condition]:
    """Every pairing of two lists like `clean,10,0b` and `clean,dark`."""
    sounds = []
    for word in _words(snrs):
        level = re.fullmatch(r"([-+]?[0-9]{1,2}(?:\.[0-9]+)?) ?(?:db)?(b?)", word)
        if level is None and word not in ("clean", _NARROW):
            raise KioskError(f"--snr: {word!r} is not 'clean', '8k', a level in dB like 10, or one in bursts like 10b")
        sounds.append((float(level[1]), bool(level[2]), False) if level else (None, False, word == _NARROW))
    if unknown := [word for word in _words(videos) if word not in VIDEO_FAULTS]:
        raise KioskError(f"--video: {unknown[0]!r} is none of {', '.join(VIDEO_FAULTS)}")
    return list(dict.fromkeys(Condition(video, *sound) for video in _words(videos) for sound in sounds))


def parse_named(names: str) -> list[Condition]:
    """A list like `clean,5,dark+10`, as the conditions are named in the results."""
    conditions = []
    for name in _words(names):
        named = re.fullmatch(r"([a-z]*) ?\+? ?(.*)", name, re.DOTALL)
        try:
            conditions += parse_conditions(*reversed(named.groups())) if named else []
        except KioskError:
            raise KioskError(f"--conditions: {name!r} is not like clean, 5, dark or dark+10") from None
    return list(dict.fromkeys(conditions))


def _words(text: str) -> list[str]:
    return [word.strip() for word in text.casefold().split(",") if word.strip()] or ["clean"]


def _dark(image: Array, rng: np.random.Generator) -> Array:
    noise = rng.standard_normal(image.shape, np.float32)
    return cv2.addWeighted(image, 1 / 8, noise, _SENSOR_NOISE, 0, dtype=cv2.CV_8U)


def _blurred(image: Array, _: np.random.Generator) -> Array:
    small = cv2.resize(image, None, fx=1 / 7, fy=1 / 7, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, (image.shape[1], image.shape[0]))


def _covered(image: Array, _: np.random.Generator) -> Array:
    """A grey strip, a twelfth of the picture wide, just right of the middle: part of a face that is centred."""
    width = image.shape[1]
    covered = image.copy()
    covered[:, width * 13 // 24 : width * 15 // 24] = 128
    return covered


VIDEO_FAULTS: dict[str, Callable[[Array, np.random.Generator], Array]] = {
    "clean": lambda image, _: image,
    "dark": _dark,
    "blur": _blurred,
    "covered": _covered,
    "flicker": lambda image, rng: _dark(_blurred(image, rng), rng),
}


def _in_fault(t_s: Array, phase: float) -> Array:
    return np.asarray((t_s + phase * _FAULT_PERIOD_S) % _FAULT_PERIOD_S < _FAULT_S)


def spoil_picture(frame: Frame, video: str, phase: float, rng: np.random.Generator) -> Frame:
    """`flicker` comes and goes, at a `phase` in 0 to 1; the other faults stay."""
    if video == "flicker" and not _in_fault(np.array(frame.t_s), phase):
        return frame
    return Frame(frame.t_s, VIDEO_FAULTS[video](frame.image, rng))


def noise_for(samples: Array, noise: Array, snr_db: float, rng: np.random.Generator) -> Array:
    """The noise that, added to `samples`, gives this SNR over the whole clip; it starts at a random point."""
    stretch = np.resize(np.roll(noise, -rng.integers(len(noise))), len(samples))
    return np.asarray(stretch * (samples.std() / (stretch.std() + 1e-12) * 10 ** (-snr_db / 20)), np.float32)


def spoil_sound(
    samples: Array, rate: int, noise: Array | None, condition: Condition, rng: np.random.Generator
) -> Array:
    if condition.narrowband:
        return np.asarray(soxr.resample(soxr.resample(samples, rate, 8000), 8000, rate))
    if condition.snr_db is None or noise is None:
        return samples
    added = noise_for(samples, noise, condition.snr_db, rng)
    if condition.bursts:
        added = added * _in_fault(np.arange(len(samples)) / rate, rng.random())
    return np.asarray(samples + added)
