"""The live feed of an attempt: what the capture pipeline sees and hears, gathered into one growing sample."""

import queue
import threading
import time
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from kiosk.domain.challenge import USUAL, Pace, Question
from kiosk.domain.decision import Reason
from kiosk.domain.errors import CancelledError
from kiosk.domain.signals import FEATURE_FPS, Sound
from kiosk.features.cepstra import level_dbfs
from kiosk.features.sample import Sample, Speech
from kiosk.recognition.pauses import STEP_S, last_word_s
from kiosk.recognition.traces import signal_reliability, weights_in_time
from kiosk.runtime.pipeline import CapturePipeline

_DEVICE_SILENT_S = 2
_CLOCKS_APART_S = 2
_WEIGHED_FRAMES = 2 * FEATURE_FPS
_FEWEST_WEIGHED = 20


class CaptureInterruptedError(Exception):
    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason = reason


@dataclass(frozen=True)
class Gauges:
    """How the sample is going. It comes from the signal alone, so it is safe to show to anyone."""

    face: float = 0
    voice: float = 0
    lips: float = 0
    speaker: int | None = None  # the track of the face that is followed
    weights: tuple[float, float] | None = None  # in time, of the face and of the voice, while there is speech
    snr_db: float | None = None
    digits: str = ""  # to be read
    time_left: float | None = None  # as a share of the limit, if there is one


@dataclass(frozen=True)
class Listener:
    pipeline: CapturePipeline
    with_networks: bool
    show: Callable[[Gauges], None]

    def feed(
        self, question: Question, cancel: threading.Event, pace: Pace = USUAL, shown_s: float | None = None
    ) -> Generator[Sample, None, None]:
        """Record until this is closed, and yield the sample every `STEP_S`, as `pauses.capture` takes it.

        It raises if it is cancelled, or a device fails, or time runs out. With `shown_s`, when the digits appeared,
        time also runs out for speech that goes on past the pace's limit.
        """
        pipeline, sample = self.pipeline, Sample(bool(question.digits), pace)
        began_s = heard_s = seen_s = updated_s = time.monotonic()
        wall_lead_s = time.time() - began_s
        with pipeline.recording(question) as features:
            while not cancel.is_set():
                with suppress(queue.Empty):
                    item = features.get(timeout=STEP_S)
                    if isinstance(item, Sound):
                        sample.add_sound(item)
                        heard_s = time.monotonic()
                    else:
                        sample.add_sight(item)
                        seen_s = time.monotonic()
                now_s = time.monotonic()
                # The monotonic clock may stand still while the machine sleeps, which would stretch the time limit.
                slept = abs(time.time() - now_s - wall_lead_s) > _CLOCKS_APART_S
                if slept or now_s - began_s > 2 * pace.begin_s + pace.answer_s:
                    raise CaptureInterruptedError(Reason.TIMEOUT)
                if not features.empty():
                    continue
                if pipeline.problems or now_s - min(heard_s, seen_s) > _DEVICE_SILENT_S:
                    raise CaptureInterruptedError(Reason.DEVICE)
                if now_s - updated_s < STEP_S or not len(sample.mel):
                    continue
                updated_s, speech = now_s, sample.speech()
                if shown_s is not None and last_word_s(sample) > shown_s + pace.answer_s:
                    raise CaptureInterruptedError(Reason.TIMEOUT)
                yield sample
                time_left = None if shown_s is None else 1 - (now_s - shown_s) / pace.answer_s
                gauges = _gauges(sample, speech, self.with_networks)
                self.show(replace(gauges, digits=question.digits, time_left=time_left))
        raise CancelledError


def _gauges(sample: Sample, speech: Speech, with_networks: bool) -> Gauges:
    face, voice, lips = (float(values[0]) for values in signal_reliability(sample, speech, sample.times_s[-1:]))
    rows = slice(max(len(sample.mel) - _WEIGHED_FRAMES, 0), len(sample.mel))
    weights = snr_db = None
    if speech.span and speech.active[rows].sum() >= _FEWEST_WEIGHED and speech.active[-_FEWEST_WEIGHED:].any():
        face_weight, voice_weight = weights_in_time(sample, speech, sample.times_s[-1:])
        # The built-in voice experts are given every frame.
        weights = float(face_weight[0]), float(voice_weight[0]) if with_networks else 1.0
        snr_db = float(np.mean(level_dbfs(sample.mel[rows][speech.active[rows]]))) - speech.loudness.noise_dbfs
    return Gauges(face, voice, lips, speech.views[0].track if speech.views else None, weights, snr_db)
