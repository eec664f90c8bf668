"""A synthetic persona answering whatever is asked, from its clips of the phrase and of single digits."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import cycle
from pathlib import Path

import numpy as np

from kiosk.capture.recording import Recording
from kiosk.domain.assets import ASSETS
from kiosk.domain.challenge import Question
from kiosk.domain.signals import SAMPLE_RATE, VIDEO_FPS, Array, Frame, Sound

FOLDER = ASSETS / "demo"
DIGIT_FRAMES = 12  # in a clip of the digits 0 to 9, each has this many frames to itself
_READINGS_A_CLIP = 2


@dataclass(frozen=True)
class Performance:
    """Plays like a recording: the phrase's clip, if there is one, and then the digits."""

    phrase: Path | None
    counting: Path
    digits: str

    @property
    def path(self) -> Path:
        return self.phrase or self.counting

    def frames(self) -> Iterator[Frame]:
        return (Frame(index / VIDEO_FPS, frame.image) for index, frame in enumerate(self._pictures()))

    def whole_sound(self) -> Sound:
        parts = [_samples(self.phrase)] if self.phrase else []
        counted = np.array_split(_samples(self.counting), 10)
        return Sound(0, np.concatenate([*parts, *(counted[int(digit)] for digit in self.digits)]))

    def _pictures(self) -> Iterator[Frame]:
        counted = (
            _counted(self.counting) if self.digits else []
        )  # first, or the picture would stall in the middle of the sample
        if self.phrase:
            yield from Recording(self.phrase).frames()
        for start in (int(digit) * DIGIT_FRAMES for digit in self.digits):
            yield from counted[start : start + DIGIT_FRAMES]


class Persona:
    """Its last clips are kept for the door, so no recording that is tried was enrolled."""

    def __init__(self, name: str) -> None:
        self._phrases, self._countings = phrases(name), countings(name)
        self._next_phrase = cycle(self._phrases[:-1])
        self._next_counting = cycle(clip for clip in self._countings[:-1] for _ in range(_READINGS_A_CLIP))

    def at_door(self, question: Question) -> Performance:
        return Performance(self._phrases[-1] if question.phrase else None, self._countings[-1], question.digits)

    def enrolling(self, question: Question) -> Performance:
        if not question.phrase:
            return Performance(None, next(self._next_counting), question.digits)
        return Performance(next(self._next_phrase), self._countings[-1], question.digits)


def phrases(persona: str) -> list[Path]:
    return sorted(FOLDER.glob(f"{persona}-[0-9].mp4"))


def countings(persona: str) -> list[Path]:
    return sorted(FOLDER.glob(f"{persona}-digits-[0-9].mp4"))


@lru_cache(maxsize=1)
def _counted(path: Path) -> list[Frame]:
    return list(Recording(path).frames())


@cache
def _samples(path: Path) -> Array:
    """A recording's sound, cut or padded to the length of its video."""
    recording = Recording(path)
    sound, length = recording.whole_sound(), sum(1 for _ in recording.frames()) * SAMPLE_RATE // VIDEO_FPS
    return np.pad(sound.samples if sound else [], (0, length))[:length]
