"""What the controller remembers across restarts. It is in memory first, so a failing disk loses none of it."""

import logging
from collections import deque
from collections.abc import Sequence
from typing import Any, TypeVar

from kiosk.domain.errors import KioskError
from kiosk.domain.events import Event, Kind
from kiosk.store.store import Store
from kiosk.store.transaction import RecordKind
from kiosk.store.tries import UNSHARED_TRIES, Try, unshared
from kiosk.store.vault import SealError

T = TypeVar("T")

_MOST_UNLOGGED = 1000
_log = logging.getLogger(__name__)


class Memory:
    """The controller is the only writer of the local records that it keeps here."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._values: dict[RecordKind[Any], Any] = {}
        self._unsaved: set[RecordKind[Any]] = set()
        self._unlogged: deque[Event] = deque(maxlen=_MOST_UNLOGGED)
        self._uncounted: deque[Try] = deque(maxlen=_MOST_UNLOGGED)
        self.failure: str | None = None  # why the last write failed

    def load(self, kind: RecordKind[T], if_absent: T, if_damaged: T) -> None:
        try:
            stored = self._store.journal.read(kind)
            self._values[kind] = if_absent if stored is None else stored
            if stored is None:
                self._unsaved.add(kind)
        except SealError as error:
            self._values[kind] = if_damaged
            self._unsaved.add(kind)
            self.note(Event(Kind.SYSTEM, "damaged record", self._store.door, note=str(error)))

    def __getitem__(self, kind: RecordKind[T]) -> T:
        value: T = self._values[kind]
        return value

    def __setitem__(self, kind: RecordKind[T], value: T) -> None:
        if value != self._values[kind]:
            self._values[kind] = value
            self._unsaved.add(kind)

    def note(self, event: Event) -> None:
        """Log it with the next write that succeeds."""
        self._unlogged.append(event)

    def commit(self, events: Sequence[Event] = (), tries: Sequence[Try] = ()) -> Sequence[Event]:
        """Write these, with all that is waiting, and return the events as logged. Raises if that cannot be done.

        The `tries` are then kept for the next write, so that a failing disk gives no free guesses.
        """
        self._uncounted.extend(tries)
        journal, waiting = self._store.journal, len(self._unlogged)
        values = {kind: self._values[kind] for kind in self._unsaved}
        try:
            with journal.turn():
                if self._uncounted:
                    values[UNSHARED_TRIES] = [*unshared(journal), *self._uncounted]
                logged = journal.write([*self._unlogged, *events], values)
        except KioskError as error:
            if str(error) != self.failure:
                _log.error("%s", error)
            self.failure = str(error)
            self._unsaved.update(self._values)  # so that the next write shows whether the fault has passed
            raise
        self._unsaved.clear()
        self._unlogged.clear()
        self._uncounted.clear()
        self.failure = None
        return logged[waiting:]

    @property
    def has_unsaved(self) -> bool:
        return bool(self._unsaved or self._unlogged)
