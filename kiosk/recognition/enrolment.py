"""What a set of samples must be before anyone is enrolled from it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TypeAlias

import numpy as np

from kiosk.decision.screening import poor, poor_sound
from kiosk.domain.challenge import LENGTH
from kiosk.domain.decision import Reason
from kiosk.domain.errors import KioskError, MisreadError
from kiosk.domain.feature_set import Enrolment, Observation, Reading
from kiosk.domain.signals import Array
from kiosk.liveness.continuity import face_changed
from kiosk.liveness.digit_training import misread
from kiosk.models.networks import mean_direction
from kiosk.text.wording import EXPLANATIONS

Labelled: TypeAlias = tuple[str, Observation]  # with the label by which an error names it

FEWEST_TAKES = 3
MOST_TAKES = 30
_FEWEST_OF_EACH_DIGIT = 2
_SHORTEST_DIGIT_S = 0.12
_LEAST_VARIETY = 0.12
_SAME_SOUND_WITHIN = 0.02
# Cosines between two samples; chosen by inspection, not fitted.
# One person's faces measure about 0.75 across sittings, and two people's about 0.2.
# One person's voices fall as low as 0.16 across moods, so only a voice that is quite unlike is caught.
_SAME_FACE_ABOVE = 0.4
_SAME_VOICE_ABOVE = 0.12


@dataclass(frozen=True)
class EnrolmentSamples:
    phrases: Sequence[Labelled]
    same_phrase: bool
    readings: Sequence[tuple[str, Labelled]] = ()  # each with the digits that were read

    @classmethod
    def live(cls, takes: Sequence[tuple[str, Observation]]) -> "EnrolmentSamples":
        """From a guided enrolment. Each sample comes with the digits that were read, or "" for the phrase."""
        labelled = [(digits, (f"take {number}", take)) for number, (digits, take) in enumerate(takes, 1)]
        return cls([take for digits, take in labelled if not digits], True, [pair for pair in labelled if pair[0]])

    def checked(self) -> Enrolment:
        """Raises, naming the sample, if one is poor, a copy, misread, or of another person."""
        check_count(len(self.phrases))
        check_digits([digits for digits, _ in self.readings])
        read = [take for _, take in self.readings]
        for takes, check in ((self.phrases, sample_fault), (read, reading_fault)):
            for label, take in takes:
                if fault := check(take):
                    raise KioskError(f"{label}: {EXPLANATIONS[fault].lower()}")
        for earlier, later in combinations([*self.phrases, *read], 2):
            check_pair(earlier, later)
        wrong = misread([(digits, take.feature_set.mel) for digits, (_, take) in self.readings])
        if wrong is not None:
            digits, (label, _) = self.readings[wrong]
            raise MisreadError(f"{label}: it does not sound like {digits} as the other takes say those digits", wrong)
        readings = [_reading(digits, take) for digits, (_, take) in self.readings]
        return Enrolment([take.feature_set for _, take in self.phrases], readings, self.same_phrase)


def check_count(count: int) -> None:
    if not FEWEST_TAKES <= count <= MOST_TAKES:
        raise KioskError(f"enrolment needs {FEWEST_TAKES} to {MOST_TAKES} recordings, not {count}")


def check_digits(strings: Sequence[str]) -> None:
    if len(strings) > MOST_TAKES:
        raise KioskError(f"enrolment takes at most {MOST_TAKES} recordings of digits, not {len(strings)}")
    counts = Counter(digit for string in strings for digit in set(string))
    if strings and (rare := [digit for digit in "0123456789" if counts[digit] < _FEWEST_OF_EACH_DIGIT]):
        raise KioskError(f"each digit must be in at least two recordings, and three is best; not so {', '.join(rare)}")


def sample_fault(take: Observation) -> Reason | None:
    return poor(take.quality) or _monotone(take) or (Reason.FACE_CHANGED if face_changed(take.quality) else None)


def reading_fault(take: Observation) -> Reason | None:
    """A recording of digits may be sound alone."""
    fault = sample_fault(take) if take.quality.scene_brightness else poor_sound(take.quality) or _monotone(take)
    return fault or (Reason.TOO_SHORT if take.quality.speech_s < LENGTH * _SHORTEST_DIGIT_S else None)


def live_fault(take: Observation, reading: bool = False) -> Reason | None:
    """A recording may be trimmed to its speech; a live sample that starts or ends in mid-word was cut off."""
    fault = sample_fault(take) or (reading_fault(take) if reading else None)
    return fault or (Reason.CUT_OFF if take.quality.cut_off else None)


def check_pair(earlier: Labelled, later: Labelled) -> None:
    (first, a), (second, b) = earlier, later
    if _same_sound(a.feature_set.mel, b.feature_set.mel):
        raise KioskError(f"{second}: the same recording as {first}; each take must be a new one")
    if _differ(a.feature_set.face_embeddings, b.feature_set.face_embeddings, _SAME_FACE_ABOVE):
        raise KioskError(f"{second}: the face is not the one in {first}")
    if _differ(a.feature_set.voice_embeddings, b.feature_set.voice_embeddings, _SAME_VOICE_ABOVE):
        raise KioskError(f"{second}: the voice is not the one in {first}")


def _monotone(take: Observation) -> Reason | None:
    return Reason.MONOTONE if take.quality.variety < _LEAST_VARIETY else None


def _same_sound(a: Array, b: Array) -> bool:
    """Whether two (T, bands) spectra are one recording, at any volume. Two real samples differ by far more."""
    return a.shape == b.shape and float(np.median(np.abs(a - b - np.median(a - b)))) < _SAME_SOUND_WITHIN


def _differ(a: Array, b: Array, same_above: float) -> bool:
    """Whether two samples' embeddings are of two people, whom one template would both let in. False without any."""
    return bool(len(a) and len(b) and mean_direction(a) @ mean_direction(b) < same_above)


def _reading(digits: str, take: Observation) -> Reading:
    """What is stored of a reading. Its portraits are dropped, since the phrase's samples hold enough of the face."""
    portraits = ("face_dct", "face_texture", "face_embeddings", "face_weights")
    return Reading(
        digits, replace(take.feature_set, **{name: getattr(take.feature_set, name)[:0] for name in portraits})
    )
