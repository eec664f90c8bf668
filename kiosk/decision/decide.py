"""The one place where an attempt on biometrics gets its outcome. Access rules follow, in the door controller."""

from dataclasses import replace

from kiosk.decision.checks import CHECKS, Case
from kiosk.decision.comparison import compare
from kiosk.decision.findings import Findings
from kiosk.decision.policy import DIGITS_RULE, Policy
from kiosk.decision.screening import signal_advice
from kiosk.domain.decision import Decision, Outcome, Reason
from kiosk.liveness.lip_motion import lips_moved

# Every other refusal is inconclusive: the person may well be a member, and should try again.
DENIALS = (
    Reason.NO_MATCH,
    Reason.CONTRADICTION,
    Reason.FACE_CHANGED,
    Reason.WRONG_DIGITS,
    Reason.NOBODY_ENROLLED,
    Reason.MEMBER_PAUSED,
)
_FAULTS_OF_THE_SITE = (Reason.ERROR, Reason.NOBODY_ENROLLED)  # no better signal would mend these


def decide(findings: Findings, policy: Policy) -> Decision:
    """Grant only if none of `CHECKS` fails. The first that fails gives the `failure`.

    The `advice` comes from the signal alone. In a refusal it takes the failure's place as the `reason`, whichever check
    failed, so that what the person is told reveals nothing of how near they came.

    A first prompt `wants_more` speech where the cascade is in doubt and every other check has passed.
    """
    case = case_of(findings, policy)
    results = {check.name: passed for check in CHECKS if (passed := check.passes(case)) is not None}
    failed = [check for check in CHECKS if not results.get(check.name, True)]
    failure = failed[0].reason if failed else None
    is_in_doubt = bool(failed) and all(check.more_may_mend for check in failed) and case.main.by_door_cascade
    advice = signal_advice(findings)

    if failure is None:
        outcome, reason = Outcome.GRANTED, Reason.MATCH
    elif advice and failure not in _FAULTS_OF_THE_SITE:
        outcome, reason = Outcome.INCONCLUSIVE, advice
    else:
        outcome, reason = Outcome.DENIED if failure in DENIALS else Outcome.INCONCLUSIVE, failure

    main, cascade = case.main, case.main.cascade
    digits = main if case.phrase else case.digits
    return Decision(
        outcome,
        reason,
        failure=failure,
        advice=advice,
        checks=results,
        wants_more=is_in_doubt and findings.earlier is None,
        prompts=1 if findings.earlier is None else 2,
        candidate=main.candidate,
        score=main.score,
        evidence=main.evidence,
        digits_evidence=digits.evidence if digits else None,
        decided_by=cascade.decided_by,
        lineup=cascade.lineup,
        path=cascade.path,
        votes=cascade.votes,
        abstentions=findings.main.scores.abstentions,
        lip_motion=_lip_motion(findings),
        challenge=findings.challenged.right if findings.challenged else None,
    )


def case_of(findings: Findings, policy: Policy) -> Case:
    """Under the door's own cascade the digits name the candidate, since a phrase could have been recorded."""
    challenged, main = findings.challenged, compare(findings.main, policy, findings.claim)
    if not (challenged and challenged.digits):
        return Case(findings, main)
    if main.by_door_cascade and (digits := compare(challenged.digits, policy, findings.claim)).by_door_cascade:
        return Case(findings, digits, phrase=compare(findings.main, policy, claim=digits.candidate))
    return Case(findings, main, compare(challenged.digits, replace(policy, rule=DIGITS_RULE), claim=challenged.reader))


def _lip_motion(findings: Findings) -> bool | None:
    """False if the lips were still in any part; otherwise None if some part had no face or no speech to judge."""
    moved = [lips_moved(quality) for quality in findings.qualities]
    if False in moved:
        return False
    return None if None in moved else True
