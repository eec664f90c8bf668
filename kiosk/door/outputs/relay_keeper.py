"""Holds a relay for a program that may be killed, and lets it go when that happens.

It runs as a program of its own, with the port, the baud rate and the two commands as arguments. Each line on standard
input is an order: `on DEADLINE SECONDS` with the deadline by `time.monotonic`, `off`, or `check`. It answers each with
`on` or `off`, for whether the relay may be on, and then the cause of any failure. When its input ends, it releases the
relay and exits.
"""

import errno
import io
import os
import queue
import signal
import sys
import threading
import time
from contextlib import suppress

import serial

_RETRY_S = 0.25


class Keeper:
    def __init__(self, port: str, baud: str, on: str, off: str) -> None:
        self._on, self._off = bytes.fromhex(on), bytes.fromhex(off)
        self._port = serial.Serial(baudrate=int(baud), write_timeout=1)
        self._port.port = port
        self.release_s: float | None = None  # when to switch off; None once the relay is known to be off

    def obey(self, order: str) -> str:
        """The answer's line."""
        failure = ""
        try:
            match order.split():
                case ["on", deadline_s, seconds]:
                    self._switch_on(float(deadline_s), float(seconds))
                case ["off"]:
                    self.release_s = time.monotonic()
            self.tend()
        except OSError as error:
            failure = _cause(error)
        return f"{'off' if self.release_s is None else 'on'} {failure}"

    def tend(self) -> None:
        """Release the relay if that is due. Raises if the port has gone, and the release then stays due."""
        self._connect()
        if self.release_s is not None and time.monotonic() >= self.release_s:
            self._write(self._off)
            self.release_s = None

    def _switch_on(self, deadline_s: float, seconds: float) -> None:
        self._connect()
        if time.monotonic() > deadline_s:
            raise TimeoutError("it was too late")
        self.release_s = max(time.monotonic() + seconds, self.release_s or 0)
        self._write(self._on)

    def _connect(self) -> None:
        """A port that was unplugged is closed at once: while it is held, Linux gives the board another name."""
        if self._port.is_open:
            try:
                _ = self._port.in_waiting
            except OSError:
                self._disconnect()
        if not self._port.is_open:
            self._port.open()

    def _write(self, command: bytes) -> None:
        try:
            self._port.write(command)
        except OSError:
            self._disconnect()
            raise

    def _disconnect(self) -> None:
        """The relay is in doubt from now on, so an unlock that is under way ends as soon as the port is back."""
        with suppress(Exception):
            self._port.reset_output_buffer()  # or a stuck command would go out later
        self._port.close()
        if self.release_s is not None:
            self.release_s = time.monotonic()


def _cause(error: OSError) -> str:
    if error.errno == errno.ENOENT:
        return "its port is not there"
    return f"its port: {os.strerror(error.errno).lower()}" if error.errno else " ".join(str(error).split())


def keep(keeper: Keeper, orders: "queue.SimpleQueue[str]") -> None:
    """Until an empty order comes."""
    while True:
        try:
            left_s = None if keeper.release_s is None else keeper.release_s - time.monotonic()
            order = orders.get(timeout=left_s if left_s is None or left_s > 0 else _RETRY_S)
        except queue.Empty:
            keeper.obey("check")
            continue
        if not order:
            if keeper.release_s is not None:
                keeper.obey("off")
            return
        answer = keeper.obey(order)
        with suppress(OSError):
            print(answer, flush=True)


def main() -> None:
    orders: queue.SimpleQueue[str] = queue.SimpleQueue()

    def read() -> None:
        with io.FileIO(sys.stdin.fileno()) as source:  # unbuffered: a buffer's lock would hold up the exit
            for line in source:
                orders.put(line.decode())
        orders.put("")

    for name in ("SIGTERM", "SIGINT", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: orders.put(""))
    threading.Thread(target=read, daemon=True).start()
    keep(Keeper(*sys.argv[1:]), orders)


if __name__ == "__main__":
    main()
