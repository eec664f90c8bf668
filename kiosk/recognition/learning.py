"""Learning from later days: which attempts are sure enough to be added to a member's templates.

Two rules keep anyone from walking a template towards themselves. A sample is judged against the enrolment alone, so
small steps do not add up. And whatever has been learnt moves a score by `embeddings.MOST_LEARNT_CHANGE` at most.
"""

import logging
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np

from kiosk.decision.comparison import Comparison, compare
from kiosk.decision.policy import DIGITS_RULE, Policy
from kiosk.domain.decision import Decision, Reason
from kiosk.domain.errors import KioskError
from kiosk.domain.feature_set import FeatureSet
from kiosk.experts.embeddings import face_direction, voice_direction
from kiosk.recognition.attempt import Judged
from kiosk.recognition.gallery import Gallery
from kiosk.recognition.matcher import Matcher
from kiosk.recognition.recogniser import Recogniser
from kiosk.store import later_samples
from kiosk.store.later_samples import LaterSample
from kiosk.store.log import LoggedAttempt

# How far a sample's face and voice must each pass the door's threshold, in standard deviations of impostors' scores.
# Chosen with the corpora of docs/learning.md in view, so that almost no other voice gets a sample in.
MARGIN = 0.9
HELD_FOR_S = 15 * 60  # between the grant and the storing of its sample, in case a duress PIN follows
_log = logging.getLogger(__name__)

Schedule: TypeAlias = Callable[[float, Callable[[], None]], None]  # does a job after so many seconds


def is_plain_grant(decision: Decision) -> bool:
    """Whether the door opened on biometrics alone, at the first prompt, in a good signal, to someone plainly live.

    A check of liveness that could not be made, or that counts only as evidence at the door, must have passed here.
    """
    opened = decision.person is not None and decision.reason is Reason.MATCH and decision.prompts == 1
    live = decision.challenge and decision.lip_motion and decision.lip_sync
    return bool(opened and live and all(decision.checks.values()) and decision.advice is None)


def is_sure(matcher: Matcher, gallery: Gallery, digits: FeatureSet, member: int) -> bool:
    """Whether both networks, knowing only the enrolments, name this member with `MARGIN` to spare."""
    part = matcher.measure(digits, gallery.as_enrolled(), claim=None, reading=True)
    # A poor signal may lower the door's thresholds. It lowers none here, since an attacker can bring their own noise.
    part = replace(part, scores=replace(part.scores, worse=np.zeros_like(part.scores.worse)))
    return passes_thresholds(compare(part, _with_margin(matcher.policy)), member)


def passes_thresholds(found: Comparison, member: int) -> bool:
    """Whether the candidate is this member, and the face, the voice and their sum each pass with no help from lips."""
    if found.candidate != member or (evidence := found.evidence) is None:
        return False
    pairs = (evidence.face, evidence.face_bar), (evidence.voice, evidence.voice_bar), (found.score, evidence.threshold)
    return all(value is not None and least is not None and value >= least for value, least in pairs)


def _with_margin(policy: Policy) -> Policy:
    """The site's policy for digits, with every score lowered by `MARGIN` on top of the site's own corrections."""
    calibration = policy.calibration
    corrections = {
        calibrator.name: calibrator.correction.model_copy(update={"level": calibrator.correction.level + MARGIN})
        for calibrator in (*calibration.face, *calibration.voice)
    }
    return replace(policy, rule=DIGITS_RULE, calibration=calibration.corrected(corrections))


def on_a_timer(delay_s: float, job: Callable[[], None]) -> None:
    """The job is dropped if the program ends first."""
    timer = threading.Timer(delay_s, job)
    timer.daemon = True
    timer.start()


class Learner:
    """It holds each sure sample in memory for `HELD_FOR_S`, and then stores it from another thread."""

    def __init__(self, recogniser: Recogniser, schedule: Schedule = on_a_timer) -> None:
        self._recogniser, self._schedule, self._store = recogniser, schedule, recogniser.site.store

    def consider(self, judged: Judged, answered: LoggedAttempt) -> None:
        """Call it on the recogniser's thread, once the door has answered. It never raises, and writes nothing."""
        try:
            member = answered.decision.person
            if member is not None and (sample := self._sure_sample(judged, answered, member)):
                self._schedule(HELD_FOR_S, partial(self._keep, member, sample))
        except Exception:
            _log.exception("nothing was learnt from the attempt")

    def _sure_sample(self, judged: Judged, answered: LoggedAttempt, member: int) -> LaterSample | None:
        """Only the digits are learnt from, since a phrase could have been recorded, or spliced from two voices."""
        recogniser, digits = self._recogniser, judged.digits
        if digits is None or answered.trial or judged.findings.claim is not None:
            return None
        person = recogniser.person(member)
        if person is None or not person.may_be_learnt_from or not is_plain_grant(answered.decision):
            return None
        if not later_samples.is_due(later_samples.samples_of(self._store, person), answered.at):
            return None
        if not is_sure(recogniser.matcher, recogniser.gallery, digits, member):
            return None
        return LaterSample(answered.at, person.enrolled_at, face_direction(digits), voice_direction(digits))

    def _keep(self, member: int, sample: LaterSample) -> None:
        try:
            later_samples.add(self._store, member, sample)
        except KioskError as error:
            _log.warning("a sample of member %d was not learnt: %s", member, error)
