"""The way in without biometrics: a member number and a generated PIN."""

import secrets
from enum import Enum, auto

from kiosk.domain.access import Pin
from kiosk.door.hashing import hashed, matches
from kiosk.store.store import Store
from kiosk.store.transaction import PIN
from kiosk.store.vault import SealError, Vault

PIN_DIGITS = 6


class PinMatch(Enum):
    USUAL = auto()
    DURESS = auto()
    WRONG = auto()
    NO_SUCH_PIN = auto()  # no member of that number has one
    UNREADABLE = auto()


def generate(vault: Vault, unlike: Pin | None = None) -> tuple[str, str]:
    """A new PIN and its hash. A million are soon tried, so it is keyed: the database alone is not enough."""
    while True:
        pin = f"{secrets.randbelow(10**PIN_DIGITS):0{PIN_DIGITS}}"
        keyed = vault.fingerprint(pin.encode())
        if unlike is None or not (matches(keyed, unlike.usual) or (unlike.duress and matches(keyed, unlike.duress))):
            return pin, hashed(keyed)


def compare_pin(store: Store, member: int, pin: str) -> PinMatch:
    """It needs no write, and takes equally long whether the member or a duress PIN exists or not."""
    try:
        stored, without_one = store.get(PIN, member), PinMatch.NO_SUCH_PIN
    except SealError:
        stored, without_one = None, PinMatch.UNREADABLE
    keyed = store.vault().fingerprint(pin.encode())
    is_usual = matches(keyed, stored.usual if stored else None)
    is_duress = matches(keyed, stored.duress if stored else None)
    if stored is None:
        return without_one
    if is_duress:
        return PinMatch.DURESS
    return PinMatch.USUAL if is_usual else PinMatch.WRONG
