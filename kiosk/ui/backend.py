"""What the pages share: the running door, who is signed in, and the threads that work for the window."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from kiosk.admin import operators
from kiosk.admin.settings import change_settings
from kiosk.domain.access import Operator, Role
from kiosk.domain.decision import Outcome
from kiosk.domain.errors import (
    KioskError,
    NotSignedInError,
)
from kiosk.domain.events import operator_actor
from kiosk.domain.quality import Placement
from kiosk.door.clock import Clock, system_clock
from kiosk.runtime.running_door import MakeRunner, RunningDoor
from kiosk.store.site import Site
from kiosk.store.transaction import OPERATOR, OUTPUT
from kiosk.ui.bridge import Worker

if TYPE_CHECKING:
    from kiosk.runtime.runner import AttemptRunner

T = TypeVar("T")

_TICK_MS, _IDLE_TICK_MS = 33, 200
_IDLE_AFTER_TICKS = 90
_log = logging.getLogger(__name__)


class Backend(QObject):
    tick = Signal()
    pressed = Signal()  # the external button
    settings_changed = Signal()
    attempted = Signal(object)  # an Attempt, once it is in the log

    def __init__(
        self,
        site: Site,
        make_runner: MakeRunner | None = None,
        show_everything: bool = False,
        clock: Clock = system_clock,
    ) -> None:
        """The door loads behind the window. Only the demo shows everything at the door."""
        super().__init__()
        self.site = site
        self._running = RunningDoor(site, self.pressed.emit, make_runner, clock)
        self.door, self.supervisor = self._running.service, self._running.supervisor
        self.show_everything = show_everything
        self.quick = Worker("quick")  # short jobs only, so that a PIN is answered during an attempt or a backup
        self.office = Worker("office")  # operators' jobs, which may take minutes
        self.urgent = Worker("urgent")  # unlocks and lockdowns, which must never wait behind a backup
        self.operator: Operator | None = None  # who is signed in
        self._admitted_at = 0
        self._setting_own_password = False
        self._quiet_ticks = 0
        self._scorer, self._chimes = Worker("scorer"), Worker("chimes")
        self._cancel = threading.Event()
        QTimer.singleShot(_TICK_MS + 1, self, self.restart)  # the window first: loading would slow its making
        self._timer = QTimer(self, interval=_TICK_MS)
        self._timer.timeout.connect(self._tick)
        self._timer.start()

    @property
    def runner(self) -> "AttemptRunner | None":
        return self._running.runner

    @property
    def problems(self) -> list[str]:
        return self._running.problems

    @property
    def button_problems(self) -> list[str]:
        return self._running.button_problems

    @property
    def ready(self) -> bool:
        return self._running.ready

    @property
    def role(self) -> Role:
        return door.role if (door := self.door.view.door) else Role.DOOR

    @property
    def may_set_up(self) -> bool:
        """Whether whoever is at the window may create the first operator. Where there is a lock, they may not."""
        site = self.supervisor.site
        is_in_use = any(site.all(kind) or site.is_damaged(kind) for kind in (OPERATOR, OUTPUT))
        return self.role is not Role.DOOR and not is_in_use

    @property
    def has_public_page(self) -> bool:
        """A desk has none, and nor has a site on its first run."""
        return self.role is not Role.DESK and not self.may_set_up

    @property
    def operator_stands(self) -> bool:
        """Whoever is signed in has not since been removed, and their password is still the one that they gave."""
        if self._setting_own_password:
            return True
        operator, site = self.operator, self.supervisor.site
        if operator is None or site.version < self._admitted_at:
            return True
        stored = site.get(OPERATOR, operator.number)
        return stored is not None and stored.password_hash == operator.password_hash

    @property
    def actor(self) -> str:
        """The operator as the log names them. It raises once they are signed out, so that no job of theirs begins."""
        if (operator := self.operator) is None:
            raise NotSignedInError("you have been signed out")
        return operator_actor(operator.number)

    def sign_in(self, operator: Operator) -> None:
        self.supervisor.site = self.site.store.directory()
        self.operator, self._admitted_at = operator, self.supervisor.site.version

    @contextmanager
    def staying_signed_in(self, name: str, password: str) -> Iterator[None]:
        """Wrap the call that gives the operator `name` this password, on a worker's thread.

        Whoever sets their own is signed in again with it, or they would never see their new recovery code.
        """
        operator = self.operator
        self._setting_own_password = operator is not None and operator.name == name
        try:
            yield
            if self._setting_own_password:
                with suppress(KioskError):  # it has been changed once more, so they are signed out
                    renewed = operators.sign_in(self.site, name, password, self.door.alert)
                    if self.operator is operator:
                        self.sign_in(renewed)
        finally:
            self._setting_own_password = False

    def sign_out(self) -> None:
        self.note("sign out")
        self.operator = None

    def note(self, what: str) -> None:
        """Log something that the operator has done."""
        actor = self.actor
        self.quick.run(lambda: self.site.note(actor, what), lambda _: None, lambda error: _log.error("%s", error))

    def restart(self) -> None:
        """Load the door's devices and models afresh, as when the networks have arrived."""
        self.cancel()
        self._scorer.run(self._running.load, lambda _: None, self._fail)

    def change_settings(self, values: Mapping[str, str]) -> None:
        """Save the settings and apply them. Call it on a worker's thread."""
        before = self.site.settings
        change_settings(self.site, self.actor, values)
        if self._running.needs_loading_again(before):
            self.restart()
        self.settings_changed.emit()

    def prepare_to_enrol(self) -> None:
        self._scorer.run(
            lambda: self.runner.prepare_to_enrol() if self.runner else None, lambda _: None, lambda _: None
        )

    def sound(self, outcome: Outcome) -> None:
        if runner := self.runner:
            self._chimes.run(lambda: runner.sound(outcome), lambda _: None, lambda _: None)

    def run(
        self,
        job: Callable[["AttemptRunner", threading.Event], T],
        done: Callable[[T], object],
        failed: Callable[[KioskError], object],
    ) -> None:
        """Give the attempt runner a job that captures a sample, in place of any in progress.

        One that is cancelled is never answered.
        """
        self.cancel()
        self._wake()
        cancel = self._cancel = threading.Event()
        self.complete(
            lambda runner: job(runner, cancel),
            lambda result: cancel.is_set() or done(result),
            lambda error: cancel.is_set() or failed(error),
        )

    def complete(
        self, job: Callable[["AttemptRunner"], T], done: Callable[[T], object], failed: Callable[[KioskError], object]
    ) -> None:
        """Give the attempt runner a job that cannot be cancelled."""
        if runner := self.runner:
            self._scorer.run(lambda: job(runner), done, failed)

    def cancel(self) -> None:
        self._cancel.set()

    def close(self) -> None:
        self._timer.stop()
        self.cancel()
        for worker in (self._scorer, self._chimes, self.quick, self.office, self.urgent):
            worker.close()
        self._running.close()
        self.site.close()

    def _tick(self) -> None:
        """Have the pages repaint, which they do less often while nobody is there."""
        runner = self.runner
        if self.operator or runner is None or runner.gauges or runner.placement is not Placement.NOBODY:
            self._wake()
        self._quiet_ticks += 1
        if self._quiet_ticks == _IDLE_AFTER_TICKS:
            self._timer.setInterval(_IDLE_TICK_MS)
        self.tick.emit()

    def _wake(self) -> None:
        if self._quiet_ticks >= _IDLE_AFTER_TICKS:
            self._timer.setInterval(_TICK_MS)
        self._quiet_ticks = 0

    def _fail(self, error: KioskError) -> None:
        """The worker puts any error into words, an unexpected one too."""
        self._running.failure = str(error)
