"""What a set of takes must be before anyone is enrolled from it."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from kiosk.domain.decision import Reason
from kiosk.domain.errors import KioskError
from kiosk.domain.utterance import Observation, Utterance
from kiosk.domain.wording import EXPLANATIONS
from kiosk.engine.screening import poor
from kiosk.models.networks import unit

FEWEST_TAKES = 3
MOST_TAKES = 30
_SAME_FACE_ABOVE = 0.4  # a cosine; two sittings of one person measure about 0.75, and two people about 0.2


def check_count(count: int) -> None:
    if not FEWEST_TAKES <= count <= MOST_TAKES:
        raise KioskError(f"enrolment needs {FEWEST_TAKES} to {MOST_TAKES} recordings, not {count}")


def live_fault(take: Observation) -> Reason | None:
    """A recording may be trimmed to its speech; a live take that starts or ends in mid-word was cut off."""
    return poor(take.quality) or (Reason.CUT_OFF if take.quality.cut_off else None)


def check_takes(takes: Sequence[tuple[str, Observation]]) -> None:
    """Each take comes with the label by which an error names it."""
    check_count(len(takes))
    for label, take in takes:
        if fault := poor(take.quality):
            raise KioskError(f"{label}: {EXPLANATIONS[fault].lower()}")
    for earlier, later in combinations(takes, 2):
        check_pair(earlier, later)


def check_pair(earlier: tuple[str, Observation], later: tuple[str, Observation]) -> None:
    (first, a), (second, b) = earlier, later
    if np.array_equal(a.utterance.mel, b.utterance.mel):
        raise KioskError(f"{second}: the same recording as {first}; each take must be a new one")
    if _different_faces(a.utterance, b.utterance):
        raise KioskError(f"{second}: the face is not the one in {first}")


def _different_faces(a: Utterance, b: Utterance) -> bool:
    """A template of two people would let both in. Only the face network can tell reliably."""
    if not (len(a.face_embeddings) and len(b.face_embeddings)):
        return False
    return bool(unit(a.face_embeddings.mean(axis=0)) @ unit(b.face_embeddings.mean(axis=0)) < _SAME_FACE_ABOVE)
