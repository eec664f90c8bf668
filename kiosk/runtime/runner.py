"""Live attempts and enrolment samples. Each call blocks until it is done, so the window makes it on a worker thread."""

import importlib
import logging
import math
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from kiosk.capture.source import Devices
from kiosk.domain.challenge import UNHURRIED, USUAL, Pace, Question, new_prompt
from kiosk.domain.decision import Decision, Outcome, Reason
from kiosk.domain.errors import CancelledError
from kiosk.domain.feature_set import Observation
from kiosk.domain.quality import Placement
from kiosk.domain.settings import Challenge, Language
from kiosk.door.credentials import is_failed_try
from kiosk.door.events import Credential, Permit
from kiosk.door.service import DoorService
from kiosk.features.mesh import FaceMesh
from kiosk.features.vision import Vision
from kiosk.recognition.attempt import Attempt
from kiosk.recognition.enrolment import check_pair, live_fault
from kiosk.recognition.pauses import capture, is_muted
from kiosk.recognition.recogniser import Recogniser
from kiosk.recognition.traces import face_quality
from kiosk.runtime.listening import CaptureInterruptedError, Gauges, Listener
from kiosk.runtime.pipeline import CapturePipeline
from kiosk.runtime.placement import placement
from kiosk.runtime.prompts import chime, spoken_digits, spoken_instruction
from kiosk.runtime.pulse import Pulse
from kiosk.store.log import Detail, LoggedAttempt
from kiosk.store.site import Site

_NEW_DIGITS_AFTER_S = 5.0  # or someone could draw again and again, until the digits suit a recording
_log = logging.getLogger(__name__)


