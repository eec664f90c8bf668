"""Gathering one live take, from the touch until the speech has ended."""

import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from kiosk.domain.challenge import Question
from kiosk.domain.decision import Reason
from kiosk.domain.errors import CancelledError
from kiosk.domain.signals import FEATURE_FPS, Sound
from kiosk.engine.station import Station
from kiosk.engine.traces import audio_weights, signal_reliability
from kiosk.experts.stream_gmms import TimeVarying
from kiosk.features.endpointing import LONGEST_PAUSE_S, LONGEST_READING_PAUSE_S
from kiosk.features.summary import features_of
from kiosk.features.take import LONGEST_SPEECH_S, Speech, Take

WAIT_FOR_SPEECH_S = 6
_READING_PAUSE_S = 1.5
_BEGUN_AFTER_S = 0.9
_DEVICE_SILENT_S = 2
_UPDATE_EVERY_S = 0.066
_WEIGHED_FRAMES = 2 * FEATURE_FPS
_FEWEST_WEIGHED = 20


class InterruptedTakeError(Exception):
    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason = reason


@dataclass(frozen=True)
class Gauges:
    """How the take is going. It comes from the signal and the background models, so it is safe to show to anyone."""

    face: float
    voice: float
    lips: float
    speaker: int | None  # the track of the face that is followed
    weights: tuple[float, float] | None  # the audio's share of Φ and Ψ, while there is speech
    digits: str = ""  # to be read
    time_left: float | None = None  # as a share of the limit, if there is one


def listen(
    station: Station,
    expert: TimeVarying,
    question: Question,
    within_s: float | None,
    show: Callable[[Gauges], None],
    cancel: threading.Event,
) -> Take:
    """With `within_s`, speech that goes on for longer than that from now is a timeout."""
    take = Take(with_digits=bool(question.digits))
    began_s = heard_s = seen_s = updated_s = time.monotonic()
    with station.recording(question) as features:
        while not cancel.is_set():
            with suppress(queue.Empty):
                item = features.get(timeout=_UPDATE_EVERY_S)
                if isinstance(item, Sound):
                    take.add_sound(item)
                    heard_s = time.monotonic()
                else:
                    take.add_sight(item)
                    seen_s = time.monotonic()
            now_s = time.monotonic()
            if now_s - began_s > 2 * WAIT_FOR_SPEECH_S + LONGEST_SPEECH_S:
                raise InterruptedTakeError(Reason.TIMEOUT)
            if not features.empty():
                continue
            if station.problems or now_s - min(heard_s, seen_s) > _DEVICE_SILENT_S:
                raise InterruptedTakeError(Reason.DEVICE)
            if now_s - updated_s >= _UPDATE_EVERY_S and len(take.mel):
                updated_s, speech = now_s, take.speech()
                if within_s and speech.span and take.times_s[speech.span.stop - 1] > began_s + within_s:
                    raise InterruptedTakeError(Reason.TIMEOUT)
                if has_ended(speech, take.with_digits):
                    return take
                time_left = 1 - (now_s - began_s) / within_s if within_s else None
                show(replace(_gauges(take, speech, expert), digits=question.digits, time_left=time_left))
    raise CancelledError


def has_ended(speech: Speech, with_digits: bool = False) -> bool:
    """After a pause, at the limit of length, or when nobody has begun in time."""
    now = len(speech.active)
    if speech.span is None:
        return now > WAIT_FOR_SPEECH_S * FEATURE_FPS and not speech.active[-FEATURE_FPS // 4 :].any()
    paused_s, spoken_s = (now - speech.span.stop) / FEATURE_FPS, (now - speech.span.start) / FEATURE_FPS
    return bool(
        paused_s > (_reader_may_pause_s(speech) if with_digits else LONGEST_PAUSE_S) or spoken_s > LONGEST_SPEECH_S
    )


def _reader_may_pause_s(speech: Speech) -> float:
    """Longer for someone who has hardly begun, or who reads slowly. It never depends on what was said, or by whom."""
    frames = np.flatnonzero(speech.active[speech.span])
    if len(frames) < _BEGUN_AFTER_S * FEATURE_FPS:
        return LONGEST_READING_PAUSE_S
    return float(np.clip(1.6 * np.diff(frames).max() / FEATURE_FPS, _READING_PAUSE_S, LONGEST_READING_PAUSE_S))


def _gauges(take: Take, speech: Speech, expert: TimeVarying) -> Gauges:
    face, voice, lips = (float(values[0]) for values in signal_reliability(take, speech, take.times_s[-1:]))
    rows = slice(max(len(take.mel) - _WEIGHED_FRAMES, 0), len(take.mel))
    weights = None
    if speech.active[rows].sum() >= _FEWEST_WEIGHED and speech.active[-_FEWEST_WEIGHED:].any():
        phi, psi = audio_weights(expert, features_of(take, rows, speech.active, speech.views), None)
        weights = (float(phi[-1]), float(psi[-1])) if len(phi) else None
    return Gauges(face, voice, lips, speech.views[0].track if speech.views else None, weights)
