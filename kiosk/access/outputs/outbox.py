"""Alerts that have not been delivered yet. Unlocks never come here."""

import threading
from collections.abc import Iterable
from datetime import datetime, timedelta

from kiosk.domain.outputs import Message, Output
from kiosk.store.database import Database
from kiosk.store.transaction import Kind

_AGAIN_AFTER = timedelta(seconds=30)
_KEPT_FOR = timedelta(days=3)
_MOST_KEPT = 200
_UNDELIVERED = Kind("undelivered alerts", list[tuple[str, Message]])


class Outbox:
    """In memory, since a full disk is one of the alerts, and on disk too, for a restart."""

    def __init__(self, database: Database) -> None:
        self._database, self._lock = database, threading.Lock()
        with database.read() as transaction:
            self._tried_at = {(name, message): message.at for name, message in transaction.local(_UNDELIVERED) or ()}

    def add(self, outputs: Iterable[Output], message: Message) -> None:
        with self._lock:
            waiting = [*self._tried_at.items(), *(((output.name, message), message.at) for output in outputs)]
            self._tried_at = dict(waiting[-_MOST_KEPT:])

    def delivered(self, output: Output, message: Message) -> None:
        with self._lock:
            was_waiting = self._tried_at.pop((output.name, message), None)
        if was_waiting:
            self.save()

    def due(self, now: datetime) -> list[tuple[str, Message]]:
        """Each with its output's name. They count as tried now."""
        with self._lock:
            self._tried_at = {key: at for key, at in self._tried_at.items() if now - key[1].at < _KEPT_FOR}
            due = [key for key, at in self._tried_at.items() if abs(now - at) >= _AGAIN_AFTER]
            self._tried_at |= dict.fromkeys(due, now)
        return due

    def save(self) -> None:
        with self._database.write() as transaction, self._lock:
            transaction.put_local(_UNDELIVERED, list(self._tried_at) or None)
