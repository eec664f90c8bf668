"""Live attempts and enrolment samples. Each call blocks until it is done, so the window makes it on a worker thread."""

import importlib
import logging
import math
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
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
from kiosk.recognition.attempt import Attempt, Judged
from kiosk.recognition.enrolment import check_pair, live_fault
from kiosk.recognition.learning import Learner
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


@dataclass
class _Prompts:
    """How one person is being asked, and what has been heard of them so far."""

    pace: Pace
    cancel: threading.Event
    language: Language
    attempts: list[Attempt] = field(default_factory=list)  # one for each prompt

    @property
    def refusal(self) -> Detail | None:
        """The judgement that counts as the failed try: the latest, of those aimed at the member who was first aimed at.

        Otherwise spoiling the second prompt would take the try off that member's count.
        """
        failed = [judged for attempt in self.attempts if (judged := attempt.judged) and is_failed_try(judged.decision)]
        if not failed:
            return None
        aimed_at = failed[0].decision.resembles
        counted = next(judged for judged in reversed(failed) if aimed_at in (None, judged.decision.resembles))
        return replace(counted.detail, decision=replace(counted.decision, prompts=len(self.attempts)))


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
        self.learner = Learner(self.recogniser)
        self.gauges: Gauges | None = None  # of the sample in progress
        self.is_asking_more = False  # the prompt in progress is a second one
        self._asked_s = -_NEW_DIGITS_AFTER_S
        self.pipeline = CapturePipeline(devices, Vision(self.recogniser.networks, mesh), site.settings.sound_delay_s)
        self._listener = Listener(self.pipeline, self.recogniser.networks is not None, self._show)

    @property
    def first_prompt(self) -> Challenge:
        """What the door asks for first. Only its own cascade, on the networks, can do without the phrase."""
        challenge = self.site.settings.challenge
        if challenge is Challenge.ADAPTIVE:
            has_cascade = self.recogniser.networks and self.recogniser.matcher.policy.has_door_cascade
            return Challenge.ONLY if has_cascade else Challenge.ON
        return challenge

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
        face_weight, voice_weight = gauges.weights or (None, None)
        fps, lost = pipeline.fps if picture else 0, pipeline.drops.so_far().total()
        return Pulse(
            time.time(),
            gauges.face,
            gauges.voice,
            gauges.lips,
            face_weight,
            voice_weight,
            gauges.snr_db,
            light,
            fps,
            lost,
        )

    def attempt(
        self, cancel: threading.Event, trial: bool = False, unhurried: bool = False, language: Language | None = None
    ) -> LoggedAttempt:
        """Listen, decide and log. Nobody is told of a decision that could not be logged.

        The digits are drawn here, serve this attempt alone, and reach the screen only in its gauges.
        """
        permit = Permit(paused=False, claim=None) if trial else self.door.begin(Credential.BIOMETRICS)
        report = self._log_trial if trial else self.door.present_biometrics
        if permit.paused:
            return report(Detail(Decision(Outcome.INCONCLUSIVE, Reason.PAUSED)))
        before, asks_digits = self.pipeline.drops.so_far(), self.site.settings.asks_digits
        if asks_digits and cancel.wait(self._asked_s + _NEW_DIGITS_AFTER_S - time.monotonic()):
            raise CancelledError
        prompts = _Prompts(UNHURRIED if unhurried else USUAL, cancel, language or self.site.settings.language)
        abandoned = Detail(Decision(Outcome.INCONCLUSIVE, Reason.ABANDONED))
        try:
            detail = self._give_prompts(prompts, permit.claim)
        except CancelledError:
            detail = abandoned
        except CaptureInterruptedError as interruption:
            detail = Detail(Decision(Outcome.INCONCLUSIVE, interruption.reason))
        except Exception:
            _log.exception("the attempt failed")
            detail = Detail(Decision(Outcome.INCONCLUSIVE, Reason.ERROR))
        finally:
            self.gauges, self.is_asking_more = None, False
        drops = self.pipeline.drops.so_far() - before
        # A grant that does not come tells of a refusal. So it counts however the attempt ended.
        refusal = prompts.refusal if cancel.is_set() or detail.decision.person is None else None
        if cancel.is_set():
            if refusal or asks_digits:
                report(replace(refusal or abandoned, drops=drops))
            raise CancelledError
        logged = report(replace(refusal or detail, drops=drops))
        if prompts.attempts and (judged := prompts.attempts[-1].judged):
            self.learner.consider(judged, logged)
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

    def _give_prompts(self, prompts: _Prompts, claim: int | None) -> Detail:
        """The first prompt, and at once a second if that leaves doubt and the settings allow one."""
        settings, kind = self.site.settings, self.first_prompt
        may_ask_more = settings.allows_second_prompt
        question = Question(new_prompt() if settings.asks_digits else "", phrase=kind is not Challenge.ONLY)
        self._ask(kind, question, prompts.language)
        attempt = self.recogniser.begin(claim, question if question.digits else None, self.door.is_member_paused)
        judged = self._hear(attempt, question, prompts, may_ask_more)
        if judged.decision.wants_more and may_ask_more:
            question, self.is_asking_more = Question(new_prompt(), phrase=False), True
            self._ask(Challenge.ONLY, question, prompts.language)
            judged = self._hear(attempt.second_prompt(question.digits), question, prompts, may_ask_more=False)
        return judged.detail

    def _ask(self, kind: Challenge, question: Question, language: Language) -> None:
        """Show the digits, and speak the prompt if the door does. The time limit starts as they are shown."""
        is_spoken = self.site.settings.spoken_prompts
        if is_spoken:
            self._devices.play(spoken_instruction(kind, language))
        self._asked_s, self.gauges = time.monotonic(), Gauges(digits=question.digits)
        if is_spoken:
            self._devices.play(np.concatenate([*spoken_digits(question.digits, language), chime(None)]))

    def _hear(self, attempt: Attempt, question: Question, prompts: _Prompts, may_ask_more: bool) -> Judged:
        """Only digits have a time limit. The deadline is the usual one at any pace: `decide()` knows who is exempt."""
        prompts.attempts.append(attempt)
        shown_s = self._asked_s if question.digits else None
        deadline_s = math.inf if shown_s is None else shown_s + USUAL.answer_s
        with closing(self._listener.feed(question, prompts.cancel, prompts.pace, shown_s)) as feed:
            return attempt.run(feed, deadline_s, live=True, may_ask_more=may_ask_more)

    def _show(self, gauges: Gauges) -> None:
        self.gauges = gauges
