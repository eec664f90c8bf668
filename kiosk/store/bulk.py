"""Writing very many records while keeping other writers waiting as briefly as possible."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlalchemy import select

from kiosk.domain.errors import StaleError
from kiosk.domain.events import Event
from kiosk.domain.person import Person
from kiosk.store import audit, tables
from kiosk.store.directory import Directory, DirectoryCache
from kiosk.store.store import Store
from kiosk.store.transaction import DOOR, GROUP, PERSON, PIN, RecordKind, Transaction, label
from kiosk.store.vault import Vault

T = TypeVar("T")

_EVENTS_AT_ONCE = 2000
_GIVE_WAY_S = 0.12  # SQLite has no queue: a writer that waits looks again every 0.1 s
_REPLACE = "ON CONFLICT (kind, key) DO UPDATE SET version = excluded.version, sealed = excluded.sealed"


@dataclass(frozen=True)
class Snapshot:
    """The state of the database from which a change was worked out, with no lock held."""

    version: int
    vault: Vault
    site: Directory
    numbers_given: frozenset[str]  # as records' keys, with those of members who have been erased
    numbers_with_pin: frozenset[str]

    def still_holds(self, transaction: Transaction, kinds: Sequence[RecordKind[Any]]) -> bool:
        """Whether the key is the same, and no record of these kinds has changed since."""
        if transaction.vault.check != self.vault.check or transaction.version < self.version:
            return False
        records = tables.records
        changed = select(records.c.kind).where(records.c.version > self.version).distinct()
        return {kind.name for kind in kinds}.isdisjoint(transaction.connection.scalars(changed).all())


@dataclass(frozen=True)
class SealedRecords:
    """Numbered records of one kind, which have been sealed before the lock is taken."""

    kind: str
    keys: list[str]
    sealed: list[bytes]

    @classmethod
    def of(cls, kind: RecordKind[T], values: Mapping[int, T], vault: Vault) -> "SealedRecords":
        keys = sorted(map(str, values))  # in the order of the table's index, which is the quickest to write
        sealed = [vault.seal(kind.json.dump_json(values[int(key)]), label(kind.name, key)) for key in keys]
        return cls(kind.name, keys, sealed)

    def write(self, transaction: Transaction) -> None:
        """Write them straight through the driver, which is several times quicker than `Transaction.put_all`."""
        if not self.keys:
            return
        connection, version = transaction.connection, transaction.next_version()
        insert = "INSERT INTO records (kind, version, key, sealed)"
        if connection.dialect.name == "postgresql":
            connection.exec_driver_sql(
                f"{insert} SELECT %s, %s, unnest(%b::text[]), unnest(%b::bytea[]) {_REPLACE}",
                (self.kind, version, self.keys, self.sealed),
            )
        else:
            rows = [(self.kind, version, key, sealed) for key, sealed in zip(self.keys, self.sealed, strict=True)]
            connection.exec_driver_sql(f"{insert} VALUES (?, ?, ?, ?) {_REPLACE}", rows)


def snapshot_of(store: Store) -> Snapshot:
    with store.master.read() as transaction:
        numbers, with_pin = frozenset(transaction.keys(PERSON)), frozenset(transaction.keys(PIN))
        return Snapshot(transaction.version, transaction.vault, DirectoryCache().at(transaction), numbers, with_pin)


def write_people(
    store: Store, snapshot: Snapshot, people: Mapping[int, Person], events: Sequence[Event], summary: Event
) -> Sequence[Event]:
    """Write these members and the summary, wholly or not at all, and return the events left for `log_in_batches`.

    Raises `StaleError`, with nothing changed, if members, groups or doors have changed since the snapshot.
    """
    records = SealedRecords.of(PERSON, people, snapshot.vault)
    at_once, later = (events, ()) if len(events) <= _EVENTS_AT_ONCE else ((), events)
    store.sync()  # the site may have moved to a shared database meanwhile
    with store.master.write() as transaction:
        if not snapshot.still_holds(transaction, (PERSON, PIN, GROUP, DOOR)):
            raise StaleError("people or groups have changed meanwhile")
        records.write(transaction)
        audit.append(transaction, [*at_once, summary])
    return later


def log_in_batches(store: Store, events: Sequence[Event]) -> None:
    """Append many events to the log, a batch to a transaction, with a turn for other writers before each."""
    for start in range(0, len(events), _EVENTS_AT_ONCE):
        time.sleep(_GIVE_WAY_S)
        with store.master.write() as transaction:
            audit.append(transaction, events[start : start + _EVENTS_AT_ONCE])
