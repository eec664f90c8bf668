"""From a credential to whom it proves. Every try that could have opened counts, at the door and against the member."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from kiosk.domain.access import Guesses
from kiosk.domain.decision import Decision, Outcome, Reason
from kiosk.domain.outputs import Alert
from kiosk.door.alerts import Alerts
from kiosk.door.limits import STREAK, WRONG_PINS, Streak, WrongPins, paused
from kiosk.door.memory import Memory
from kiosk.door.pins import PinMatch
from kiosk.store import tries
from kiosk.store.store import Store
from kiosk.store.transaction import FAILED_MATCHES, GUESSES, RecordKind
from kiosk.store.tries import Try
from kiosk.store.vault import SealError

# Attempts that end so could not have opened the door for anyone. Any other reason counts, a new one too.
_NOT_TRIES = frozenset(
    {
        *(Reason.NO_FACE, Reason.NO_SPEECH, Reason.NOBODY_ENROLLED, Reason.PAUSED),
        *(Reason.DEVICE, Reason.MUTED, Reason.ABANDONED, Reason.ERROR),
    }
)


def is_failed_try(decision: Decision) -> bool:
    """Whether an attempt on biometrics was refused, and might have opened the door. A late answer counts if judged."""
    if decision.person is not None or decision.reason in _NOT_TRIES:
        return False
    return decision.reason is not Reason.TIMEOUT or decision.failure is not None


@dataclass(frozen=True)
class Proof:
    decision: Decision  # its `person` is the member who has been proved, if anyone has
    member: int | None = None  # whom the log names
    tries: Sequence[Try] = ()  # to be stored together with the attempt


class Credentials:
    def __init__(self, store: Store, memory: Memory, alerts: Alerts, now: datetime) -> None:
        self._store, self._memory, self._alerts = store, memory, alerts
        memory.load(STREAK, Streak(), if_damaged=Streak.at_the_limit(now))
        memory.load(WRONG_PINS, WrongPins(), if_damaged=WrongPins.at_the_limit(now))

    def biometrics_paused_s(self, now: datetime) -> float:
        return self._memory[STREAK].seconds_left(now)

    def keypad_paused_s(self, now: datetime) -> float:
        return self._memory[WRONG_PINS].seconds_left(now)

    def prove_pin(self, member: int, match: PinMatch, claim: int | None, now: datetime) -> Proof:
        """`claim` is the member whose biometrics have just matched. Others' wrong PINs do not hold them up."""
        if match is PinMatch.DURESS:
            self._alerts.send(Alert.DURESS, "A duress PIN was used", member)
        if member != claim and self.keypad_paused_s(now):
            return Proof(Decision(Outcome.DENIED, Reason.KEYPAD_PAUSED))
        proof = self._pin_proof(member, match, now)
        if proof.decision.person is None:
            before = self._memory[WRONG_PINS]
            after = self._memory[WRONG_PINS] = before.after_another(now)
            if after.are_too_many and not before.are_too_many:
                self._alerts.send(Alert.LOCK_OUT, "PINs are paused at this door after ten wrong ones")
        return proof

    def prove_biometrics(self, decision: Decision, claim: int | None, now: datetime) -> Proof:
        """`claim` is the member whose PIN was just right. Others' denials do not hold them up."""
        if decision.person is None and not is_failed_try(decision):
            return Proof(decision)
        if claim is None and self.biometrics_paused_s(now):
            return Proof(Decision(Outcome.INCONCLUSIVE, Reason.PAUSED))
        proof = self._biometric_proof(decision, decision.person or claim or decision.resembles, now)
        if proof.decision.person is None:
            streak = self._memory[STREAK] = self._memory[STREAK].after_denial(now)
            if streak.paused_at:
                self._alerts.send(Alert.LOCK_OUT, "Biometrics are paused after five denials in a row")
        return proof

    def end_streak(self) -> None:
        """A member with a right to come in has been recognised."""
        self._memory[STREAK] = Streak()

    def _pin_proof(self, member: int, match: PinMatch, now: datetime) -> Proof:
        if match is PinMatch.NO_SUCH_PIN:
            return Proof(Decision(Outcome.DENIED, Reason.WRONG_PIN))
        guesses = self._readable_count(GUESSES, member)
        if guesses is None or match is PinMatch.UNREADABLE:
            return Proof(Decision(Outcome.DENIED, Reason.DAMAGED_RECORD), member)  # no candidate: nobody is proved
        if paused(guesses, now):
            return Proof(Decision(Outcome.DENIED, Reason.PIN_PAUSED, member), member)
        if match is PinMatch.WRONG:
            wrong = self._wrong_try(GUESSES, member, guesses, now, "A member's PIN is paused after wrong guesses")
            return Proof(Decision(Outcome.DENIED, Reason.WRONG_PIN, member), member, [wrong])
        return Proof(Decision(Outcome.GRANTED, Reason.PIN, member), member, _clearing(GUESSES, member, guesses, now))

    def _biometric_proof(self, decision: Decision, aimed_at: int | None, now: datetime) -> Proof:
        if aimed_at is None:
            return Proof(decision)
        guesses = self._readable_count(FAILED_MATCHES, aimed_at)
        if guesses is None or paused(guesses, now):
            if decision.person is None:
                return Proof(decision)
            reason = Reason.MEMBER_PAUSED if guesses else Reason.DAMAGED_RECORD
            return Proof(replace(decision, outcome=Outcome.DENIED, reason=reason), aimed_at)
        if decision.person is None:
            words = "A member's biometrics are paused after failed attempts"
            return Proof(decision, None, [self._wrong_try(FAILED_MATCHES, aimed_at, guesses, now, words)])
        return Proof(decision, aimed_at, _clearing(FAILED_MATCHES, aimed_at, guesses, now))

    def _readable_count(self, counter: RecordKind[Guesses], member: int) -> Guesses | None:
        try:
            return tries.so_far(self._store.journal, counter, member)
        except SealError:
            return None

    def _wrong_try(self, counter: RecordKind[Guesses], member: int, guesses: Guesses, now: datetime, words: str) -> Try:
        """`words` go into the alert, if this try begins a pause."""
        if paused(Guesses(guesses.count + 1, now), now):
            self._alerts.send(Alert.LOCK_OUT, words, member)
        return Try(counter.name, member, False, now, guesses.epoch)


def _clearing(counter: RecordKind[Guesses], member: int, guesses: Guesses, now: datetime) -> list[Try]:
    """A right try clears the count of that credential alone, so a stolen PIN buys no tries at the face and voice."""
    return [Try(counter.name, member, True, now, guesses.epoch)] if guesses.count else []
