"""One attempt, from the first sound to the decision. The door, `identify`, the studies and the benchmark all run it."""

import logging
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Protocol, TypeAlias

import numpy as np

from kiosk.decision.decide import decide
from kiosk.decision.findings import UNSCORED, Findings
from kiosk.decision.policy import VERIFIER
from kiosk.domain.challenge import Question
from kiosk.domain.decision import Decision, Trace
from kiosk.domain.feature_set import FeatureSet
from kiosk.domain.person import Person
from kiosk.features.sample import Sample
from kiosk.features.summary import observe
from kiosk.recognition.analysis import Analysis
from kiosk.recognition.gallery import Gallery
from kiosk.recognition.matcher import Matcher
from kiosk.recognition.pauses import capture, is_muted, last_word_s
from kiosk.recognition.second_prompt import FirstPrompt
from kiosk.recognition.traces import trace_of
from kiosk.store.log import Detail

_log = logging.getLogger(__name__)


IsPaused: TypeAlias = Callable[[int], bool]  # whether a member's biometrics are paused after failed attempts


def nobody_is_paused(_: int) -> bool:
    return False


class Members(Protocol):
    """The people whom an attempt is compared with."""

    @property
    def gallery(self) -> Gallery: ...

    def refresh(self) -> bool:
        """Bring the gallery up to date, and return whether it changed."""

    def person(self, number: int) -> Person | None: ...


@dataclass(frozen=True)
class FixedGallery:
    """Members who are templates alone, with no store behind them, as in a study."""

    gallery: Gallery

    def refresh(self) -> bool:
        return False

    def person(self, number: int) -> None:
        return None


@dataclass(frozen=True)
class Judged:
    decision: Decision
    findings: Findings
    trace: Trace
    digits: FeatureSet | None = None  # the features of the digits, to learn from; they are never logged

    @property
    def detail(self) -> Detail:
        """As the log keeps it."""
        return Detail(self.decision, self.trace, findings=self.findings.as_json())


class Attempt:
    """It serves once. Without a `question` the sample is a phrase alone; with a `claim`, only that member can match."""

    def __init__(
        self,
        matcher: Matcher,
        members: Members,
        claim: int | None = None,
        question: Question | None = None,
        is_paused: IsPaused = nobody_is_paused,
        first: FirstPrompt | None = None,
    ) -> None:
        self._is_paused = is_paused
        self._matcher, self._members, self._claim = matcher, members, claim
        self._analysis = Analysis(matcher, members.gallery, claim, question, first)
        # The judgement of the speech, once there is one. It outlives a feed that fails or is cancelled afterwards.
        self.judged: Judged | None = None

    def second_prompt(self, digits: str) -> "Attempt":
        """The attempt that hears these further digits, and adds their evidence. This one must have wanted more."""
        first = self._analysis.as_first_prompt
        if first is None:
            raise ValueError("no digits were heard that a second prompt could add to")
        question = Question(digits, phrase=False)
        return Attempt(self._matcher, self._members, self._claim, question, self._is_paused, first)

    def run(
        self, feed: Iterable[Sample], deadline_s: float = math.inf, live: bool = False, may_ask_more: bool = False
    ) -> Judged:
        """Follow the feed until the speech ends, and decide. Speech after `deadline_s`, on the feed's clock, is late.

        The speech is judged once only: at the first pause after the digits have plainly been read, or else at the end.
        A grant ends the attempt there and then. A refusal waits for the silence, or its haste would tell an attacker
        that the digits were right. Doubt ends it at once too, if the caller `may_ask_more`.

        Lips that speak in digital silence mean a muted microphone if the feed is `live`, and otherwise just no speech.
        """

        def ends_early(sample: Sample) -> bool:
            if self.judged:
                return False
            try:
                if not self._analysis.at_pause(sample):
                    return False
                self.judged = self._judge(sample)
            except FloatingPointError:
                self.judged = self._scoring_failed(sample)
            decision = self._at_the_end(self.judged, sample, deadline_s, live).decision
            return decision.person is not None or (decision.wants_more and may_ask_more)

        sample = capture(feed, ends_early)
        self.judged = self.judged or self._judge(sample)
        return self._at_the_end(self.judged, sample, deadline_s, live)

    def _judge(self, sample: Sample) -> Judged:
        started_s, policy, gallery = time.perf_counter(), self._matcher.policy, self._members.gallery
        if self._members.refresh():
            self._analysis.forget()
        try:
            with np.errstate(invalid="raise"):
                findings, seen = self._analysis.findings(sample)
                findings = self._with_records(findings)
                decision = decide(findings, policy)
                is_hopeful = decision.person is not None or decision.wants_more
                if is_hopeful and decision.candidate is not None and self._is_paused(decision.candidate):
                    findings = replace(findings, paused=True)
                    decision = decide(findings, policy)
        except FloatingPointError:
            return self._scoring_failed(sample)
        decision = replace(decision, ms=1000 * (time.perf_counter() - started_s))
        template = None if decision.candidate is None else gallery[decision.candidate].get(VERIFIER)
        trace = trace_of(sample, seen, self._matcher.time_varying, template)
        return Judged(decision, findings, trace, self._analysis.digits)

    def _scoring_failed(self, sample: Sample) -> Judged:
        _log.exception("scoring failed")
        seen = observe(sample, None)
        findings = Findings(UNSCORED, (seen.quality,), self._claim, scoring_failed=True)
        trace = trace_of(sample, seen, self._matcher.time_varying, None)
        return Judged(decide(findings, self._matcher.policy), findings, trace)

    def _with_records(self, findings: Findings) -> Findings:
        """Add what the checks need from the records of the members on the shortlist."""
        people = [person for number in findings.main.numbers if (person := self._members.person(number))]
        loaded = self._matcher.network_names
        return replace(
            findings,
            given_more_time=tuple(person.number for person in people if person.more_time),
            lacking_networks=tuple(person.number for person in people if person.networks not in ("", loaded)),
        )

    def _at_the_end(self, judged: Judged, sample: Sample, deadline_s: float, live: bool) -> Judged:
        """Decide on the same scores with what only the sample's end shows: a late answer, or a muted microphone."""
        late, muted = last_word_s(sample) > deadline_s, live and is_muted(sample)
        if not (late or muted):
            return judged
        findings = replace(judged.findings, late=late, muted=muted)
        decision = replace(decide(findings, self._matcher.policy), ms=judged.decision.ms)
        return replace(judged, decision=decision, findings=findings)
