"""Argon2 hashes of PINs, passwords and recovery codes."""

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

_HASHER = PasswordHasher(parallelism=1)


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
