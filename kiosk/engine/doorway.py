"""From who it is to whether the door opens: the access rules, then the log, and only then the lock."""

import logging
import threading
from concurrent.futures import Future
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from kiosk.access import rules
from kiosk.access.outputs.dispatch import Dispatcher
from kiosk.access.outputs.outbox import Outbox
from kiosk.access.pause import STREAK, Streak
from kiosk.access.pin import Pins
from kiosk.domain.access import Door
from kiosk.domain.decision import Decision, Outcome, Reason
from kiosk.domain.errors import KioskError
from kiosk.domain.events import Event, Kind
from kiosk.domain.outputs import Alert, Means, Message, Output
from kiosk.domain.wording import EXPLANATIONS
from kiosk.store.directory import Directory
from kiosk.store.log import Attempt, Detail, Log
from kiosk.store.store import Store
from kiosk.store.transaction import DOOR, OUTPUT, PERSON
from kiosk.store.transaction import Kind as RecordKind

SECOND_FACTOR_WITHIN = timedelta(seconds=40)
FAILURES = RecordKind("output failures", dict[str, str])  # by name, for as long as they last
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _FirstFactor:
    member: int
    by_pin: bool
    at: datetime


class Doorway:
    def __init__(self, store: Store, log: Log) -> None:
        self._store, self._log, self._pins = store, log, Pins(store)
        self._outputs = Dispatcher(self._note_output)
        self._outbox = Outbox(store.copy)
        self._first: _FirstFactor | None = None
        self._lock = threading.RLock()
        self._site = Directory()  # as last read: an alert must go out even when the disk has failed

    @property
    def door(self) -> Door | None:
        return self.site().get(DOOR, self._store.door)

    def site(self) -> Directory:
        self._site = self._store.directory()
        return self._site

    def locks(self, site: Directory) -> list[Output]:
        return [output for output in site.all(OUTPUT) if output.door == self._store.door]

    def claim(self, now: datetime) -> int | None:
        """The member whose PIN was just given at a door that wants their biometrics too."""
        first = self._fresh(now)
        return first.member if first and first.by_pin else None

    def forget_first_factor(self) -> None:
        self._first = None

    def paused_s(self, now: datetime) -> float:
        """Someone who has given their PIN is not held up by others' denials."""
        with self._store.copy.read() as transaction:
            return 0 if self.claim(now) else (transaction.local(STREAK) or Streak()).seconds_left(now)

    def try_pin(self, number: int, pin: str, now: datetime | None = None, trial: bool = False) -> Attempt:
        """Needs no device and no model. A duress PIN looks like any other, here and on the screen."""
        now = now or datetime.now(UTC)
        answer = self._pins.check(number, pin, now)
        try:
            return self.conclude(Detail(answer.decision), trial, now)
        finally:
            if answer.duress:
                self.alert(Alert.DURESS, "A duress PIN was used", number)
            elif answer.locked_out:
                self.alert(Alert.LOCK_OUT, "A member's PIN is paused after wrong guesses", number)

    def conclude(self, detail: Detail, trial: bool = False, now: datetime | None = None) -> Attempt:
        """Raises, and opens nothing, if the attempt cannot be logged. A trial meets no rule, and opens nothing."""
        now, decision = now or datetime.now(UTC), detail.decision
        by_pin = decision.reason in (Reason.PIN, Reason.WRONG_PIN, Reason.PIN_PAUSED)
        member = decision.candidate if by_pin else decision.person
        self.site()
        if trial:
            return self.record(detail, member, trial, now)
        with self._lock:
            site, first, self._first = self._site, self._fresh(now), None
            door = site.get(DOOR, self._store.door)
            paused = self._count(decision, now)
            ruled = decision if decision.person is None else self._ruled(decision, decision.person, site, first, now)
            attempt = self.record(replace(detail, decision=ruled), member, False, now)
            if door and ruled.outcome is Outcome.GRANTED:
                person = site.get(PERSON, member)
                self.open_for(max(door.unlock_s, (person and person.unlock_s) or 0), member)
            elif member is not None and ruled.reason in (Reason.PIN_NEEDED, Reason.BIOMETRICS_NEEDED):
                self._first = _FirstFactor(member, by_pin, now)
        if paused:
            self.alert(Alert.LOCK_OUT, "Biometrics are paused after five denials in a row")
        return attempt

    def record(self, detail: Detail, member: int | None, trial: bool = False, now: datetime | None = None) -> Attempt:
        """Log an attempt, and no more."""
        local = rules.local_time(self._site.get(DOOR, self._store.door), now or datetime.now(UTC))
        return Attempt(self._log.add(detail.event(self._store.door, member, local, trial)), detail)

    def unlock(self, actor: str) -> list["Future[str | None]"]:
        """At an operator's word, even in a lockdown."""
        door, shut = self.door, self.out_of_service(datetime.now(UTC))
        if door is None or shut not in (None, Reason.LOCKED_DOWN):
            raise KioskError(EXPLANATIONS[shut or Reason.REVOKED].lower())
        if not self.locks(self._site):
            raise KioskError("this door has no output to unlock with")
        self._log.add(Event(Kind.ACTION, "unlock", door.number, actor=actor))
        return self.open_for(door.unlock_s)

    def test(self, name: str, actor: str) -> "Future[str | None]":
        """A relay is pulsed for a second. The other means are sent a message that is not an unlock."""
        output, shut = self.site().named(OUTPUT, name), self.out_of_service(datetime.now(UTC))
        if not output.takes_alerts and (output.door != self._store.door or shut):
            raise KioskError(f"{output.name} drives a lock, so it is tested at its own door, while that may open")
        self._log.add(Event(Kind.ACTION, "test output", self._store.door, actor=actor, note=output.name))
        return self._outputs.send([output], self._message("test"))[0]

    def out_of_service(self, now: datetime) -> Reason | None:
        shut = rules.shut_to_all(self.door)
        with self._store.copy.read() as transaction:
            shut = shut or (Reason.LOCKED_DOWN if transaction.local(rules.LOCKED_HERE) else None)
        return Reason.CUT_OFF_TOO_LONG if shut is not Reason.REVOKED and self._store.is_stale(now) else shut

    def open_for(self, seconds: float, member: int | None = None) -> list["Future[str | None]"]:
        return self._outputs.send(self.locks(self._site), self._message("unlock", seconds, member))

    def release(self) -> list["Future[str | None]"]:
        """Relays alone: a script or a server might take any message for an unlock, and their time runs out anyway."""
        relays = [output for output in self.locks(self._site) if output.means is Means.RELAY]
        return self._outputs.send(relays, self._message("release"))

    def alert(self, alert: Alert, detail: str, member: int | None = None) -> list["Future[str | None]"]:
        """Sent first, and logged if that can be done."""
        message = self._message(alert.value, member=member, detail=detail)
        alerts = [output for output in self._site.all(OUTPUT) if output.takes_alerts]
        self._outbox.add(alerts, message)
        sent = self._outputs.send(alerts, message)
        try:
            self._outbox.save()
            self._log.add(Event(Kind.ALERT, alert.value, self._store.door, member, note=detail))
        except KioskError as error:
            _log.error("%s", error)
        return sent

    def resend_alerts(self, now: datetime) -> None:
        for name, message in self._outbox.due(now):
            if (output := self._site.get(OUTPUT, name)) and output.takes_alerts:
                self._outputs.send([output], message)

    def failures(self) -> dict[str, str]:
        """Of the outputs that this machine has sent to, by name."""
        with self._store.copy.read() as transaction:
            failed = transaction.local(FAILURES) or {}
        return {name: cause for name, cause in failed.items() if self.site().get(OUTPUT, name)}

    def release_removed(self) -> None:
        self._outputs.keep_only(self._site.all(OUTPUT))

    def close(self) -> None:
        self._outputs.close()

    def _ruled(
        self, decision: Decision, member: int, site: Directory, first: _FirstFactor | None, now: datetime
    ) -> Decision:
        door, person = site.get(DOOR, self._store.door), site.get(PERSON, member)
        refusal = self.out_of_service(now) or (rules.refusal(site, door, member, now) if door else Reason.REVOKED)
        if refusal or door is None or person is None:
            return replace(decision, outcome=Outcome.DENIED, reason=refusal or Reason.ERROR)
        by_pin = decision.reason is Reason.PIN
        if first and (first.member, first.by_pin) == (member, not by_pin):
            return replace(decision, reason=Reason.MATCH_AND_PIN)
        if by_pin and door.with_pin:
            return replace(decision, outcome=Outcome.INCONCLUSIVE, reason=Reason.BIOMETRICS_NEEDED)
        # The built-in experts alone are too weak for a lock.
        if not by_pin and (door.with_pin or (self.locks(site) and not person.with_networks)):
            return replace(decision, outcome=Outcome.INCONCLUSIVE, reason=Reason.PIN_NEEDED)
        return decision

    def _count(self, decision: Decision, now: datetime) -> bool:
        """Whether this decision starts a pause."""
        with self._store.copy.write() as transaction:
            before = transaction.local(STREAK) or Streak()
            if (after := before.after(decision, now)) != before:
                transaction.put_local(STREAK, after)
        return after != before and after.paused_at is not None

    def _fresh(self, now: datetime) -> _FirstFactor | None:
        first = self._first
        return first if first and abs(now - first.at) <= SECOND_FACTOR_WITHIN else None

    def _message(self, event: str, seconds: float = 0, member: int | None = None, detail: str = "") -> Message:
        door = self._site.get(DOOR, self._store.door)
        return Message(event, self._store.door, door.name if door else "", seconds, member, detail)

    def _note_output(self, output: Output, message: Message, failure: str | None) -> None:
        try:
            if failure is None:
                self._outbox.delivered(output, message)
            with self._store.copy.write() as transaction:
                failed = transaction.local(FAILURES) or {}
                if failed.get(output.name) == failure:
                    return
                others = {name: cause for name, cause in failed.items() if name != output.name}
                transaction.put_local(FAILURES, others | ({output.name: failure} if failure else {}))
            what = "output failed" if failure else "output works again"
            self._log.add(Event(Kind.SYSTEM, what, self._store.door, note=f"{output.name}: {failure or 'sent'}"))
        except KioskError as error:
            _log.error("%s", error)
