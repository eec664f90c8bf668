"""Telling systemd that the window and the door controller still answer, so that it restarts an app that has hung."""

import os
import socket
import time
from contextlib import suppress

from kiosk.ui.backend import Backend

_EVERY_S = 5
_CONTROLLER_HUNG_AFTER_S = 10


class Notifier:
    """Reports to systemd, by the protocol of sd_notify(3)."""

    def __init__(self, backend: Backend, address: str) -> None:
        self._backend, self._address = backend, "\0" + address[1:] if address.startswith("@") else address
        self._status, self._sent_s = "", 0.0

    @classmethod
    def attach(cls, backend: Backend) -> None:
        if address := os.environ.pop("NOTIFY_SOCKET", None):
            notifier = cls(backend, address)
            backend.tick.connect(lambda: notifier._tell())

    def _tell(self) -> None:
        backend = self._backend
        if time.monotonic() - backend.door.view.at.monotonic_s > _CONTROLLER_HUNG_AFTER_S:
            return
        status = "Ready" if backend.ready else " ".join(backend.problems) or "Starting"
        if status != self._status or time.monotonic() - self._sent_s > _EVERY_S:
            self._status, self._sent_s = status, time.monotonic()
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line:
                line.setblocking(False)
                line.sendto(f"READY=1\nWATCHDOG=1\nSTATUS={status}".encode(), self._address)
