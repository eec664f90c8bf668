"""The door controller: the one state machine that decides about the lock.

It has one owner, which hands it one event at a time. Before each it reads the site's rules afresh from this machine's
own copy. It waits on nothing else: commands leave through `Outputs`, and their outcomes come back as events.
"""

import logging
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta

from kiosk.domain.access import Door
from kiosk.domain.decision import Decision, Outcome, Reason
from kiosk.domain.errors import KioskError
from kiosk.domain.events import Event, Kind
from kiosk.domain.outputs import UNLOCK_WITHIN_S, Alert
from kiosk.domain.person import Person
from kiosk.door import events, rules
from kiosk.door.alerts import Alerts
from kiosk.door.clock import LATEST_TIME, TOLERANCE, Clock, Moment
from kiosk.door.credentials import Credentials, Proof
from kiosk.door.deliveries import Deliveries, Outputs
from kiosk.door.events import Credential, Order, Permit
from kiosk.door.lock import Lock, relays_among
from kiosk.door.memory import Memory
from kiosk.door.open_hours import OpenHours
from kiosk.door.orders import Orders
from kiosk.door.pins import compare_pin
from kiosk.door.rules import Situation
from kiosk.door.second_factor import FirstFactor
from kiosk.store.directory import Directory
from kiosk.store.log import Detail, LoggedAttempt
from kiosk.store.store import Store
from kiosk.store.transaction import OUTPUT, PERSON
from kiosk.store.vault import SealError

_CLOCK_NOTED_EVERY = timedelta(minutes=1)
_CONFIRMED_WITHIN_S = 1  # after an unlock's deadline; the person at the door waits no longer for an answer
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class DoorView:
    """How the door stands, for its screen."""

    door: Door | None
    shut: Reason | None  # why nobody is let in
    stands_open: bool
    biometrics_paused_s: float
    keypad_paused_s: float
    write_failure: str | None
    at: Moment


