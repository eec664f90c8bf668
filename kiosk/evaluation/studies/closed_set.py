"""Chaudhari's measures, which know only members: identification, verification, and one after the other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kiosk.domain.scores import UNKNOWN
from kiosk.evaluation.protocol.conditions import Condition
from kiosk.evaluation.protocol.folds import ScoredRound
from kiosk.evaluation.protocol.metrics import equal_error_rate


@dataclass(frozen=True)
class ClosedSet:
    """Shares of 1. A clip without an answer is an error in identification, and inconclusive after verification."""

    trials: int
    identification_error: float
    correct: float
    inconclusive: float
    wrong: float
    claims: int
    verification_eer: float


def closed_set(scored: Sequence[ScoredRound], condition: Condition, stream: str, bar: float) -> ClosedSet | None:
    """Everyone is enrolled, and every clip claims each of them in turn. `bar` is τ for the raw discriminant."""
    named_rightly, verified, own = [], [], []
    others: list[float] = []
    for one in scored:
        for clip in one.probes:
            if clip.person in one.people:
                scores = one.scores[condition][clip].gallery if clip in one.scores[condition] else {}
                blank = np.full(len(one.people), UNKNOWN)
                identifying, verifying = scores.get(f"{stream}-id", blank), scores.get(stream, blank)
                named, speaker = identifying.argmax(), one.people.index(clip.person)
                named_rightly.append(named == speaker and identifying[named] > UNKNOWN)
                verified.append(verifying[named] > bar)
                own.append(verifying[speaker])
                others.extend(np.delete(verifying, speaker))
    if not others or max(own) == UNKNOWN:
        return None
    right, passed = np.array(named_rightly), np.array(verified)
    thresholds = np.unique([*own, *others])
    far = 1 - np.searchsorted(np.sort(others), thresholds) / len(others)
    frr = np.searchsorted(np.sort(own), thresholds) / len(own)
    return ClosedSet(
        trials=len(own),
        identification_error=float(1 - right.mean()),
        correct=float((right & passed).mean()),
        inconclusive=float(1 - passed.mean()),
        wrong=float((~right & passed).mean()),
        claims=len(own) + len(others),
        verification_eer=float(equal_error_rate(far, frr)),
    )
