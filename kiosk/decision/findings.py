"""All that was measured of an attempt, from which any policy's decision follows. The log keeps it for replays."""

from dataclasses import dataclass, replace
from typing import Any

from pydantic import TypeAdapter

from kiosk.decision.judgement import identity, screened
from kiosk.decision.safety import Policy
from kiosk.domain.decision import Decision, Outcome, Reason
from kiosk.domain.quality import Quality
from kiosk.domain.scores import Scores
from kiosk.fusion.rule_parser import parse_rule


@dataclass(frozen=True)
class Part:
    """The phrase, or the digits."""

    numbers: tuple[int, ...]
    scores: Scores
    reading: bool = False

    def judged(self, policy: Policy, claim: int | None) -> Decision:
        return identity(self.scores, self.numbers, replace(policy, strict_voice=self.reading), claim)


@dataclass(frozen=True)
class Challenged:
    reader: int  # whose models heard the digits
    has_digits: bool
    right: bool
    digits: Part | None = None  # where they followed a phrase


@dataclass(frozen=True)
class Findings:
    main: Part
    qualities: tuple[Quality, ...]  # the whole take's first
    claim: int | None = None
    challenged: Challenged | None = None

    def decision(self, policy: Policy) -> Decision:
        decision, challenged = self.main.judged(policy, self.claim), self.challenged
        if challenged is None:
            return screened(decision, self.qualities)
        if challenged.digits:
            second = challenged.digits.judged(replace(policy, rule=parse_rule("kiosk")), challenged.reader)
            decision = replace(decision, digits_evidence=second.evidence)
            if second.reason is Reason.CONTRADICTION:
                decision = _refused(decision, Outcome.DENIED, Reason.CONTRADICTION)
            elif second.person is None:
                decision = _refused(decision, Outcome.INCONCLUSIVE, Reason.OTHER_READER)
        if challenged.has_digits and not challenged.right:
            decision = _refused(decision, Outcome.DENIED, Reason.WRONG_DIGITS)
        if decision.candidate != challenged.reader:
            decision = _refused(decision, Outcome.INCONCLUSIVE, Reason.UNVERIFIED)
        decision = screened(replace(decision, challenge=challenged.right), self.qualities)
        return decision if challenged.has_digits else _refused(decision, Outcome.INCONCLUSIVE, Reason.NO_DIGITS)

    def as_json(self) -> dict[str, Any]:
        return dict(_JSON.dump_python(self, mode="json"))

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Findings":
        return _JSON.validate_python(data)


_JSON = TypeAdapter(Findings)


def _refused(decision: Decision, outcome: Outcome, reason: Reason) -> Decision:
    """An earlier refusal keeps its reason."""
    return decision if decision.person is None else replace(decision, outcome=outcome, reason=reason)
