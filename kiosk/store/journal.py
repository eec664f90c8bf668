"""This machine's own writes, its events and its local state, which never wait for another writer.

An import or a change of key can hold the database for minutes. Meanwhile each write goes into a sealed file of its own
in the folder `spool`, which is as durable. The next write that finds the database free moves those files into it.
"""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout
from pydantic import ConfigDict, TypeAdapter

from kiosk.domain.events import Event, Kind
from kiosk.files.private import write_private
from kiosk.store import audit
from kiosk.store.database import BusyError, Database, StoreError
from kiosk.store.transaction import RecordKind, Transaction
from kiosk.store.vault import SealError, Vault, seal, unseal
from kiosk.text.messages import file_problem

T = TypeVar("T")

SPOOL_FOLDER = "spool"
LOCKED_HERE = RecordKind("locked down", bool)  # a lockdown of this door that the site's records do not hold yet
_MOVED = RecordKind("moved from the spool", list[str])  # digests of the files that were last moved in
_TURN_WITHIN_S = 1.5


@dataclass(frozen=True)
class _Entry:
    __pydantic_config__ = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    events: Sequence[Event]
    values: Mapping[str, bytes | None]  # local records as JSON, by name; None deletes one


_ENTRY = TypeAdapter(_Entry)


class Journal:
    """Safe to use from any thread, and from several programs at once."""

    def __init__(self, database: Database, home: Path) -> None:
        self._database, self._spool = database, home / SPOOL_FOLDER
        self._lock = FileLock(home / "spool.lock", mode=0o600)

    def read(self, kind: RecordKind[T]) -> T | None:
        """The latest value of a local record. Raises `SealError` if it is damaged."""
        if files := self._files():
            with self._database.read() as transaction:
                vault, moved = transaction.vault, _moved(transaction)
            for file in reversed(files):
                with suppress(FileNotFoundError):  # it has just been moved into the database
                    sealed = file.read_bytes()
                    if _digest(sealed) not in moved and kind.name in (values := _opened(sealed, vault).values):
                        data = values[kind.name]
                        return None if data is None else kind.json.validate_json(data)
        with self._database.read() as transaction:
            return transaction.local(kind)

    def write(
        self, events: Sequence[Event] = (), values: Mapping[RecordKind[Any], Any] | None = None
    ) -> Sequence[Event]:
        """Write all or nothing, to disk. The events come back with their ids, unless they had to be spooled."""
        as_json = {k.name: None if value is None else k.json.dump_json(value) for k, value in (values or {}).items()}
        entry = _Entry(events, as_json)
        with self.turn():
            try:
                return self._commit(entry)
            except BusyError:
                self._put_in_spool(entry)
                return events

    def update(self, kind: RecordKind[T], change: Callable[[T | None], T | None]) -> None:
        """Replace a local record by what `change` makes of it, with no other write in between."""
        with self.turn():
            self.write(values={kind: change(self.read(kind))})

    def view(self) -> AbstractContextManager[Transaction]:
        """The database as it is, without what is still in the spool."""
        return self._database.read()

    def flush(self) -> None:
        """Move the spool into the database, if that is free."""
        if self._files():
            with self.turn(), suppress(BusyError):
                self._commit(_Entry((), {}))

    def _commit(self, entry: _Entry) -> Sequence[Event]:
        """A kill or a power cut may leave files that have been moved. They must not undo what was written later."""
        files = self._files()
        with self._database.write(hurried=True) as transaction:
            if files:
                _move_in(transaction, [file.read_bytes() for file in files])
            placed = _apply(transaction, entry.events, entry.values)
        for file in files:
            file.unlink()
        return placed

    def _put_in_spool(self, entry: _Entry) -> None:
        with self._database.read() as transaction:
            audit.ends_of(transaction)  # a log that was tampered with takes no more events by this way either
        place = max((int(file.stem) for file in self._files()), default=0) + 1
        sealed = seal(_key(transaction.vault), _ENTRY.dump_json(entry), SPOOL_FOLDER)
        write_private(self._spool / f"{place:012}.entry", sealed)

    def _files(self) -> list[Path]:
        """The entries that wait in the spool, the oldest first."""
        return sorted(self._spool.glob("*.entry"))

    @contextmanager
    def turn(self) -> Iterator[None]:
        """No other thread or program writes through the journal meanwhile."""
        try:
            with self._lock.acquire(timeout=_TURN_WITHIN_S, poll_interval=0.005):
                yield
        except Timeout as error:
            raise BusyError(f"{self._spool}: another program is writing to it") from error
        except OSError as error:
            raise StoreError(file_problem(error, self._spool)) from error


def _move_in(transaction: Transaction, spool: Sequence[bytes]) -> None:
    moved = _moved(transaction)
    for entry in (_opened(sealed, transaction.vault) for sealed in spool if _digest(sealed) not in moved):
        _apply(transaction, audit.unknown(transaction, entry.events), entry.values)
    transaction.put_local(_MOVED, [_digest(sealed) for sealed in spool])


def _moved(transaction: Transaction) -> set[str]:
    """If that record is damaged, no file is skipped: one too many does less harm than a lost lockdown."""
    try:
        return set(transaction.local(_MOVED) or ())
    except SealError:
        return set()


def _digest(sealed: bytes) -> str:
    return hashlib.sha256(sealed).hexdigest()


def _apply(transaction: Transaction, events: Sequence[Event], values: Mapping[str, bytes | None]) -> list[Event]:
    for name, data in values.items():
        transaction.put_local_bytes(name, data)
    return audit.append(transaction, events) if events else []


def _opened(sealed: bytes, vault: Vault) -> _Entry:
    """A damaged entry may have been a lockdown, so it stands for one."""
    try:
        return _ENTRY.validate_json(unseal(_key(vault), sealed, SPOOL_FOLDER))
    except SealError:
        lost = Event(Kind.SYSTEM, "lock down", note="an entry in the spool was damaged, and is lost")
        return _Entry([lost], {LOCKED_HERE.name: b"true"})


def _key(vault: Vault) -> bytes:
    """The spool's key. It outlasts a change of the site's key, during which the spool is in use."""
    return vault.fingerprint(b"the key of the spool")
