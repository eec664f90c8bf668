"""A push button on a serial port: one that closes RTS to CTS, or a board that sends any byte."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

import serial

_POLL_S = 0.03
_BOUNCE_S = 0.5
_RETRY_S = 1.5


class Button:
    def __init__(self, port: str, pressed: Callable[[], object]) -> None:
        self.problem: str | None = None
        self._port, self._pressed, self._stop = port, pressed, threading.Event()
        self._thread = threading.Thread(target=self._persist, name="button", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        self._thread.join(timeout=5)

    def _persist(self) -> None:
        while not self._stop.is_set():
            try:
                with serial.Serial(self._port, timeout=_POLL_S) as line:
                    self.problem = None
                    self._watch(line)
            except (OSError, ValueError):
                self.problem = f"The button at {self._port} cannot be read. Is it plugged in?"
                self._stop.wait(_RETRY_S)

    def _watch(self, line: serial.Serial) -> None:
        closed, pressed_s = _contact(line), -_BOUNCE_S
        while not self._stop.is_set():
            was_closed = closed
            sent = line.read(64)
            closed = _contact(line)
            if (sent or (closed and not was_closed)) and time.monotonic() - pressed_s > _BOUNCE_S:
                pressed_s = time.monotonic()
                self._pressed()


def _contact(line: serial.Serial) -> bool:
    with suppress(OSError):  # not every port has the line
        return bool(line.cts)
    return False
