"""The way in without biometrics: a member number and a generated PIN."""

import secrets
from datetime import datetime, timedelta

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import select, update

from kiosk.domain.decision import Decision, Outcome, Reason
from kiosk.store.database import Database
from kiosk.store.tables import people

PIN_DIGITS = 6
LONGEST_NUMBER = 9
FREE_GUESSES = 5
_FIRST_PAUSE = timedelta(minutes=1)
_MOST_DOUBLINGS = 10  # about 17 hours
_HASHER = PasswordHasher(parallelism=1)


class Pins:
    def __init__(self, database: Database) -> None:
        self._database = database

    def generate(self) -> tuple[str, str]:
        """A new PIN and its hash."""
        pin = f"{secrets.randbelow(10**PIN_DIGITS):0{PIN_DIGITS}}"
        return pin, _HASHER.hash(self._keyed(pin))

    def renew(self, number: int) -> str:
        pin, pin_hash = self.generate()
        with self._database.transaction() as connection:
            connection.execute(
                update(people).where(people.c.number == number).values(pin_hash=pin_hash, pin_failures=0)
            )
        return pin

    def check(self, number: int, pin: str, now: datetime) -> Decision:
        """After five wrong guesses, each further one doubles the wait for the next. It outlasts a restart."""
        member = people.c.number == number
        with self._database.transaction() as connection:
            row = connection.execute(select(people).where(member)).one_or_none()
            if row is None or _paused(row.pin_failures, row.pin_tried_at, now):
                self.generate()  # takes as long as a check, so timing does not show who is a member
                reason = Reason.WRONG_PIN if row is None else Reason.PIN_PAUSED
                return Decision(Outcome.DENIED, reason, None if row is None else number)
            try:
                right: bool = _HASHER.verify(row.pin_hash, self._keyed(pin))
            except VerificationError:
                right = False
            failures = 0 if right else row.pin_failures + 1
            connection.execute(update(people).where(member).values(pin_failures=failures, pin_tried_at=now))
        return (
            Decision(Outcome.GRANTED, Reason.PIN, number)
            if right
            else Decision(Outcome.DENIED, Reason.WRONG_PIN, number)
        )

    def _keyed(self, pin: str) -> bytes:
        """A million PINs are soon tried, so the database alone must not be enough to try them."""
        return self._database.vault.fingerprint(pin.encode())


def _paused(failures: int, last_tried: datetime | None, now: datetime) -> bool:
    if failures < FREE_GUESSES or last_tried is None:
        return False
    return bool(now < last_tried + _FIRST_PAUSE * 2 ** min(failures - FREE_GUESSES, _MOST_DOUBLINGS))
