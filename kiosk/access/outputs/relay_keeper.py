"""Holds a relay for a program that may be killed, and lets it go when that happens.

It runs as a program of its own, with the port, the baud rate and the two commands as arguments. Each line on standard
input gives the latest moment at which to act and the moment at which to release, by `time.monotonic`; it answers with
a line, empty for success. When its input ends, it releases the relay and exits.
"""

import io
import os
import queue
import signal
import sys
import threading
import time
from contextlib import suppress

import serial

_RETRY_S = 0.5


class Relay:
    def __init__(self, port: str, baud: str, on: str, off: str) -> None:
        self._commands = {True: bytes.fromhex(on), False: bytes.fromhex(off)}
        self._port = serial.Serial(baudrate=int(baud), write_timeout=1)
        self._port.port = port

    def switch(self, on: bool) -> None:
        try:
            if not self._port.is_open:
                self._port.open()
            self._port.write(self._commands[on])
        except OSError:
            with suppress(Exception):
                self._port.reset_output_buffer()  # or a stuck command would go out later
            self._port.close()
            raise


def keep(relay: Relay, orders: "queue.SimpleQueue[str]") -> None:
    release_s: float | None = None
    while True:
        try:
            order = orders.get(timeout=None if release_s is None else max(release_s - time.monotonic(), 0))
        except queue.Empty:
            try:
                relay.switch(False)
                release_s = None
            except OSError:  # unplugged: it is released as soon as it is back
                release_s = time.monotonic() + _RETRY_S
            continue
        if not order:
            return relay.switch(False) if release_s is not None else None
        latest_s, until_s = map(float, order.split())
        answer = ""
        try:
            if until_s and time.monotonic() > latest_s:
                answer = "it was too late"
            else:
                release_s = max(until_s, release_s or 0) if until_s else 0
                relay.switch(bool(until_s))
                release_s = release_s or None
        except OSError as error:
            answer = f"its port: {os.strerror(error.errno).lower()}" if error.errno else " ".join(str(error).split())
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
    keep(Relay(*sys.argv[1:]), orders)


if __name__ == "__main__":
    main()
