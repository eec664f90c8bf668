"""What the pages share: the site, the terminal once it has loaded, and the threads that work for them."""

import logging
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from kiosk.domain.access import Operator, Role
from kiosk.domain.errors import KioskError
from kiosk.domain.events import operator_actor
from kiosk.engine.site import Site
from kiosk.engine.watch import Watch
from kiosk.store.transaction import OPERATOR, OUTPUT
from kiosk.ui.bridge import Worker

if TYPE_CHECKING:
    from kiosk.engine.terminal import Terminal

T = TypeVar("T")

_TICK_MS = 33
_log = logging.getLogger(__name__)


class Backend(QObject):
    tick = Signal()
    attempted = Signal(object)  # an Attempt, once it is in the log

    def __init__(self, site: Site, start: Callable[[], "Terminal"], show_everything: bool = False) -> None:
        """`start` takes seconds, and runs behind the window. Only the demo shows everything at the door."""
        super().__init__()
        self.site = site
        self.show_everything = show_everything
        self.terminal: Terminal | None = None
        self.failure: str | None = None
        self.clerk = Worker("store")  # never busy for long, so the PIN answers during a take or a backup
        self.office = Worker("office")
        self.locksmith = Worker("locks")  # an unlock or a lockdown never waits behind a backup
        self.operator: Operator | None = None  # who is signed in
        self._admitted_at = 0
        self.watch = Watch(site, lambda: self.problems)
        self.watch.start()
        self._scorer = Worker("scorer")
        self._cancel = threading.Event()
        self._start = start
        self.restart()
        self._timer = QTimer(self, interval=_TICK_MS)
        self._timer.timeout.connect(self.tick)
        self._timer.start()

    @property
    def problems(self) -> list[str]:
        return self.terminal.station.problems if self.terminal else [self.failure] if self.failure else []

    @property
    def ready(self) -> bool:
        return self.terminal is not None and self.terminal.station.picture is not None and not self.problems

    @property
    def role(self) -> Role:
        return self.watch.door.role if self.watch.door else Role.DOOR

    @property
    def may_set_up(self) -> bool:
        """Whether whoever is at the window may create the first operator. Where there is a lock, they may not."""
        site = self.watch.site
        return self.role is not Role.DOOR and not site.all(OPERATOR) and not site.all(OUTPUT)

    @property
    def has_public_page(self) -> bool:
        """A desk has none, and nor has a site on its first run."""
        return self.role is not Role.DESK and not self.may_set_up

    @property
    def operator_stands(self) -> bool:
        """Whoever is signed in has not since been removed."""
        site = self.watch.site
        return (
            self.operator is None or site.version <= self._admitted_at or bool(site.get(OPERATOR, self.operator.number))
        )

    @property
    def actor(self) -> str:
        """Read as each job begins, so none is done for someone who has been signed out."""
        if (operator := self.operator) is None:
            raise KioskError("you have been signed out")
        return operator_actor(operator.number)

    def sign_in(self, operator: Operator) -> None:
        self.watch.site = self.site.store.directory()
        self.operator, self._admitted_at = operator, self.watch.site.version

    def sign_out(self) -> None:
        self.note("sign out")
        self.operator = None

    def note(self, what: str) -> None:
        """Log something that the operator has done."""
        actor = self.actor
        self.clerk.run(lambda: self.site.note(actor, what), lambda _: None, lambda error: _log.error("%s", error))

    def restart(self) -> None:
        """Load the terminal afresh, as when the networks have arrived."""

        def load() -> None:
            old, self.terminal, self.failure = self.terminal, None, None
            if old:
                old.station.close()
            self.terminal = self._start()

        self.cancel()
        self._scorer.run(load, lambda _: None, self._fail)

    def run(
        self,
        job: Callable[["Terminal", threading.Event], T],
        done: Callable[[T], object],
        failed: Callable[[KioskError], object],
    ) -> None:
        """Give the terminal a take, in place of any in progress. One that is cancelled is never answered."""
        self.cancel()
        cancel = self._cancel = threading.Event()
        self.complete(
            lambda terminal: job(terminal, cancel),
            lambda result: cancel.is_set() or done(result),
            lambda error: cancel.is_set() or failed(error),
        )

    def complete(
        self, job: Callable[["Terminal"], T], done: Callable[[T], object], failed: Callable[[KioskError], object]
    ) -> None:
        """Give the terminal a job that cannot be cancelled."""
        if terminal := self.terminal:
            self._scorer.run(lambda: job(terminal), done, failed)

    def cancel(self) -> None:
        self._cancel.set()

    def close(self) -> None:
        self._timer.stop()
        self.cancel()
        self._scorer.close()
        self.clerk.close()
        self.office.close()
        self.locksmith.close()
        self.watch.stop()
        self.site.close()
        if self.terminal:
            self.terminal.station.close()

    def _fail(self, error: KioskError) -> None:
        self.failure = str(error)
