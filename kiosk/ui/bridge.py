"""Running blocking calls on another thread, with their answers delivered on the window's."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from kiosk.domain.errors import CancelledError, KioskError
from kiosk.text.messages import file_problem

T = TypeVar("T")

_log = logging.getLogger(__name__)


class Worker(QObject):
    """One thread, which does its jobs in order."""

    _answered = Signal(object)

    def __init__(self, name: str) -> None:
        super().__init__()
        self._thread = ThreadPoolExecutor(1, name)
        self._closed = False
        self._answered.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def run(self, job: Callable[[], T], done: Callable[[T], object], failed: Callable[[KioskError], object]) -> None:
        """Queue a job. `done` or `failed` is then called on the window's thread, unless the job was cancelled."""

        def work() -> None:
            try:
                self._answered.emit(partial(done, job()))
            except CancelledError:
                pass
            except KioskError as error:
                self._answered.emit(partial(failed, error))
            except OSError as error:
                self._answered.emit(partial(failed, KioskError(file_problem(error))))
            except Exception as error:
                _log.exception("unexpected error")
                self._answered.emit(partial(failed, KioskError(f"Unexpected error: {error!r}")))

        if not self._closed:
            self._thread.submit(work)

    def close(self) -> None:
        """Waits for the job in hand, so that an enrolment being saved is saved."""
        self._closed = True
        self._thread.shutdown(cancel_futures=True)

    def _deliver(self, answer: Callable[[], object]) -> None:
        if not self._closed:
            answer()
