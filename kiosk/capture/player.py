"""Recordings played at their own pace, as if someone stood at the devices."""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from kiosk.capture.source import Devices, Drops, Film
from kiosk.domain.challenge import Question
from kiosk.domain.errors import RecordingError
from kiosk.domain.signals import SAMPLE_RATE, VIDEO_FPS, Array, Frame, Sound

_BLOCK = SAMPLE_RATE // 50


@dataclass(frozen=True)
class _Cue:
    recording: Film
    start_s: float


class Player:
    """Each take plays the next clip from its start. Between takes the picture holds, over the sound of `room`."""

    def __init__(
        self, first: Film, next_clip: Callable[[Question], Film] | None = None, lead_in_s: float = 0.4
    ) -> None:
        self._lead_in_s = lead_in_s
        self.room: Array = np.zeros(1, np.float32)  # looped under everything
        self._next_clip = next_clip or (lambda _: first)
        self.hold(first)

    @property
    def devices(self) -> Devices:
        return Devices(self.frames, self.sounds, self.cue)

    def hold(self, clip: Film) -> None:
        """Show a clip's first picture, as of someone who has stepped up and not yet begun."""
        self._cue = _Cue(clip, np.inf)

    def cue(self, question: Question) -> None:
        clip = self._next_clip(question)
        self._cue = _Cue(clip, time.monotonic() + self._lead_in_s)

    def frames(self, stop: threading.Event) -> Iterator[Frame]:
        playing = None
        for tick_s in _ticks(1 / VIDEO_FPS, stop):
            if playing is not self._cue:
                playing = self._cue
                pictures = playing.recording.frames()
                shown = next(pictures, None)
                coming = next(pictures, None)
            if shown is None:
                raise RecordingError(f"{playing.recording.path}: it holds no picture")
            while coming and playing.start_s + coming.t_s <= tick_s + 0.5 / VIDEO_FPS:
                shown, coming = coming, next(pictures, None)
            yield Frame(tick_s, shown.image)

    def sounds(self, stop: threading.Event, _: Drops) -> Iterator[Sound]:
        playing = None
        for count, tick_s in enumerate(_ticks(_BLOCK / SAMPLE_RATE, stop)):
            start_s = tick_s - _BLOCK / SAMPLE_RATE
            if playing is not self._cue:
                playing = self._cue
                clip = _sound_of(playing.recording)
                position = np.round((start_s - playing.start_s - clip.t_s) * SAMPLE_RATE) + np.arange(_BLOCK)
            room = self.room
            samples = room[(count * _BLOCK + np.arange(_BLOCK)) % len(room)]
            inside = (position >= 0) & (position < len(clip.samples))
            samples[inside] += clip.samples[position[inside].astype(int)]
            position += _BLOCK
            yield Sound(start_s, samples)


def _sound_of(recording: Film) -> Sound:
    sound = recording.whole_sound()
    if sound is None:
        raise RecordingError(f"{recording.path}: it holds no sound")
    return sound


def _ticks(period_s: float, stop: threading.Event) -> Iterator[float]:
    tick_s = time.monotonic()
    while not stop.wait(max(tick_s - time.monotonic(), 0)):
        yield tick_s
        tick_s += period_s
