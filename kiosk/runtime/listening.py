"""Gathering one live take, from the touch until the speech has ended."""

import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from kiosk.domain.challenge import USUAL, Pace, Question
from kiosk.domain.decision import Reason
from kiosk.domain.errors import CancelledError
from kiosk.domain.signals import FEATURE_FPS, Sound
from kiosk.experts.stream_gmms import TimeVarying
from kiosk.features.cepstra import level_dbfs
from kiosk.features.endpointing import LONGEST_PAUSE_S, LONGEST_READING_PAUSE_S
from kiosk.features.sample import Sample, Speech
from kiosk.features.summary import features_of
from kiosk.recognition.traces import audio_weights, signal_reliability
from kiosk.runtime.pipeline import CapturePipeline

SHORT_PAUSE_S = 0.2
_READING_PAUSE_S = 1.5
_BEGUN_AFTER_S = 0.9
_DEVICE_SILENT_S = 2
_CLOCKS_APART_S = 2
_UPDATE_EVERY_S = 0.066
_WEIGHED_FRAMES = 2 * FEATURE_FPS
_FEWEST_WEIGHED = 20


class CaptureInterruptedError(Exception):
    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason = reason


@dataclass(frozen=True)
class Gauges:
    """How the take is going. It comes from the signal and the background models, so it is safe to show to anyone."""

    face: float = 0
    voice: float = 0
    lips: float = 0
    speaker: int | None = None  # the track of the face that is followed
    weights: tuple[float, float] | None = None  # the audio's share of Φ and Ψ, while there is speech
    snr_db: float | None = None
    digits: str = ""  # to be read
    time_left: float | None = None  # as a share of the limit, if there is one


@dataclass(frozen=True)
class Listener:
    pipeline: CapturePipeline
    expert: TimeVarying
    show: Callable[[Gauges], None]

    def listen(
        self,
        question: Question,
        cancel: threading.Event,
        pace: Pace = USUAL,
        shown_s: float | None = None,
        at_pause: Callable[[Sample], bool] = lambda _: False,
    ) -> Sample:
        """With `shown_s`, when the digits appeared, speech that runs past the pace's limit is a timeout.

        `at_pause` is called once in each short pause, and may end the take there.
        """
        pipeline, sample = self.pipeline, Sample(bool(question.digits), pace)
        began_s = heard_s = seen_s = updated_s = time.monotonic()
        wall_lead_s, paused_at = time.time() - began_s, -FEATURE_FPS
        with pipeline.recording(question) as features:
            while not cancel.is_set():
                with suppress(queue.Empty):
                    item = features.get(timeout=_UPDATE_EVERY_S)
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
                if now_s - updated_s < _UPDATE_EVERY_S or not len(sample.mel):
                    continue
                updated_s, speech = now_s, sample.speech()
                if shown_s is not None and last_word_s(sample) > shown_s + pace.answer_s:
                    raise CaptureInterruptedError(Reason.TIMEOUT)
                if has_ended(sample):
                    return sample
                # The pictures may lag the sound.
                if (
                    (stop := new_pause(speech, paused_at))
                    and sample.sights
                    and sample.sights[-1].t_s >= last_word_s(sample)
                ):
                    paused_at = stop
                    if at_pause(sample):
                        return sample
                time_left = None if shown_s is None else 1 - (now_s - shown_s) / pace.answer_s
                self.show(replace(_gauges(sample, speech, self.expert), digits=question.digits, time_left=time_left))
        raise CancelledError


def last_word_s(sample: Sample) -> float:
    span = sample.speech().span
    return float(sample.times_s[span.stop - 1]) if span else -np.inf


def new_pause(speech: Speech, last: int) -> int | None:
    """The frame at which a short pause began, if it is still going on and is not the one that began at `last`."""
    frames = SHORT_PAUSE_S * FEATURE_FPS
    stop = speech.span.stop if speech.span else last
    return (
        stop
        if stop - last > frames / 2 and not speech.active[stop:].any() and len(speech.active) - stop >= frames
        else None
    )


def has_ended(sample: Sample) -> bool:
    """After a pause, at the limit of length, or when nobody has begun in time."""
    speech, pace = sample.speech(), sample.pace
    now = len(speech.active)
    if speech.span is None:
        return now > pace.begin_s * FEATURE_FPS and not speech.active[-FEATURE_FPS // 4 :].any()
    paused_s, spoken_s = (now - speech.span.stop) / FEATURE_FPS, (now - speech.span.start) / FEATURE_FPS
    may_pause_s = _reader_may_pause_s(speech) if sample.with_digits else LONGEST_PAUSE_S
    return bool(paused_s > max(may_pause_s, pace.pause_s) or spoken_s > pace.answer_s)


def _reader_may_pause_s(speech: Speech) -> float:
    """Longer for someone who has hardly begun, or who reads slowly. It never depends on what was said, or by whom."""
    frames = np.flatnonzero(speech.active[speech.span])
    if len(frames) < _BEGUN_AFTER_S * FEATURE_FPS:
        return LONGEST_READING_PAUSE_S
    return float(np.clip(1.6 * np.diff(frames).max() / FEATURE_FPS, _READING_PAUSE_S, LONGEST_READING_PAUSE_S))


def _gauges(sample: Sample, speech: Speech, expert: TimeVarying) -> Gauges:
    face, voice, lips = (float(values[0]) for values in signal_reliability(sample, speech, sample.times_s[-1:]))
    rows = slice(max(len(sample.mel) - _WEIGHED_FRAMES, 0), len(sample.mel))
    weights = snr_db = None
    if speech.active[rows].sum() >= _FEWEST_WEIGHED and speech.active[-_FEWEST_WEIGHED:].any():
        phi, psi = audio_weights(expert, features_of(sample, rows, speech.active, speech.views), None)
        weights = (float(phi[-1]), float(psi[-1])) if len(phi) else None
        snr_db = float(np.mean(level_dbfs(sample.mel[rows][speech.active[rows]]))) - speech.loudness.noise_dbfs
    return Gauges(face, voice, lips, speech.views[0].track if speech.views else None, weights, snr_db)
