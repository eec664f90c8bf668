"""What people do at the kiosk. Each call blocks until it is done, so the window makes it on a worker thread."""

import importlib
import logging
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from kiosk.capture.source import Devices
from kiosk.decision.safety import VERIFIER
from kiosk.decision.screening import is_muted
from kiosk.domain.challenge import UNHURRIED, USUAL, Pace, Question, new_prompt
from kiosk.domain.decision import Decision, Outcome, Reason
from kiosk.domain.errors import CancelledError
from kiosk.domain.feature_set import Observation
from kiosk.domain.quality import Placement
from kiosk.domain.settings import Challenge, Language
from kiosk.door.credentials import NOT_TRIES
from kiosk.door.events import Credential, Permit
from kiosk.door.service import DoorService
from kiosk.engine.feed import Pulse
from kiosk.engine.site import Site
from kiosk.experts.catalogue import time_varying
from kiosk.features.mesh import FaceMesh
from kiosk.features.sample import Sample
from kiosk.features.vision import Vision
from kiosk.recognition.enrolment import check_pair, live_fault
from kiosk.recognition.recogniser import Judged, Recogniser
from kiosk.recognition.traces import face_quality, trace_of
from kiosk.runtime.listening import CaptureInterruptedError, Gauges, Listener, last_word_s
from kiosk.runtime.pipeline import CapturePipeline
from kiosk.runtime.placement import placement
from kiosk.runtime.prompts import chime, spoken_digits, spoken_instruction
from kiosk.store.log import Detail, LoggedAttempt
from kiosk.store.transaction import PERSON

_NEW_DIGITS_AFTER_S = 5.0  # or someone could draw again and again, until the digits suit a recording
_log = logging.getLogger(__name__)


