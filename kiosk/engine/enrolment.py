"""What a set of takes must be before anyone is enrolled from it."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from kiosk.domain.decision import Reason
from kiosk.domain.errors import KioskError
from kiosk.domain.signals import Array
from kiosk.domain.utterance import Observation
from kiosk.domain.wording import EXPLANATIONS
from kiosk.engine.screening import poor
from kiosk.models.networks import mean_direction

FEWEST_TAKES = 3
MOST_TAKES = 30
# Cosines between two takes. One person's faces measure about 0.75 across sittings, and two people's about 0.2.
# One person's voices fall as low as 0.16 across moods, so only a voice that is quite unlike is caught.
_SAME_FACE_ABOVE = 0.4
_SAME_VOICE_ABOVE = 0.12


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
    if _differ(a.utterance.face_embeddings, b.utterance.face_embeddings, _SAME_FACE_ABOVE):
        raise KioskError(f"{second}: the face is not the one in {first}")
    if _differ(a.utterance.voice_embeddings, b.utterance.voice_embeddings, _SAME_VOICE_ABOVE):
        raise KioskError(f"{second}: the voice is not the one in {first}")


def _differ(a: Array, b: Array, same_above: float) -> bool:
    """A template of two people would let both in. Only the networks can tell from single takes."""
    return bool(len(a) and len(b) and mean_direction(a) @ mean_direction(b) < same_above)
