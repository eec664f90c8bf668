"""The way in without biometrics: a member number and a generated PIN."""

import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from kiosk.access.guessing import hashed, matches, paused
from kiosk.domain.access import Guesses, Pin
from kiosk.domain.decision import Decision, Outcome, Reason
from kiosk.domain.errors import KioskError
from kiosk.store.store import Store
from kiosk.store.transaction import GUESSES, PIN, Kind, Transaction
from kiosk.store.vault import Vault

PIN_DIGITS = 6
UNSENT_GUESSES = Kind("unsent guesses", dict[str, Guesses])


@dataclass(frozen=True)
class PinAnswer:
    decision: Decision
    duress: bool = False
    locked_out: bool = False  # by this guess


def generate(vault: Vault, unlike: Pin | None = None) -> tuple[str, str]:
    """A new PIN and its hash. A million are soon tried, so it is keyed: the database alone is not enough."""
    while True:
        pin = f"{secrets.randbelow(10**PIN_DIGITS):0{PIN_DIGITS}}"
        keyed = vault.fingerprint(pin.encode())
        if unlike is None or not (matches(keyed, unlike.usual) or (unlike.duress and matches(keyed, unlike.duress))):
            return pin, hashed(keyed)


class Pins:
    def __init__(self, store: Store) -> None:
        self._store = store

    def check(self, number: int, pin: str, now: datetime) -> PinAnswer:
        """A guess is counted before it is looked at, so neither a kill nor a second door gives a free one."""
        with self._store.copy.read() as transaction:
            stored, keyed = transaction.get(PIN, number), transaction.vault.fingerprint(pin.encode())
        failure = None
        try:
            guesses = self._count(number, now) if stored else None
        except KioskError as error:  # a full disk must not silence a duress PIN
            guesses, failure = None, error
        usual, duress = (matches(keyed, getattr(stored, which, None)) for which in ("usual", "duress"))
        if failure:
            return PinAnswer(Decision(Outcome.INCONCLUSIVE, Reason.ERROR), duress)
        if stored is None:
            return PinAnswer(Decision(Outcome.DENIED, Reason.WRONG_PIN))
        if guesses is None:
            return PinAnswer(Decision(Outcome.DENIED, Reason.PIN_PAUSED, number), duress)
        if not (usual or duress):
            return PinAnswer(Decision(Outcome.DENIED, Reason.WRONG_PIN, number), locked_out=paused(guesses, now))
        with suppress(KioskError):  # the guess then stays counted
            self._count(number, None)
        return PinAnswer(Decision(Outcome.GRANTED, Reason.PIN, number), duress)

    def _count(self, number: int, now: datetime | None) -> Guesses | None:
        """One more guess, or without `now` back to none; None while the PIN is paused.

        Doors count together. One that is cut off goes on from the count that it last saw, and reports it later.
        """
        store, key = self._store, str(number)

        def counted(transaction: Transaction, unsent: dict[str, Guesses]) -> Guesses | None:
            known = [transaction.get(GUESSES, key) or Guesses(), unsent.get(key, Guesses())]
            so_far = max(known, key=lambda guesses: guesses.count)
            return Guesses() if now is None else None if paused(so_far, now) else Guesses(so_far.count + 1, now)

        with store.copy.read() as transaction:
            unsent = transaction.local(UNSENT_GUESSES) or {}
        if not store.trouble and key not in unsent:
            with suppress(*[KioskError] * store.master.is_shared), store.master.write(hurried=True) as transaction:
                if guesses := counted(transaction, unsent):
                    transaction.put(GUESSES, key, guesses)
                return guesses
        with store.copy.write() as transaction:
            unsent = transaction.local(UNSENT_GUESSES) or {}
            if guesses := counted(transaction, unsent):
                transaction.put_local(UNSENT_GUESSES, {**unsent, key: guesses})
            return guesses
