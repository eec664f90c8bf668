"""Limits on guessing a PIN or a password."""

from datetime import datetime, timedelta

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from kiosk.domain.access import Guesses

FREE_GUESSES = 5
_FIRST_PAUSE = timedelta(minutes=1)
_MOST_DOUBLINGS = 10  # about 17 hours
_HASHER = PasswordHasher(parallelism=1)


def paused(guesses: Guesses, now: datetime) -> bool:
    """After five wrong guesses, each further one doubles the wait for the next."""
    if guesses.count < FREE_GUESSES or guesses.last_at is None:
        return False
    pause: timedelta = _FIRST_PAUSE * 2 ** min(guesses.count - FREE_GUESSES, _MOST_DOUBLINGS)
    return (
        guesses.last_at - pause <= now < guesses.last_at + pause
    )  # a clock that was far ahead must not pause for ever


def hashed(secret: bytes) -> str:
    return _HASHER.hash(secret)


def matches(secret: bytes, stored: str | None) -> bool:
    """It takes as long when there is nothing to match, so timing shows nothing."""
    if stored is None:
        hashed(secret)
        return False
    try:
        return _HASHER.verify(stored, secret)
    except VerificationError:
        return False
