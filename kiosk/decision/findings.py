"""All that was measured of an attempt, and all that `decide()` reads of it.

The log keeps findings as JSON, so that past attempts can be decided again. The fields' names are therefore a stored
format, and a new field needs a default.
"""

from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from kiosk.domain.quality import Quality
from kiosk.domain.scores import Scores


@dataclass(frozen=True)
class Part:
    """The scores of one stretch of speech, the phrase or the digits, against the shortlist."""

    numbers: tuple[int, ...]  # the member number of each position in `scores`
    scores: Scores
    reading: bool = False  # the speech is the digits


UNSCORED = Part((), Scores({}, {}))


@dataclass(frozen=True)
class Challenged:
    """What was heard of the digits that the door asked for."""

    reader: int  # the member whose digit models listened
    has_digits: bool  # that member has enrolled digits
    right: bool
    digits: Part | None = None  # their scores, where they followed a phrase
    phrase_likeness: float | None = None  # the voice network's cosine between that phrase and the digits


@dataclass(frozen=True)
class Earlier:
    """The first prompt, in the findings of a second. The scores are then of both prompts' speech together."""

    candidate: int
    face_likeness: float  # the networks' cosines between the two prompts
    voice_likeness: float


@dataclass(frozen=True)
class Findings:
    main: Part  # the phrase, or the digits where no phrase was said
    qualities: tuple[Quality, ...]  # of the whole sample, and then of each part
    claim: int | None = None  # the member whom the person says they are
    challenged: Challenged | None = None  # None where no digits were asked for
    scoring_failed: bool = False  # an expert met a value that is not a number
    muted: bool = False  # the lips spoke and the microphone sent digital silence
    late: bool = False  # the last word came after the usual time limit
    earlier: Earlier | None = None
    paused: bool = False  # the candidate's biometrics are paused after failed attempts
    given_more_time: tuple[int, ...] = ()  # those on the shortlist who may answer late
    lacking_networks: tuple[int, ...] = ()  # those on the shortlist who enrolled with networks that are not loaded

    def as_json(self) -> dict[str, Any]:
        return dict(_JSON.dump_python(self, mode="json"))

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Findings":
        return _JSON.validate_python(data)


_JSON = TypeAdapter(Findings)
