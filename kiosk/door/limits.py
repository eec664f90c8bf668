"""Limits on guessing: for each member or operator, and for each door.

A door's pauses are short and leave its other credential working, so a passer-by cannot lock everyone out for long.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from kiosk.domain.access import Guesses
from kiosk.store.transaction import RecordKind

FREE_GUESSES = 5
_FIRST_PAUSE = timedelta(minutes=1)
_MOST_DOUBLINGS = 10  # about 17 hours
_FIRST_DOOR_PAUSE_S, _DOOR_PAUSE_S = 30, 60
_FREE_PINS_AT_A_DOOR, _PINS_COUNT_FOR = 10, timedelta(minutes=15)


def paused(guesses: Guesses, now: datetime) -> bool:
    """After five wrong guesses at one person, each further one doubles the wait for the next."""
    if guesses.count < FREE_GUESSES or guesses.last_at is None:
        return False
    pause: timedelta = _FIRST_PAUSE * 2 ** min(guesses.count - FREE_GUESSES, _MOST_DOUBLINGS)
    return abs(now - guesses.last_at) < pause  # a clock that was far ahead must not pause for ever


@dataclass(frozen=True)
class Streak:
    """Biometric attempts at this door that have failed in a row. Every fifth pauses its biometrics."""

    denials: int = 0
    paused_at: datetime | None = None

    def after_denial(self, now: datetime) -> "Streak":
        denials = self.denials + 1
        return Streak(denials, now if denials % FREE_GUESSES == 0 else None)

    def seconds_left(self, now: datetime) -> float:
        pause_s = _FIRST_DOOR_PAUSE_S if self.denials <= FREE_GUESSES else _DOOR_PAUSE_S
        return _left_s(pause_s, self.paused_at, now) if self.paused_at else 0

    @classmethod
    def at_the_limit(cls, now: datetime) -> "Streak":
        return cls(FREE_GUESSES, now)


@dataclass(frozen=True)
class WrongPins:
    """The latest wrong PINs at this door, whatever their member numbers. No grant clears them.

    While there have been ten within a quarter of an hour, each pauses the door's keypad for a minute.
    """

    times: tuple[datetime, ...] = ()

    def after_another(self, now: datetime) -> "WrongPins":
        recent = [time for time in self.times if abs(now - time) < _PINS_COUNT_FOR]
        return WrongPins((*recent, now)[-_FREE_PINS_AT_A_DOOR:])

    @property
    def are_too_many(self) -> bool:
        return len(self.times) >= _FREE_PINS_AT_A_DOOR

    def seconds_left(self, now: datetime) -> float:
        return _left_s(_DOOR_PAUSE_S, self.times[-1], now) if self.are_too_many else 0

    @classmethod
    def at_the_limit(cls, now: datetime) -> "WrongPins":
        return cls((now,) * _FREE_PINS_AT_A_DOOR)


STREAK, WRONG_PINS = RecordKind("streak", Streak), RecordKind("wrong pins", WrongPins)


def _left_s(pause_s: float, began_at: datetime, now: datetime) -> float:
    """A clock that is set back cannot make a pause much longer."""
    return max(pause_s - abs((now - began_at).total_seconds()), 0)
