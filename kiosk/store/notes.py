"""What a shared site's machines tell each other of the present: signs of life, troubles and live signal.

Each machine writes rows of its own alone, so none of this waits for the site's lock.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from sqlalchemy import select

from kiosk.store import tables
from kiosk.store.replica import alive_note, server_time
from kiosk.store.store import Store
from kiosk.store.transaction import DOOR, RecordKind, Transaction
from kiosk.store.vault import SealError

T = TypeVar("T")


@dataclass(frozen=True)
class Presence:
    server_time: datetime
    heard_at: Mapping[int, datetime]  # when each door last reached the database


def publish(store: Store, kind: RecordKind[T], value: T) -> None:
    """Leave a note for the other machines, in place of this door's last one of that kind."""
    vault, name = store.vault(), _name(kind, store.door)
    with store.master.connected(writing=True) as connection:
        Transaction(connection, vault, 0).leave_note(name, vault.seal(kind.json.dump_json(value), name))


def published(store: Store, kind: RecordKind[T], door: int) -> T | None:
    name = _name(kind, door)
    with store.master.read() as transaction:
        sealed = transaction.connection.scalar(select(tables.notes.c.body).filter_by(name=name))
    try:
        return kind.json.validate_json(transaction.vault.open(sealed, name)) if sealed else None
    except SealError:  # the key has just changed
        return None


def presence(store: Store) -> Presence:
    """When each door of a shared site was last heard from."""
    with store.master.read() as transaction:
        rows = transaction.connection.execute(select(tables.notes.c.name, tables.notes.c.at))
        times = {row.name: row.at for row in rows}
        now = server_time(transaction.connection)
    notes = {door.number: alive_note(door.number) for door in store.rules().all(DOOR)}
    return Presence(now, {door: times[note] for door, note in notes.items() if note in times})


def _name(kind: RecordKind[T], door: int) -> str:
    return f"{kind.name} at door {door}"
