"""The one interface to cameras, microphones and recordings that stand in for them."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from kiosk.domain.challenge import Question
from kiosk.domain.signals import Array, Frame, Sound


class Film(Protocol):
    """A recording, or something that plays like one."""

    @property
    def path(self) -> Path: ...

    def frames(self) -> Iterator[Frame]: ...

    def whole_sound(self) -> Sound | None: ...


class Drops:
    """How many frames and blocks of sound were lost, by kind."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._counts: Counter[str] = Counter()

    def count(self, kind: str, lost: int = 1) -> None:
        with self._lock:
            self._counts[kind] += lost

    def so_far(self) -> Counter[str]:
        with self._lock:
            return self._counts.copy()


@dataclass(frozen=True)
class Devices:
    """Each stream is timed by `time.monotonic`, runs until its event is set, and raises KioskError if it fails."""

    frames: Callable[[threading.Event], Iterator[Frame]]
    sounds: Callable[[threading.Event, Drops], Iterator[Sound]]
    cue: Callable[[Question], None] = lambda _: None  # called when a take starts; a recording begins to play
    play: Callable[[Array], None] = lambda _: None  # samples, through the loudspeaker
