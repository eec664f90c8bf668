"""What people do at the kiosk. Each call blocks until it is done, so the window makes it on a worker thread."""

import importlib
import logging
import threading
from collections.abc import Sequence

import cv2
from threadpoolctl import threadpool_limits

from kiosk.capture.source import Devices
from kiosk.domain.decision import Decision, Outcome, Reason, Trace
from kiosk.domain.errors import CancelledError
from kiosk.domain.person import Person
from kiosk.domain.utterance import Observation
from kiosk.engine.enrolment import check_pair, live_fault
from kiosk.engine.listening import Gauges, InterruptedTakeError, listen
from kiosk.engine.recogniser import Recogniser
from kiosk.engine.site import Site
from kiosk.engine.station import Station
from kiosk.engine.traces import face_quality, trace_of
from kiosk.experts.catalogue import time_varying
from kiosk.features.take import Take
from kiosk.features.vision import Vision
from kiosk.fusion.safety import VERIFIER
from kiosk.store.log import Attempt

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
        self._weigher = time_varying(self.recogniser.panel.background)
        self.station = Station(devices, Vision(self.recogniser.networks))

    @property
    def face_in_view(self) -> float:
        """The quality of the best face, 0 to 1, by which a person can place themselves before a take."""
        picture = None if self.station.camera_problem else self.station.picture
        return max(map(face_quality, picture[1].faces), default=0.0) if picture else 0.0

    def attempt(self, cancel: threading.Event, trial: bool = False) -> Attempt:
        """Listen, decide and log. Nobody is told of a decision that could not be logged."""
        before = self.station.drops.so_far()
        try:
            take = self._listen(cancel)
            decision, seen = self.recogniser.identify(take)
            template = self.recogniser.gallery.get(decision.candidate or 0, {}).get(VERIFIER)
            trace = trace_of(take, seen.utterance, seen.start_s, self._weigher, template)
        except CancelledError:
            raise
        except InterruptedTakeError as interruption:
            decision, trace = Decision(Outcome.INCONCLUSIVE, interruption.reason), Trace()
        except Exception:
            _log.exception("the attempt failed")
            decision, trace = Decision(Outcome.INCONCLUSIVE, Reason.ERROR), Trace()
        if cancel.is_set():
            raise CancelledError
        return self.site.log.record(decision, trace, self.station.drops.so_far() - before, trial)

    def enrolment_take(self, earlier: Sequence[Observation], cancel: threading.Event) -> Observation | Reason:
        """A good take, or why it must be done again."""
        try:
            seen = self._listen(cancel).observe(self.recogniser.networks)
        except InterruptedTakeError as interruption:
            return interruption.reason
        if fault := live_fault(seen):
            return fault
        for number, take in enumerate(earlier, 1):
            check_pair((f"take {number}", take), ("This take", seen))
        return seen

    def enrol(self, name: str, takes: Sequence[Observation]) -> tuple[Person, str]:
        labelled = [(f"take {number}", take) for number, take in enumerate(takes, 1)]
        return self.recogniser.enrol(name, labelled, same_phrase=True)

    def _listen(self, cancel: threading.Event) -> Take:
        try:
            return listen(self.station, self._weigher, lambda gauges: setattr(self, "gauges", gauges), cancel)
        finally:
            self.gauges = None
