"""Identity and signal together: the one path by which the door, the command line and the evaluation decide."""

from collections.abc import Sequence
from dataclasses import replace

from kiosk.domain.decision import Decision, Outcome, Reason
from kiosk.domain.scores import Scores
from kiosk.domain.utterance import Quality
from kiosk.engine.screening import poor, unusable
from kiosk.fusion.safety import Policy, decide
from kiosk.liveness.lip_motion import lips_moved


def judge(
    scores: Scores, quality: Quality, numbers: Sequence[int], policy: Policy, claim: int | None = None
) -> Decision:
    decision = replace(decide(scores, numbers, policy, claim), lip_motion=lips_moved(quality))
    if decision.reason in (Reason.NOBODY_ENROLLED, Reason.ERROR):
        return decision
    fault = unusable(quality) if decision.outcome is Outcome.GRANTED else poor(quality)
    return replace(decision, outcome=Outcome.INCONCLUSIVE, reason=fault) if fault else decision
