"""Carrying out the orders of an operator at this machine: an unlock, a test of an output, trust in the clock."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace

from kiosk.domain.decision import Reason
from kiosk.domain.errors import KioskError
from kiosk.domain.events import Event, Kind
from kiosk.domain.outputs import Message, Output
from kiosk.door.alerts import SEND_WITHIN_S
from kiosk.door.clock import LATEST_TIME
from kiosk.door.deliveries import ANSWER_WITHIN_S, Deliveries
from kiosk.door.events import Instruction, Order
from kiosk.door.lock import Lock
from kiosk.door.memory import Memory
from kiosk.door.rules import Situation
from kiosk.store.journal import Journal
from kiosk.store.replica import CLOCK_OFFSET
from kiosk.store.transaction import OUTPUT
from kiosk.text.wording import EXPLANATIONS


class Orders:
    def __init__(self, journal: Journal, memory: Memory, lock: Lock, deliveries: Deliveries) -> None:
        self._journal, self._memory, self._lock, self._deliveries = journal, memory, lock, deliveries

    def carry_out(self, order: Order, situation: Situation, answer: "Future[None]") -> None:
        """Each is logged first. Raises if it is refused; otherwise `answer` tells how it went."""
        logged = Event(Kind.ACTION, order.instruction.value, situation.number, actor=order.actor, at=situation.now)
        match order.instruction:
            case Instruction.UNLOCK:
                self._unlock(order, situation, logged, answer)
            case Instruction.TEST_OUTPUT:
                self._test(order, situation, logged, answer)
            case Instruction.TRUST_CLOCK:
                self._journal.write([logged], {CLOCK_OFFSET: None, LATEST_TIME: situation.now})
                self._memory[LATEST_TIME] = situation.now
                answer.set_result(None)

    def _unlock(self, order: Order, situation: Situation, logged: Event, answer: "Future[None]") -> None:
        """An operator who stands at the door may open it in a lockdown too."""
        if situation.door is None or situation.shut not in (None, Reason.LOCKED_DOWN):
            raise KioskError(EXPLANATIONS[situation.shut or Reason.REVOKED].lower())
        if not situation.locks:
            raise KioskError("this door has no output to unlock with")
        message = situation.message("unlock", order.at.wall, situation.door.unlock_s)
        self._lock.unlock(situation, situation.locks, message, order.at, [logged])
        self._answer_once_taken(order, situation.locks, message, answer)

    def _test(self, order: Order, situation: Situation, logged: Event, answer: "Future[None]") -> None:
        output, message = situation.site.named(OUTPUT, order.output), situation.message("test", order.at.wall)
        logged = replace(logged, note=output.name)
        if output in situation.alert_outputs:
            self._memory.commit([logged])
            self._deliveries.send([output], message, order.at.monotonic_s + SEND_WITHIN_S)
        elif output.takes_alerts:
            raise KioskError(f"{output.name} may be a lock's relay, so it is sent nothing; see: kiosk site status")
        elif output in situation.locks and not situation.shut:
            self._lock.unlock(situation, [output], message, order.at, [logged])
        else:
            raise KioskError(f"{output.name} drives a lock, so it is tested at its own door, while that may open")
        self._answer_once_taken(order, [output], message, answer)

    def _answer_once_taken(
        self, order: Order, outputs: Sequence[Output], message: Message, answer: "Future[None]"
    ) -> None:
        def outputs_answered(failure: str | None) -> None:
            if failure:
                answer.set_exception(KioskError(f"an output failed: {failure}"))
            else:
                answer.set_result(None)

        give_up_s = order.at.monotonic_s + SEND_WITHIN_S + ANSWER_WITHIN_S
        self._deliveries.await_answers(outputs, message, len(outputs), give_up_s, outputs_answered)
