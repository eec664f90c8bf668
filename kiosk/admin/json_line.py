"""A decision as the JSON line that programs read."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from kiosk.domain.decision import Decision


def json_line(clip: str | None, decision: Decision, names: Mapping[int, str], **extra: Any) -> str:
    def name(number: int | None) -> str | None:
        return None if number is None else names.get(number)

    report = {
        "clip": clip,
        "decision": decision.outcome,
        "person": name(decision.person),
        "number": decision.person,
        "reason": decision.reason,
        "candidate": name(decision.candidate),
        "score": decision.score,
        "evidence": decision.evidence and asdict(decision.evidence),
        "digits_evidence": decision.digits_evidence and asdict(decision.digits_evidence),
        "prompts": decision.prompts,
        "wants_more": decision.wants_more,
        "decided_by": decision.decided_by,
        "path": decision.path,
        "experts": {key: asdict(vote) | {"candidate": name(vote.candidate)} for key, vote in decision.votes.items()},
        "abstained": dict(decision.abstentions),
        "checks": {"lip_motion": decision.lip_motion, "lip_sync": decision.lip_sync, "challenge": decision.challenge},
        "ms": {"decision": round(decision.ms, 1)},
    }
    return json.dumps(report | extra, allow_nan=False)
