"""The answer to one attempt, and the record of how it was reached."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class Outcome(StrEnum):
    GRANTED = "granted"
    DENIED = "denied"
    INCONCLUSIVE = "inconclusive"


class Reason(StrEnum):
    MATCH = "match"
    PIN = "pin"
    MATCH_AND_PIN = "match_and_pin"
    # The access rules, for someone who has proved who they are.
    PIN_NEEDED = "pin_needed"
    BIOMETRICS_NEEDED = "biometrics_needed"
    SUSPENDED = "suspended"
    NOT_YET = "not_yet"
    EXPIRED = "expired"
    NOT_THIS_DOOR = "not_this_door"
    OUTSIDE_HOURS = "outside_hours"
    # Who it is.
    NO_MATCH = "no_match"
    UNVERIFIED = "unverified"
    FACE_DISAGREES = "face_disagrees"
    VOICE_DISAGREES = "voice_disagrees"
    CONTRADICTION = "contradiction"
    FACE_CHANGED = "face_changed"
    OTHER_READER = "other_reader"
    WRONG_DIGITS = "wrong_digits"
    NO_DIGITS = "no_digits"
    WRONG_PIN = "wrong_pin"
    PIN_PAUSED = "pin_paused"
    MEMBER_PAUSED = "member_paused"
    # The signal, whoever it is.
    NO_FACE = "no_face"
    TOO_DARK = "too_dark"
    TOO_FAR = "too_far"
    FACE_LOST = "face_lost"
    NO_SPEECH = "no_speech"
    TOO_QUIET = "too_quiet"
    TOO_LOUD = "too_loud"
    TOO_NOISY = "too_noisy"
    TOO_SHORT = "too_short"
    CUT_OFF = "cut_off"
    STILL_LIPS = "still_lips"
    COVERED = "covered"
    MONOTONE = "monotone"
    # The site.
    PAUSED = "paused"
    KEYPAD_PAUSED = "keypad_paused"
    LOCKED_DOWN = "locked_down"
    DESK = "desk"
    REVOKED = "revoked"
    CUT_OFF_TOO_LONG = "cut_off_too_long"
    DAMAGED_RECORD = "damaged_record"
    WRONG_CLOCK = "wrong_clock"
    LOCK_FAILED = "lock_failed"
    NOBODY_ENROLLED = "nobody_enrolled"
    NO_EXPERT = "no_expert"
    NETWORKS_MISSING = "networks_missing"
    DEVICE = "device"
    MUTED = "muted"
    ABANDONED = "abandoned"
    TIMEOUT = "timeout"
    ERROR = "error"


@dataclass(frozen=True)
class Vote:
    """One classifier's opinion, with people as member numbers."""

    candidate: int
    score: float
    reliability: float
    confidence: float
    accepts: bool


@dataclass(frozen=True)
class Evidence:
    """Log-likelihood ratios for the candidate, and the thresholds that they must pass."""

    face: float | None
    voice: float | None
    face_bar: float | None
    voice_bar: float | None
    threshold: float | None  # for the two together
    lip_sync: float | None = None  # it counts towards `voice_bar`, and not towards `threshold`


def lips_in_sync(*parts: Evidence | None) -> bool | None:
    """Whether lip sync, added up over the parts of a sample, favours live speech; None if it was judged in none."""
    ratios = [part.lip_sync for part in parts if part and part.lip_sync is not None]
    return sum(ratios) > 0 if ratios else None


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    reason: Reason  # as it is reported; in a refusal on biometrics, the `advice` if there is any, or else the `failure`
    candidate: int | None = None  # a member number
    score: float | None = None
    evidence: Evidence | None = None
    decided_by: str | None = None
    lineup: tuple[str, ...] = ()  # the rule's classifiers, in the order of asking
    path: tuple[str, ...] = ()  # those that were asked
    votes: Mapping[str, Vote] = field(default_factory=dict)
    abstentions: Mapping[str, str] = field(default_factory=dict)
    lip_motion: bool | None = None
    challenge: bool | None = None  # whether the digits were the right ones, if any were asked for
    digits_evidence: Evidence | None = None  # where they followed a phrase; with the networks, `evidence` again
    ms: float = 0.0
    # Only `decide()` sets these, and release 0.2 did not log them.
    failure: Reason | None = None  # of the first check that failed; the checks on identity come first
    advice: Reason | None = None  # what was wrong with the signal, whoever it was and whatever the outcome
    checks: Mapping[str, bool] = field(default_factory=dict)  # by name, whether each one that was made passed
    wants_more: bool = False  # nothing but doubt refuses, so the door may give a second prompt
    prompts: int = 1

    @property
    def lip_sync(self) -> bool | None:
        return lips_in_sync(self.evidence, self.digits_evidence)

    @property
    def face_of(self) -> int | None:
        """The member whose face it was, whatever else failed."""
        e = self.evidence
        known = e and e.face is not None and e.face_bar is not None and e.face >= max(e.face_bar, e.threshold or 0)
        return self.candidate if known else None

    @property
    def resembles(self) -> int | None:
        """The candidate, if the face or the voice passed its own threshold: whom a failed attempt was aimed at."""
        e = self.evidence
        pairs = ((e.face, e.face_bar), (e.voice, e.voice_bar)) if e else ()
        passed = any(value is not None and least is not None and value >= least for value, least in pairs)
        return self.candidate if passed else None

    @property
    def person(self) -> int | None:
        return self.candidate if self.outcome is Outcome.GRANTED else None


@dataclass(frozen=True)
class Trace:
    """Reliability in time, each in 0 to 1; it holds no picture or sound."""

    t_s: tuple[float, ...] = ()
    face: tuple[float, ...] = ()
    voice: tuple[float, ...] = ()
    lips: tuple[float, ...] = ()
    speech_s: tuple[float, float] | None = None
    weight_t_s: tuple[float, ...] = ()
    phi_audio: tuple[float, ...] = ()  # the video's share is the rest
    psi_audio: tuple[float, ...] = ()
    light: int | None = None  # on the face, 0 to 255
    snr_db: int | None = None
    # The networks' weights in time at each of `t_s`; None outside the speech. Empty without the networks.
    face_weight: tuple[float | None, ...] = ()
    voice_weight: tuple[float | None, ...] = ()

    def during_speech(self, values: tuple[float, ...]) -> list[float]:
        """The part of `face`, `voice` or `lips` that falls within the speech; without speech, all of it."""
        start_s, end_s = self.speech_s or (0, float("inf"))
        return [value for t_s, value in zip(self.t_s, values, strict=True) if start_s <= t_s <= end_s]