class DoorController:
    def __init__(self, store: Store, outputs: Outputs, clock: Clock, stays_running: bool = True) -> None:
        """A controller that does not stay running carries out an order and ends. It keeps no open hours."""
        self._store, self._clock, self._stays_running = store, clock, stays_running
        now = clock().wall
        self._memory = memory = Memory(store)
        memory.load(LATEST_TIME, now, if_damaged=now)
        self._situation = Situation.read(store, now, memory[LATEST_TIME], Directory())
        self._deliveries = Deliveries(outputs, memory, clock)
        self._alerts = Alerts(self._deliveries, memory, clock, self._situation)
        self._lock = Lock(self._deliveries, self._alerts, memory, clock, self._situation)
        self._credentials = Credentials(store, memory, self._alerts, now)
        self._open_hours = OpenHours(self._lock, memory, clock)
        self._orders = Orders(store.journal, memory, self._lock, self._deliveries)
        self._first_factor: FirstFactor | None = None
        self._is_closing = False
        self.view = self._viewed()

    @property
    def is_busy(self) -> bool:
        """Whether an unlock is under way, or someone waits for an output's answer."""
        return self._lock.is_on or self._deliveries.is_waiting

    def handle(self, event: events.DoorEvent) -> None:
        """Never raises. An error opens nothing, and goes to whoever waits for an answer."""
        try:
            self._react(event)
        except Exception as error:
            if not isinstance(error, KioskError):
                _log.exception("the door controller met an unexpected error")
            if isinstance(event, events.Request) and not event.answer.done():
                event.answer.set_exception(error)
        if self._memory.has_unsaved:
            with suppress(KioskError):  # it is tried again after the next event
                self._memory.commit()
        self.view = self._viewed()

    def _react(self, event: events.DoorEvent) -> None:
        match event:
            case events.CredentialBegun():
                event.answer.set_result(self._begin(event.credential))
            case events.PinEntered():
                claim = self._use_first_factor(Credential.PIN, event.at)
                match = compare_pin(self._store, event.member, event.pin)  # slow, so the rules are read after it
                now = self._follow_site().now
                proof = self._credentials.prove_pin(event.member, match, claim, now)
                self._conclude(Credential.PIN, proof, claim, Detail(proof.decision), event)
            case events.BiometricsJudged():
                claim = self._use_first_factor(Credential.BIOMETRICS, event.at)
                proof = self._credentials.prove_biometrics(event.detail.decision, claim, self._follow_site().now)
                self._conclude(Credential.BIOMETRICS, proof, claim, event.detail, event)
            case events.PersonLeft():
                self._first_factor = None
            case events.OrderGiven():
                self._obey(event.order, self._follow_site(), event.answer)
            case events.OutputReported():
                self._hear_output(event)
            case events.AlertRaised():
                self._follow_site()
                self._alerts.send(event.alert, event.detail)
            case events.Tick():
                self._tick()
            case events.Closing():
                self._is_closing = True
                if self._open_hours.end(self._situation) or self._lock.is_on:
                    self._lock.release(self._situation)

    def _follow_site(self) -> Situation:
        """Read the rules afresh. A door that has just become shut to all ends any unlock at once."""
        before, now = self._situation, self._clock().wall
        situation = self._situation = Situation.read(self._store, now, self._memory[LATEST_TIME], before.site)
        self._note_time(situation)
        self._alerts.follow(situation)
        self._deliveries.follow(situation.site.all(OUTPUT))
        self._lock.take_charge(situation, of_every_relay=self._stays_running)
        open_hours_ended = not self._may_stand_open(situation) and self._open_hours.end(situation)
        if open_hours_ended or (situation.shut and situation.shut is not before.shut):
            self._lock.release(situation)
        return situation

    def _note_time(self, situation: Situation) -> None:
        """It moves back only where the shared database has agreed with a clock that was set back."""
        moved = situation.now - self._memory[LATEST_TIME]
        is_vouched_for = not (situation.clock_is_wrong or situation.shut)
        if moved > _CLOCK_NOTED_EVERY or (moved < -TOLERANCE and is_vouched_for):
            self._memory[LATEST_TIME] = situation.now

    def _tick(self) -> None:
        self._deliveries.give_up_on_the_overdue()
        situation = self._follow_site()
        self._lock.check_released(situation)
        self._alerts.send_what_is_due()
        if self._stays_running and not self._is_closing and self._may_stand_open(situation):
            self._open_hours.hold(situation)

    def _may_stand_open(self, situation: Situation) -> bool:
        """Not while nothing can be written, since no lockdown could be written either."""
        return rules.is_scheduled_unlock(situation) and self._memory.failure is None

    def _begin(self, credential: Credential) -> Permit:
        now, claim = self._clock(), None
        if self._first_factor:
            self._first_factor = self._first_factor.after_start_of(credential, now)
            claim = self._first_factor.claim_for(credential, now)
        return Permit(claim is None and self._credentials.biometrics_paused_s(now.wall) > 0, claim)

    def _use_first_factor(self, second: Credential, at: Moment) -> int | None:
        """A first factor serves one try."""
        first, self._first_factor = self._first_factor, None
        return first.claim_for(second, at) if first else None

    def _conclude(
        self,
        credential: Credential,
        proof: Proof,
        claim: int | None,
        detail: Detail,
        event: events.PinEntered | events.BiometricsJudged,
    ) -> None:
        """From whom a credential proves, through the access rules, to the lock."""
        situation = self._situation
        decision, person = self._ruled(credential, proof.decision, claim, event.at)
        detail, locks, door = replace(detail, decision=decision), situation.locks, situation.door
        if decision.person is None or person is None or door is None or not locks:
            self._answer(detail, proof, event.answer)
            is_logged = self._memory.failure is None
            if person and is_logged and decision.reason in (Reason.PIN_NEEDED, Reason.BIOMETRICS_NEEDED):
                self._first_factor = FirstFactor(person.number, credential, self._clock())
            return
        # The unlock is logged before it is sent, and the attempt once the lock has shown how it ended.
        seconds = max(door.unlock_s, person.unlock_s or 0)
        message = situation.message("unlock", event.at.wall, seconds, person.number)
        unlocking = Event(Kind.SYSTEM, "unlock", door.number, person.number, note=decision.reason, at=situation.now)
        self._lock.unlock(situation, locks, message, event.at, [unlocking])

        def lock_answered(failure: str | None) -> None:
            failed = replace(decision, outcome=Outcome.INCONCLUSIVE, reason=Reason.LOCK_FAILED)
            self._answer(replace(detail, decision=failed) if failure else detail, proof, event.answer)

        # A door's relays are its lock. Without any, it is enough that one of the other outputs takes the unlock.
        relays, give_up_s = relays_among(locks), event.at.monotonic_s + UNLOCK_WITHIN_S + _CONFIRMED_WITHIN_S
        self._deliveries.await_answers(relays or locks, message, len(relays) or 1, give_up_s, lock_answered)

    def _ruled(
        self, credential: Credential, decision: Decision, claim: int | None, given_at: Moment
    ) -> tuple[Decision, Person | None]:
        """The decision after the access rules, and the member whom it concerns."""
        if decision.person is None:
            return decision, None
        try:
            person = self._store.get(PERSON, decision.person)
        except SealError:
            return replace(decision, outcome=Outcome.DENIED, reason=Reason.DAMAGED_RECORD), None
        if person is None:
            return replace(decision, outcome=Outcome.DENIED, reason=self._situation.shut or Reason.NO_MATCH), None
        if refusal := rules.refusal(self._situation, person):
            return replace(decision, outcome=Outcome.DENIED, reason=refusal), person
        if credential is Credential.BIOMETRICS:
            self._credentials.end_streak()
        if claim == person.number:
            decision = replace(decision, reason=Reason.MATCH_AND_PIN)
        elif missing := rules.missing_factor(self._situation, person, credential):
            return replace(decision, outcome=Outcome.INCONCLUSIVE, reason=missing), person
        if self._is_too_late(given_at):
            return replace(decision, outcome=Outcome.INCONCLUSIVE, reason=Reason.TIMEOUT), person
        return decision, person

    def _answer(self, detail: Detail, proof: Proof, answer: "Future[LoggedAttempt]") -> None:
        """Nobody learns how a try went unless it has been logged and counted."""
        event = detail.event(self._situation.number, proof.member, self._situation.local_time)
        try:
            answer.set_result(LoggedAttempt(self._memory.commit([event], proof.tries)[0], detail))
        except KioskError as error:
            answer.set_exception(error)

    def _obey(self, order: Order, situation: Situation, answer: "Future[None]") -> None:
        if self._is_too_late(order.at):
            raise KioskError("the order did not reach the door in time, so nothing was done")
        self._orders.carry_out(order, situation, answer)

    def _is_too_late(self, cause: Moment) -> bool:
        return self._is_closing or self._clock().seconds_since(cause) > UNLOCK_WITHIN_S

    def _hear_output(self, report: events.OutputReported) -> None:
        self._lock.on_report(report)
        self._alerts.on_report(report)
        has_begun_to_fail = self._deliveries.on_report(report, self._situation.number)
        if has_begun_to_fail and not report.output.takes_alerts:
            self._alerts.send(Alert.OUTPUT_FAILED, f"The lock's output {report.output.name} failed: {report.failure}")

    def _viewed(self) -> DoorView:
        now, situation = self._clock(), self._situation
        is_open = self._open_hours.has_begun and not any(
            map(self._deliveries.is_failing, relays_among(situation.locks))
        )
        paused_s = {
            Credential.BIOMETRICS: self._credentials.biometrics_paused_s(now.wall),
            Credential.PIN: self._credentials.keypad_paused_s(now.wall),
        }
        for second in Credential:
            if self._first_factor and self._first_factor.claim_for(second, now):
                paused_s[second] = 0
        biometrics_s, keypad_s = paused_s[Credential.BIOMETRICS], paused_s[Credential.PIN]
        return DoorView(situation.door, situation.shut, is_open, biometrics_s, keypad_s, self._memory.failure, now)
