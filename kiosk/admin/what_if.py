"""Past attempts decided again, from their stored scores, under another rule or security level."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from kiosk.decision.decide import decide
from kiosk.decision.findings import Findings
from kiosk.decision.policy import Policy
from kiosk.domain.decision import Decision, Reason
from kiosk.domain.events import Event, Filter, Kind
from kiosk.domain.settings import Settings
from kiosk.experts.classifiers import parse_rule
from kiosk.recognition.fitted import site_fitted
from kiosk.store.log import LoggedAttempt
from kiosk.store.site import Site

LATEST = 2000  # attempts that are replayed
# Release 0.2 logged findings that do not show these two, so a replay would overlook them.
_NOT_BY_SCORES = (Reason.NETWORKS_MISSING, Reason.MUTED)


@dataclass(frozen=True)
class Changed:
    event: Event
    now: Decision
    then: Decision

    @property
    def is_left_in_doubt(self) -> bool:
        """The proposal leaves this first prompt in doubt, and no second was heard that could settle it."""
        return self.then.wants_more


@dataclass(frozen=True)
class Replay:
    """What other settings would change in past attempts. It is on identity alone, without the access rules."""

    attempts: int
    changed: Sequence[Changed]
    unscored: frozenset[str]  # experts of the rule that no attempt has a score from
    only_latest: bool
    asks_more: bool  # under the proposal, the door gives a second prompt in doubt
    with_second_prompt: int  # of the attempts; the log has only the scores of both prompts together

    @property
    def summary(self) -> str:
        if not self.attempts:
            return "No attempt in this period has scores to replay."
        opened = sum(change.then.person is not None for change in self.changed)
        words = (
            f"Of {self.attempts:,} attempts, {opened:,} more would be let in and {len(self.changed) - opened:,} fewer."
        )
        words = words if self.changed else f"None of {self.attempts:,} attempts would change."
        if self.asks_more and (in_doubt := sum(change.is_left_in_doubt for change in self.changed)):
            words += f" Of those refused, {in_doubt:,} would be asked for five more digits, and might still be let in."
        if self.with_second_prompt:
            words += f" {self.with_second_prompt:,} had a second prompt, and were replayed on both prompts together."
        if self.only_latest:
            words += f" Only the latest {LATEST:,} were read."
        if self.unscored:
            words += f" No scores are stored for {', '.join(sorted(self.unscored))}, so they were left out of the rule."
        return words


def replay(site: Site, wanted: Filter, proposed: Settings) -> Replay:
    """Against the same attempts under the present settings, so that only the proposal makes a difference."""
    calibration = site_fitted(site.settings)[1]
    now, then = (Policy(parse_rule(s.rule), calibration, s.false_accept_rate) for s in (site.settings, proposed))
    count, with_second_prompt, changed, scored = 0, 0, [], set[str]()
    events = site.log.find(replace(wanted, kinds=(Kind.ATTEMPT,)), LATEST, detail=True)
    for event in events:
        detail = LoggedAttempt.of(event).detail
        if detail.findings and detail.decision.reason not in _NOT_BY_SCORES:
            findings = Findings.from_json(detail.findings)
            count, change = count + 1, Changed(event, decide(findings, now), decide(findings, then))
            scored.update(findings.main.scores.gallery)
            if findings.earlier:
                with_second_prompt += 1
            if change.now.person != change.then.person:
                changed.append(change)
    unscored = then.rule.experts - scored
    return Replay(count, changed, unscored, len(events) == LATEST, proposed.allows_second_prompt, with_second_prompt)
