"""The controller at work: its thread, its queue, and the calls by which other threads reach it."""

import queue
import threading
import time
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from typing import TypeVar

from kiosk.domain.errors import KioskError
from kiosk.domain.outputs import Alert
from kiosk.door import events, order_files
from kiosk.door.clock import Clock, system_clock
from kiosk.door.controller import DoorController, DoorView
from kiosk.door.events import Credential, Instruction, Order, Permit
from kiosk.door.limits import paused
from kiosk.door.outputs.lines import Lines
from kiosk.store import tries
from kiosk.store.door_lock import DoorRunningError, claim_door
from kiosk.store.log import Detail, LoggedAttempt
from kiosk.store.store import Store
from kiosk.store.transaction import FAILED_MATCHES

T = TypeVar("T")

_TICK_S = 0.5
_ANSWER_WITHIN_S = 20  # longer than the controller waits for any output
_CLOSES_WITHIN_S = 4


class DoorService:
    """Only one runs for a site's folder, in whatever program. A second raises `DoorRunningError`."""

    def __init__(self, store: Store, clock: Clock = system_clock, stays_running: bool = True) -> None:
        self.clock = clock
        self._store, self._stays_running = store, stays_running
        self._events: queue.SimpleQueue[events.DoorEvent] = queue.SimpleQueue()
        self._lines = Lines(self._events.put)
        self._close_asked = threading.Event()
        self._next_tick_s = 0.0
        with ExitStack() as held:
            held.callback(claim_door(store.home).release)
            held.enter_context(store.kept_readable())
            tries.migrate_unsent_guesses(store.journal)
            self._controller = DoorController(store, self._lines, clock, stays_running)
            self._held = held.pop_all()
        self._thread = threading.Thread(target=self._run, name="door", daemon=True)
        self._thread.start()

    @property
    def view(self) -> DoorView:
        return self._controller.view

    def post(self, event: events.DoorEvent) -> None:
        self._events.put(event)

    def begin(self, credential: Credential) -> Permit:
        answer = Future[Permit]()
        return self._ask(events.CredentialBegun(credential, answer), answer)

    def enter_pin(self, member: int, pin: str) -> LoggedAttempt:
        """Needs no device and no model. A duress PIN is answered like the usual one."""
        answer = Future[LoggedAttempt]()
        return self._ask(events.PinEntered(member, pin, self.clock(), answer), answer)

    def present_biometrics(self, detail: Detail) -> LoggedAttempt:
        """Raises, and opens nothing, if the attempt cannot be logged."""
        answer = Future[LoggedAttempt]()
        return self._ask(events.BiometricsJudged(detail, self.clock(), answer), answer)

    def order(self, instruction: Instruction, actor: str, output: str = "") -> None:
        """Returns when the outputs have taken it, and raises if one has not."""
        answer = Future[None]()
        self._ask(events.OrderGiven(Order(instruction, actor, self.clock(), output), answer), answer)

    def alert(self, alert: Alert, detail: str) -> None:
        self.post(events.AlertRaised(alert, detail))

    def is_member_paused(self, member: int) -> bool:
        """Whether the controller would now refuse this member's biometrics, however well they matched."""
        return paused(tries.so_far(self._store.journal, FAILED_MATCHES, member), self.clock().wall)

    def close(self) -> None:
        """End any unlock, and stop. A service that does not stay running lets the unlock run its time first."""
        self._close_asked.set()
        self.post(events.Tick())
        self._thread.join()
        self._held.close()

    def _ask(self, request: events.Request, answer: "Future[T]") -> T:
        if self._close_asked.is_set():
            raise KioskError("the door has stopped")
        self.post(request)
        try:
            return answer.result(_ANSWER_WITHIN_S)
        except TimeoutError as error:
            raise KioskError("the door did not answer in time") from error

    def _run(self) -> None:
        controller = self._controller
        while not self._close_asked.is_set() or (controller.is_busy and not self._stays_running):
            self._step()
        controller.handle(events.Closing())
        limit_s = time.monotonic() + _CLOSES_WITHIN_S
        while controller.is_busy and time.monotonic() < limit_s:
            self._step()
        self._lines.close()
        while not self._events.empty():
            controller.handle(self._events.get())
        self._lines.close()

    def _step(self) -> None:
        """Hand the controller its next event. Ticks keep their time however many others come."""
        controller, wait_s = self._controller, self._next_tick_s - time.monotonic()
        if wait_s > 0:
            with suppress(queue.Empty):
                controller.handle(self._events.get(timeout=wait_s))
                return
        controller.handle(events.Tick())
        for order, answer in order_files.collect(self._store.home):
            controller.handle(events.OrderGiven(order, answer))
        self._next_tick_s = time.monotonic() + _TICK_S


def give_order(store: Store, instruction: Instruction, actor: str, output: str = "") -> None:
    """From a program that does not run the door: through the one that does, or else through a controller of its own."""
    try:
        service = DoorService(store, stays_running=False)
    except DoorRunningError:
        order_files.leave(store.home, Order(instruction, actor, system_clock(), output))
        return
    try:
        service.order(instruction, actor, output)
    finally:
        service.close()
