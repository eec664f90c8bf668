"""The camera and the microphone at work: three threads, and bounded queues between them.

camera ──frames──▶ vision ──sights──┐
                                    ├──▶ whoever is recording
microphone ─────────────────sounds──┘
"""

import logging
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TypeVar

import numpy as np

from kiosk.capture.source import Devices, Drops
from kiosk.domain.challenge import Question
from kiosk.domain.errors import KioskError
from kiosk.domain.signals import Frame, Sound
from kiosk.features.vision import Sight, Vision

T = TypeVar("T")

_QUEUED_FRAMES = 8
_QUEUED_FEATURES = 512
_RETRY_S = 1.5
_EMPTY_AFTER_S, _GLANCE_EVERY_S = 3, 0.3  # with nobody there, most frames go unseen
_log = logging.getLogger(__name__)


class CapturePipeline:
    """The window reads the public attributes whenever it paints; each is replaced whole, never changed."""

    def __init__(self, devices: Devices, vision: Vision, sound_delay_s: float = 0) -> None:
        self.drops = Drops()
        self.picture: tuple[Frame, Sight] | None = None
        self.level_dbfs = -120.0
        self.fps = 0.0
        self.camera_problem: str | None = None
        self.microphone_problem: str | None = None
        self._devices, self._vision, self._sound_delay_s = devices, vision, sound_delay_s
        self._stop = threading.Event()
        self._frames: queue.Queue[Frame] = queue.Queue(_QUEUED_FRAMES)
        self._features: queue.Queue[Sight | Sound] | None = None
        jobs = {"camera": self._film, "microphone": self._hear, "vision": self._look}
        self._threads = [threading.Thread(target=job, name=name, daemon=True) for name, job in jobs.items()]
        for thread in self._threads:
            thread.start()

    @property
    def problems(self) -> list[str]:
        return [problem for problem in (self.camera_problem, self.microphone_problem) if problem]

    @property
    def live_picture(self) -> tuple[Frame, Sight] | None:
        """None while the camera has failed, when the last picture is stale."""
        return None if self.camera_problem else self.picture

    @contextmanager
    def recording(self, question: Question) -> Iterator["queue.Queue[Sight | Sound]"]:
        """Outside this, sound is only metered and faces are only followed: nobody is identified in passing."""
        self._features = queue.Queue(_QUEUED_FEATURES)
        try:
            self._devices.cue(question)
            yield self._features
        finally:
            self._features = None

    def close(self) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join(timeout=5)

    def _film(self) -> None:
        for frame in self._persist("camera_problem", partial(self._devices.frames, self._stop)):
            self._offer(self._frames, frame, "frames")

    def _hear(self) -> None:
        for sound in self._persist("microphone_problem", partial(self._devices.sounds, self._stop, self.drops)):
            self.level_dbfs = float(20 * np.log10(sound.samples.std() + 1e-6))
            self._offer(self._features, Sound(sound.t_s - self._sound_delay_s, sound.samples), "sound")

    def _look(self) -> None:
        recent_s: deque[float] = deque(maxlen=30)
        face_s = looked_s = -np.inf
        while not self._stop.is_set():
            with suppress(queue.Empty):
                frame = self._frames.get(timeout=0.1)
                features = self._features
                recent_s.append(time.monotonic())
                self.fps = (len(recent_s) - 1) / max(recent_s[-1] - recent_s[0], 1e-3)
                empty = features is None and frame.t_s - face_s > _EMPTY_AFTER_S
                if empty and frame.t_s - looked_s < _GLANCE_EVERY_S:
                    continue
                try:
                    sight = self._vision.see(frame, portraits=features is not None)
                except Exception:
                    _log.exception("a frame could not be analysed")
                    self.drops.count("frames")
                    continue
                self._offer(features, sight, "frames")
                self.picture = frame, sight
                face_s, looked_s = frame.t_s if sight.faces else face_s, frame.t_s

    def _persist(self, problem: str, stream: Callable[[], Iterator[T]]) -> Iterator[T]:
        """A device's output, opened again after each failure, which the attribute named `problem` describes."""
        while not self._stop.is_set():
            try:
                for item in stream():
                    setattr(self, problem, None)
                    yield item
            except Exception as error:
                message = str(error) if isinstance(error, KioskError) else f"A device failed: {error!r}"
                if message != getattr(self, problem):
                    _log.warning("%s", message)
                setattr(self, problem, message)
                self._stop.wait(_RETRY_S)

    def _offer(self, to: "queue.Queue[T] | None", item: T, kind: str) -> None:
        try:
            if to is not None:
                to.put_nowait(item)
        except queue.Full:
            self.drops.count(kind)
