"""What the pages share: the site, the terminal once it has loaded, and the threads that work for them."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from kiosk.domain.errors import KioskError
from kiosk.engine.site import Site
from kiosk.ui.bridge import Worker

if TYPE_CHECKING:
    from kiosk.engine.terminal import Terminal

T = TypeVar("T")

_TICK_MS = 33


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
        self.clerk = Worker("store")  # never busy for long, so the PIN and the dashboard answer during a take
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
        if self.terminal:
            self.terminal.station.close()

    def _fail(self, error: KioskError) -> None:
        self.failure = str(error)
