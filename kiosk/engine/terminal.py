"""What people do at the kiosk. Each call blocks until it is done, so the window makes it on a worker thread."""

import importlib
import logging
import threading
import time
from collections.abc import Sequence
from datetime import UTC, datetime

import cv2
from threadpoolctl import threadpool_limits

from kiosk.capture.source import Devices
from kiosk.domain.challenge import ANSWER_WITHIN_S, Question, new_prompt
from kiosk.domain.decision import Decision, Outcome, Reason, Trace
from kiosk.domain.errors import CancelledError
from kiosk.domain.person import Person
from kiosk.domain.settings import Challenge
from kiosk.domain.utterance import Observation
from kiosk.engine.enrolment import Takes, check_pair, live_fault
from kiosk.engine.listening import Gauges, InterruptedTakeError, listen
from kiosk.engine.office.people import Details
from kiosk.engine.recogniser import Recogniser
from kiosk.engine.site import Site
from kiosk.engine.station import Station
from kiosk.engine.traces import face_quality, trace_of
from kiosk.experts.catalogue import time_varying
from kiosk.features.take import Take
from kiosk.features.vision import Vision
from kiosk.fusion.safety import VERIFIER
from kiosk.store.log import Attempt, Detail

_NEW_DIGITS_AFTER_S = 5.0  # or someone could draw again and again, until the digits suit a recording
_log = logging.getLogger(__name__)


class Terminal:
    def __init__(self, site: Site, devices: Devices) -> None:
        importlib.import_module("kiosk.models.hmm_training")  # now, or the first enrolment would stall the video
        # The threads of the station are the parallelism; libraries' own pools would only fight them for two cores.
        threadpool_limits(1)
        cv2.setNumThreads(1)
        self.site = site
        self.recogniser = Recogniser(site)
        self.gauges: Gauges | None = None  # of the take in progress
        self._asked_s = -_NEW_DIGITS_AFTER_S
        self._weigher = time_varying(self.recogniser.examiner.panel.background)
        self.station = Station(devices, Vision(self.recogniser.networks))

    @property
    def face_in_view(self) -> float:
        """The quality of the best face, 0 to 1, by which a person can place themselves before a take."""
        picture = None if self.station.camera_problem else self.station.picture
        return max(map(face_quality, picture[1].faces), default=0.0) if picture else 0.0

    def attempt(self, cancel: threading.Event, trial: bool = False) -> Attempt:
        """Listen, decide and log. Nobody is told of a decision that could not be logged.

        The digits are drawn here, serve this take alone, and reach the screen only in its gauges.
        """
        before, challenge = self.station.drops.so_far(), self.site.settings.challenge
        question = Question("" if challenge is Challenge.OFF else new_prompt(), challenge is not Challenge.ONLY)
        doorway, now = self.site.doorway, datetime.now(UTC)
        claim = None if trial else doorway.claim(now)
        if not trial and doorway.paused_s(now):
            return doorway.conclude(Decision(Outcome.INCONCLUSIVE, Reason.PAUSED), Trace(), {})
        if question.digits and cancel.wait(self._asked_s + _NEW_DIGITS_AFTER_S - time.monotonic()):
            raise CancelledError
        self._asked_s, abandoned = time.monotonic(), Decision(Outcome.INCONCLUSIVE, Reason.ABANDONED)
        try:
            take = self._listen(question, cancel, ANSWER_WITHIN_S if question.digits else None)
            decision, seen = self.recogniser.identify(take, claim, question if question.digits else None)
            template = self.recogniser.gallery.get(decision.candidate or 0, {}).get(VERIFIER)
            trace = trace_of(take, seen.utterance, seen.start_s, self._weigher, template)
        except CancelledError:
            decision, trace = abandoned, Trace()
        except InterruptedTakeError as interruption:
            decision, trace = Decision(Outcome.INCONCLUSIVE, interruption.reason), Trace()
        except Exception:
            _log.exception("the attempt failed")
            decision, trace = Decision(Outcome.INCONCLUSIVE, Reason.ERROR), Trace()
        if cancel.is_set():
            if question.digits:
                self.site.log.record(Detail(abandoned), None, trial)
            raise CancelledError
        return doorway.conclude(decision, trace, self.station.drops.so_far() - before, trial)

    def enrolment_take(
        self, digits: str, earlier: Sequence[Observation], cancel: threading.Event
    ) -> Observation | Reason:
        """A good take of these digits, or without any of the phrase; or why it must be done again."""
        try:
            seen = self.recogniser.observe(self._listen(Question(digits, phrase=not digits), cancel))
        except InterruptedTakeError as interruption:
            return interruption.reason
        if fault := live_fault(seen, reading=bool(digits)):
            return fault
        for number, take in enumerate(earlier, 1):
            check_pair((f"take {number}", take), ("This take", seen))
        return seen

    def enrol(
        self, who: Details | Person, takes: Sequence[tuple[str, Observation]], actor: str, override: bool = False
    ) -> tuple[Person, str | None]:
        """A newcomer, who gets a PIN, or a member again. Each take follows its digits, of which a phrase has none."""
        labelled = [(digits, (f"take {number}", take)) for number, (digits, take) in enumerate(takes, 1)]
        checked = Takes([t for digits, t in labelled if not digits], True, [pair for pair in labelled if pair[0]])
        return self.recogniser.enrol(who, checked, actor, override)

    def _listen(self, question: Question, cancel: threading.Event, within_s: float | None = None) -> Take:
        try:
            return listen(self.station, self._weigher, question, within_s, lambda g: setattr(self, "gauges", g), cancel)
        finally:
            self.gauges = None
