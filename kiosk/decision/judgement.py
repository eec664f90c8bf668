"""Identity and signal together: the one path by which the door, the command line and the evaluation decide."""

from collections.abc import Sequence
from dataclasses import replace

from kiosk.decision.safety import Policy, decide
from kiosk.decision.screening import covered, poor, unusable
from kiosk.domain.decision import Decision, Outcome, Reason
from kiosk.domain.quality import Quality
from kiosk.domain.scores import Scores
from kiosk.liveness.continuity import face_changed
from kiosk.liveness.lip_motion import lips_moved
from kiosk.liveness.lip_sync import sync_evidence


def judge(
    scores: Scores, quality: Quality, numbers: Sequence[int], policy: Policy, claim: int | None = None
) -> Decision:
    return screened(identity(scores, numbers, policy, claim), [quality])


def identity(scores: Scores, numbers: Sequence[int], policy: Policy, claim: int | None = None) -> Decision:
    """Who it is, if the signal can be trusted: `screened` must follow."""
    sync = sync_evidence(scores, len(numbers), policy.calibration.synchrony)
    return decide(scores, numbers, policy, claim, sync)


def screened(decision: Decision, parts: Sequence[Quality]) -> Decision:
    """Advice depends on the signal alone, so that it never shows which check of identity failed."""
    moved = [lips_moved(quality) for quality in parts]
    decision = replace(decision, lip_motion=False if False in moved else None if None in moved else True)
    if decision.reason in (Reason.NOBODY_ENROLLED, Reason.ERROR):
        return decision
    if any(face_changed(quality, decision.lip_sync) for quality in parts):
        decision = replace(decision, outcome=Outcome.DENIED, reason=Reason.FACE_CHANGED)
    checks = (unusable,) if decision.outcome is Outcome.GRANTED else (unusable, poor, covered)
    fault = next((fault for check in checks for quality in parts if (fault := check(quality))), None)
    return replace(decision, outcome=Outcome.INCONCLUSIVE, reason=fault) if fault else decision