class AttemptRunner:
    def __init__(self, site: Site, door: DoorService, devices: Devices) -> None:
        # The threads of the station are the parallelism; libraries' own pools would only fight them for two cores.
        threadpool_limits(1)
        cv2.setNumThreads(1)
        with ThreadPoolExecutor(1) as beside:
            recogniser = beside.submit(Recogniser, site)
            mesh = FaceMesh()
        self.site, self.recogniser, self._devices = site, recogniser.result(), devices
        self.door = door
        self.gauges: Gauges | None = None  # of the take in progress
        self._asked_s = -_NEW_DIGITS_AFTER_S
        self._weigher = time_varying(self.recogniser.matcher.comparators.background)
        self.pipeline = CapturePipeline(devices, Vision(self.recogniser.networks, mesh), site.settings.sound_delay_s)
        self._listener = Listener(self.pipeline, self._weigher, lambda gauges: setattr(self, "gauges", gauges))

    @property
    def placement(self) -> Placement:
        picture = self.pipeline.live_picture
        return placement(*picture) if picture else Placement.NOBODY

    def pulse(self) -> Pulse:
        """The signal at this moment. Between takes there is only the best face."""
        pipeline, gauges = self.pipeline, self.gauges
        picture = pipeline.live_picture
        best = max(picture[1].faces, key=face_quality, default=None) if picture else None
        gauges = gauges or Gauges(face_quality(best) if best else 0)
        light = best.brightness if best else picture[1].brightness if picture else 0
        phi, psi = gauges.weights or (None, None)
        fps, lost = pipeline.fps if picture else 0, pipeline.drops.so_far().total()
        return Pulse(time.time(), gauges.face, gauges.voice, gauges.lips, phi, psi, gauges.snr_db, light, fps, lost)

    def attempt(
        self, cancel: threading.Event, trial: bool = False, unhurried: bool = False, language: Language | None = None
    ) -> LoggedAttempt:
        """Listen, decide and log. Nobody is told of a decision that could not be logged.

        The digits are drawn here, serve this take alone, and reach the screen only in its gauges.
        """
        before, settings = self.pipeline.drops.so_far(), self.site.settings
        question = Question(new_prompt() if settings.asks_digits else "", settings.challenge is not Challenge.ONLY)
        permit = Permit(paused=False, claim=None) if trial else self.door.begin(Credential.BIOMETRICS)
        report = self._log_trial if trial else self.door.present_biometrics
        if permit.paused:
            return report(Detail(Decision(Outcome.INCONCLUSIVE, Reason.PAUSED)))
        if question.digits and cancel.wait(self._asked_s + _NEW_DIGITS_AFTER_S - time.monotonic()):
            raise CancelledError
        abandoned, verdicts = Detail(Decision(Outcome.INCONCLUSIVE, Reason.ABANDONED)), list[Detail]()
        try:
            self._ask(question, language or settings.language)
            detail = self._judge(question, permit.claim, UNHURRIED if unhurried else USUAL, cancel, verdicts)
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
        # A grant that does not come tells of a refusal. So one counts however the take ended, or tries would be free.
        refusal = next((verdict for verdict in verdicts if self._is_refused(verdict.decision)), None)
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
        """Its libraries take a second to import, which nobody should wait for after their last take."""
        for module in ("kiosk.models.hmm_training", "sklearn.mixture"):
            importlib.import_module(module)

    def enrolment_sample(
        self, digits: str, others: Sequence[tuple[str, Observation]], cancel: threading.Event, unhurried: bool = False
    ) -> Observation | Reason:
        """A good take of these digits, or without any of the phrase; or why it must be done again."""
        try:
            sample = self._listener.listen(
                Question(digits, phrase=not digits), cancel, UNHURRIED if unhurried else USUAL
            )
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

    def _is_refused(self, decision: Decision) -> bool:
        """A paused member's match is a refusal like any other, or its timing would tell that it matched."""
        if decision.person is not None:
            return self.door.is_member_paused(decision.person)
        return decision.reason not in NOT_TRIES

    def _ask(self, question: Question, language: Language) -> None:
        """The time limit runs from when the digits can first be known."""
        settings = self.site.settings
        if settings.spoken_prompts:
            self._devices.play(spoken_instruction(settings.challenge, language))
        self._asked_s, self.gauges = time.monotonic(), Gauges(digits=question.digits)
        if settings.spoken_prompts:
            self._devices.play(np.concatenate([*spoken_digits(question.digits, language), chime(None)]))

    def _judge(
        self, question: Question, claim: int | None, pace: Pace, cancel: threading.Event, verdicts: list[Detail]
    ) -> Detail:
        """What the person is told. The take is judged once, into `verdicts`.

        A grant need not wait for the silence to last; a refusal does, or it would tell that the digits were right.
        """
        recogniser = self.recogniser
        attempt = recogniser.begin(claim, question if question.digits else None)

        def at_pause(sample: Sample) -> bool:
            if not verdicts and attempt.at_pause(sample):
                verdicts.append(self.detail_of(sample, recogniser.conclude(attempt, sample)))
            return (
                bool(verdicts)
                and verdicts[0].decision.person is not None
                and not self._is_refused(verdicts[0].decision)
            )

        sample = self._listener.listen(question, cancel, pace, self._asked_s if question.digits else None, at_pause)
        if not verdicts:
            verdicts.append(self.detail_of(sample, recogniser.conclude(attempt, sample)))
        (detail,) = verdicts
        if is_muted(sample):
            return replace(detail, decision=Decision(Outcome.INCONCLUSIVE, Reason.MUTED))
        person = self.site.store.directory().get(PERSON, detail.decision.person) if pace is UNHURRIED else None
        if (
            question.digits
            and last_word_s(sample) > self._asked_s + USUAL.answer_s
            and not (person and person.more_time)
        ):
            return Detail(Decision(Outcome.INCONCLUSIVE, Reason.TIMEOUT))
        return detail

    def detail_of(self, sample: Sample, judged: Judged) -> Detail:
        gallery, candidate = self.recogniser.gallery, judged.decision.candidate or 0
        template = gallery[candidate].get(VERIFIER) if candidate in gallery else None
        trace = trace_of(sample, judged.seen, self._weigher, template)
        return Detail(judged.decision, trace, findings=judged.findings.as_json() if judged.findings else None)