class AttemptRunner:
    def __init__(self, site: Site, door: DoorService, devices: Devices) -> None:
        # The threads of the pipeline are the parallelism; libraries' own pools would only fight them for two cores.
        threadpool_limits(1)
        cv2.setNumThreads(1)
        with ThreadPoolExecutor(1) as beside:
            recogniser = beside.submit(Recogniser, site)
            mesh = FaceMesh()
        self.site, self.recogniser, self._devices = site, recogniser.result(), devices
        self.door = door
        self.gauges: Gauges | None = None  # of the sample in progress
        self._asked_s = -_NEW_DIGITS_AFTER_S
        self.pipeline = CapturePipeline(devices, Vision(self.recogniser.networks, mesh), site.settings.sound_delay_s)
        self._listener = Listener(self.pipeline, self.recogniser.matcher.time_varying, self._show)

    @property
    def placement(self) -> Placement:
        picture = self.pipeline.live_picture
        return placement(*picture) if picture else Placement.NOBODY

    def pulse(self) -> Pulse:
        """The signal at this moment. Between samples there is only the best face."""
        pipeline, gauges = self.pipeline, self.gauges
        picture = pipeline.live_picture
        best = max(picture[1].faces, key=face_quality, default=None) if picture else None
        gauges = gauges or Gauges(face_quality(best) if best else 0)
        scene_light = picture[1].brightness if picture else 0
        light = best.brightness if best else scene_light
        phi, psi = gauges.weights or (None, None)
        fps, lost = pipeline.fps if picture else 0, pipeline.drops.so_far().total()
        return Pulse(time.time(), gauges.face, gauges.voice, gauges.lips, phi, psi, gauges.snr_db, light, fps, lost)

    def attempt(
        self, cancel: threading.Event, trial: bool = False, unhurried: bool = False, language: Language | None = None
    ) -> LoggedAttempt:
        """Listen, decide and log. Nobody is told of a decision that could not be logged.

        The digits are drawn here, serve this attempt alone, and reach the screen only in its gauges.
        """
        before, settings = self.pipeline.drops.so_far(), self.site.settings
        question = Question(new_prompt() if settings.asks_digits else "", settings.challenge is not Challenge.ONLY)
        permit = Permit(paused=False, claim=None) if trial else self.door.begin(Credential.BIOMETRICS)
        report = self._log_trial if trial else self.door.present_biometrics
        if permit.paused:
            return report(Detail(Decision(Outcome.INCONCLUSIVE, Reason.PAUSED)))
        if question.digits and cancel.wait(self._asked_s + _NEW_DIGITS_AFTER_S - time.monotonic()):
            raise CancelledError
        abandoned, attempt = Detail(Decision(Outcome.INCONCLUSIVE, Reason.ABANDONED)), None
        try:
            self._ask(question, language or settings.language)
            attempt = self.recogniser.begin(
                permit.claim, question if question.digits else None, self.door.is_member_paused
            )
            detail = self._run(attempt, question, UNHURRIED if unhurried else USUAL, cancel)
        except CancelledError:
            detail = abandoned
        except CaptureInterruptedError as interruption:
            detail = Detail(Decision(Outcome.INCONCLUSIVE, interruption.reason))
        except Exception:
            _log.exception("the attempt failed")
            detail = Detail(Decision(Outcome.INCONCLUSIVE, Reason.ERROR))
        finally:
            self.gauges = None
        drops = self.pipeline.drops.so_far() - before
        # A grant that does not come tells of a refusal. So it counts however the attempt ended.
        judged = attempt.judged if attempt else None
        refusal = judged.detail if judged and is_failed_try(judged.decision) else None
        if cancel.is_set():
            if refusal:
                report(replace(refusal, drops=drops))
            elif question.digits:
                report(abandoned)
            raise CancelledError
        logged = report(replace(refusal or detail, drops=drops))
        return logged if refusal in (None, detail) else replace(logged, detail=detail)

    def sound(self, outcome: Outcome) -> None:
        if self.site.settings.sounds:
            self._devices.play(chime(outcome))

    def prepare_to_enrol(self) -> None:
        """Import the libraries that train templates now, so that nobody waits a second for them at the end."""
        for module in ("kiosk.models.hmm_training", "sklearn.mixture"):
            importlib.import_module(module)

    def enrolment_sample(
        self, digits: str, others: Sequence[tuple[str, Observation]], cancel: threading.Event, unhurried: bool = False
    ) -> Observation | Reason:
        """Record these digits, or the phrase if there are none. Return the sample, or why it must be done again."""
        feed = self._listener.feed(Question(digits, phrase=not digits), cancel, UNHURRIED if unhurried else USUAL)
        try:
            with closing(feed):
                sample = capture(feed)
        except CaptureInterruptedError as interruption:
            return interruption.reason
        finally:
            self.gauges = None
        seen = self.recogniser.observe(sample)
        if fault := Reason.MUTED if is_muted(sample) else live_fault(seen, reading=bool(digits)):
            return fault
        for other in others:
            check_pair(other, ("This take", seen))
        return seen

    def _log_trial(self, detail: Detail) -> LoggedAttempt:
        """A trial meets no rule, and opens nothing."""
        event = detail.event(self.site.store.door, detail.decision.person, datetime.now(UTC), trial=True)
        return LoggedAttempt(self.site.log.add(event), detail)

    def _ask(self, question: Question, language: Language) -> None:
        """Show the digits, and speak the prompt if the door does. The time limit starts as they are shown."""
        settings = self.site.settings
        if settings.spoken_prompts:
            self._devices.play(spoken_instruction(settings.challenge, language))
        self._asked_s, self.gauges = time.monotonic(), Gauges(digits=question.digits)
        if settings.spoken_prompts:
            self._devices.play(np.concatenate([*spoken_digits(question.digits, language), chime(None)]))

    def _run(self, attempt: Attempt, question: Question, pace: Pace, cancel: threading.Event) -> Detail:
        """Only digits have a time limit. The deadline is the usual one at any pace: `decide()` knows who is exempt."""
        shown_s = self._asked_s if question.digits else None
        deadline_s = math.inf if shown_s is None else shown_s + USUAL.answer_s
        with closing(self._listener.feed(question, cancel, pace, shown_s)) as feed:
            return attempt.run(feed, deadline_s, live=True).detail

    def _show(self, gauges: Gauges) -> None:
        self.gauges = gauges
