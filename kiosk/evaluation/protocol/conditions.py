"""Bad rooms and bad cameras, laid over a clean recording. All of them are synthetic."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import soxr

from kiosk.domain.errors import KioskError
from kiosk.domain.signals import Array, Frame
from kiosk.evaluation.protocol import picture_faults, sound_faults

# Each list is in the order in which its faults are applied, from the scene to the sensor.
VIDEO_FAULTS = ("sway", "hand", *picture_faults.LASTING, "flicker")
SOUND_FAULTS = ("slam", "talker", "hall", "mic")
_NARROW = "8k"
_FAULT_S = 0.6
_FAULT_PERIOD_S = 1.5  # of bursts and flicker
_MISHAP_PERIOD_S = 2.5  # of the slam, the talker and the hand: once in an answer of five digits


@dataclass(frozen=True)
class Condition:
    video: str = "clean"  # or some of `VIDEO_FAULTS`, joined by +
    snr_db: float | None = None
    bursts: bool = False  # the noise comes and goes
    narrowband: bool = False  # sampled at 8 kHz
    sound: tuple[str, ...] = ()  # some of `SOUND_FAULTS`

    def __str__(self) -> str:
        parts = [] if self.video == "clean" else [self.video]
        parts += self.sound
        if self.snr_db is not None:
            parts.append(f"{self.snr_db:g}{'b' if self.bursts else ''}")
        if self.narrowband:
            parts.append(_NARROW)
        return "+".join(parts) or "clean"

    @property
    def passing(self) -> bool:
        """Whether one of its faults comes and goes."""
        return self.bursts or not {"flicker", "hand", "slam", "talker"}.isdisjoint([*_parts(self.video), *self.sound])


CLEAN = Condition()


def parse_conditions(snrs: str, videos: str) -> list[Condition]:
    """Every pairing of two lists like `clean,10,0b,hall+mic` and `clean,dark`."""
    sounds = [_parse_sound(_parts(name)) for name in _names(snrs)]
    pictures = [_parse_video(_parts(name)) for name in _names(videos)]
    return list(dict.fromkeys(replace(sound, video=video) for video in pictures for sound in sounds))


def parse_named(names: str) -> list[Condition]:
    """A list like `clean,5,dark+10,side+hall+mic`, as the conditions are named in the results."""
    conditions = []
    for name in _names(names):
        seen = [part for part in _parts(name) if part in VIDEO_FAULTS]
        heard = [part for part in _parts(name) if part not in VIDEO_FAULTS]
        try:
            conditions.append(replace(_parse_sound(heard), video=_parse_video(seen)))
        except KioskError:
            faults = ", ".join([*VIDEO_FAULTS, *SOUND_FAULTS, _NARROW])
            raise KioskError(
                f"--conditions: {name!r} is not like clean, 5, dark or dark+10; join one level and any of {faults}"
            ) from None
    return list(dict.fromkeys(conditions))


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.casefold().split(",") if name.strip()] or ["clean"]


def _parts(name: str) -> list[str]:
    return [part.strip() for part in name.split("+") if part.strip() not in ("", "clean")]


def _parse_video(parts: Sequence[str]) -> str:
    if unknown := [part for part in parts if part not in VIDEO_FAULTS]:
        raise KioskError(f"--video: {unknown[0]!r} is none of clean, {', '.join(VIDEO_FAULTS)}")
    return "+".join(fault for fault in VIDEO_FAULTS if fault in parts) or "clean"


def _parse_sound(parts: Sequence[str]) -> Condition:
    condition = Condition(narrowband=_NARROW in parts, sound=tuple(fault for fault in SOUND_FAULTS if fault in parts))
    levels = [part for part in parts if part not in (*SOUND_FAULTS, _NARROW)]
    if not levels:
        return condition
    text = "+".join(levels)
    level = re.fullmatch(r"(-?[0-9]{1,2}(?:\.[0-9]+)?) ?(?:db)?(b?)", text)
    if level is None:
        raise KioskError(
            f"--snr: {text!r} is not 'clean', '8k', a level in dB like 10, one in bursts like 10b, "
            f"or any of {', '.join(SOUND_FAULTS)}"
        )
    return replace(condition, snr_db=float(level[1]), bursts=bool(level[2]))


def _since_fault_s(t_s: Array | float, phase: float, period_s: float) -> Array:
    """The time since a fault that comes once a period last began."""
    return np.asarray((t_s + phase * period_s) % period_s)


def spoil_film(frames: Iterable[Frame], video: str, rng: np.random.Generator) -> Iterator[Frame]:
    """The frames of one recording under the faults that `video` names."""
    phase = rng.random()
    if "sway" in _parts(video):
        frames = picture_faults.swaying(frames, start_s=2 * np.pi * phase)
    return (spoil_picture(frame, video, phase, rng) for frame in frames)


def spoil_picture(frame: Frame, video: str, phase: float, rng: np.random.Generator) -> Frame:
    """Every fault that one frame can show, so all but `sway`. `hand` and `flicker` come at a `phase` in 0 to 1."""
    faults, image = _parts(video), frame.image
    hand_s = float(_since_fault_s(frame.t_s, phase, _MISHAP_PERIOD_S))
    if "hand" in faults and hand_s < _FAULT_S:
        image = picture_faults.behind_hand(image, hand_s / _FAULT_S)
    for name, spoil in picture_faults.LASTING.items():
        if name in faults:
            image = spoil(image, rng)
    if "flicker" in faults and _since_fault_s(frame.t_s, phase, _FAULT_PERIOD_S) < _FAULT_S:
        image = picture_faults.dark(picture_faults.blurred(image, rng), rng)
    return Frame(frame.t_s, image)


def noise_for(samples: Array, noise: Array, snr_db: float, rng: np.random.Generator) -> Array:
    """The noise that, added to `samples`, gives this SNR over the whole clip; it starts at a random point."""
    stretch = np.resize(np.roll(noise, -rng.integers(len(noise))), len(samples))
    return np.asarray(stretch * (samples.std() / (stretch.std() + 1e-12) * 10 ** (-snr_db / 20)), np.float32)


def spoil_sound(
    samples: Array,
    rate: int,
    noise: Array | None,
    condition: Condition,
    rng: np.random.Generator,
    level: float | None = None,
) -> Array:
    """What is added is set against `level`, the RMS of the speech; by default that of the whole clip."""
    if not len(samples):
        return samples
    level = float(samples.std()) if level is None else level
    heard = samples
    for name, mishap in (("slam", sound_faults.slam), ("talker", sound_faults.talker)):
        if name in condition.sound:
            period = round(_MISHAP_PERIOD_S * rate)
            once = mishap(rate, rng)
            repeated = np.resize(np.roll(np.pad(once, (0, period - len(once))), rng.integers(period)), len(heard))
            heard = (heard + level * repeated).clip(-1, 1)
    if "hall" in condition.sound:
        heard = sound_faults.in_hall(heard, rate, rng)
    if condition.snr_db is not None and noise is not None:
        added = noise_for(samples, noise, condition.snr_db, rng) * (level / (float(samples.std()) + 1e-12))
        if condition.bursts:
            added *= _since_fault_s(np.arange(len(samples)) / rate, rng.random(), _FAULT_PERIOD_S) < _FAULT_S
        heard = heard + added
    if "mic" in condition.sound:
        heard = sound_faults.through_small_microphone(heard, rate, rng)
    if condition.narrowband:
        heard = soxr.resample(soxr.resample(heard, rate, 8000), 8000, rate)
    return np.asarray(heard, samples.dtype)
