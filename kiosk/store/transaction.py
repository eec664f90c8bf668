"""Sealed records, read and written within one transaction."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from importlib import import_module
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import Connection, Integer, Table, cast, delete, func, select, update

from kiosk.domain.access import FIRST_DOOR, Door, Group, Guesses, Holiday, Operator, Pin, Schedule, SitePolicy
from kiosk.domain.outputs import Output
from kiosk.domain.person import EVERYONE, Person
from kiosk.store import tables
from kiosk.store.chain import Ends
from kiosk.store.vault import Vault

T = TypeVar("T")


@dataclass(frozen=True)
class RecordKind(Generic[T]):
    """A kind of record, stored as JSON."""

    name: str
    type: type[T]

    @cached_property
    def json(self) -> TypeAdapter[T]:
        return TypeAdapter(self.type)


PERSON, PIN, GUESSES = RecordKind("person", Person), RecordKind("pin", Pin), RecordKind("guesses", Guesses)
FAILED_MATCHES = RecordKind("failed matches", Guesses)  # attempts at a member's biometrics
DOOR, GROUP, SCHEDULE = RecordKind("door", Door), RecordKind("group", Group), RecordKind("schedule", Schedule)
HOLIDAY, OUTPUT, POLICY = RecordKind("holiday", Holiday), RecordKind("output", Output), RecordKind("policy", SitePolicy)
OPERATOR, LAST = RecordKind("operator", Operator), RecordKind("last", datetime)  # when something was last done
LATER_SAMPLES = "later-samples"  # what the door has learnt of a member since their enrolment
ARCHIVES = ("features", "readings", "templates", LATER_SAMPLES)  # NumPy archives, by member number
INDEX_ENTRY = "sketch"  # a few numbers out of the templates
BIOMETRICS = (*ARCHIVES, INDEX_ENTRY)


def label(kind: str, key: str) -> str:
    return f"{kind} of member {key}" if kind in (*BIOMETRICS, PERSON.name, PIN.name) else f"{kind} {key!a}"


class Transaction:
    def __init__(self, connection: Connection, vault: Vault, version: int) -> None:
        self.connection, self.vault, self.version = connection, vault, version
        self._changed = False

    def get(self, kind: RecordKind[T], key: object) -> T | None:
        data = self.get_bytes(kind.name, key)
        return None if data is None else kind.json.validate_json(data)

    def get_bytes(self, kind: str, key: object) -> bytes | None:
        sealed = self.connection.scalar(select(tables.records.c.sealed).filter_by(kind=kind, key=_key(key)))
        return None if sealed is None else self.vault.open(sealed, label(kind, _key(key)))

    def put(self, kind: RecordKind[T], key: object, value: T) -> None:
        self.put_all(kind, {key: value})

    def put_all(self, kind: RecordKind[T], values: Mapping[Any, T]) -> None:
        self.put_bytes(kind.name, {key: kind.json.dump_json(value) for key, value in values.items()})

    def put_bytes(self, kind: str, data: Mapping[Any, bytes]) -> None:
        sealed = {_key(key): self.vault.seal(value, label(kind, _key(key))) for key, value in data.items()}
        rows = [{"kind": kind, "key": k, "version": self.next_version(), "sealed": v} for k, v in sealed.items()]
        self.upsert(tables.records, rows)

    def erase(self, kinds: Sequence[str], key: object) -> None:
        rows = update(tables.records).where(tables.records.c.kind.in_(kinds)).filter_by(key=_key(key))
        self.connection.execute(rows.values(sealed=None, version=self.next_version()))

    def keys(self, kind: RecordKind[Any]) -> list[str]:
        """The keys of every record of a kind, erased ones included."""
        return list(self.connection.scalars(select(tables.records.c["key"]).filter_by(kind=kind.name)))

    def next_number(self, kind: RecordKind[Any]) -> int:
        highest = select(func.max(cast(tables.records.c["key"], Integer))).filter_by(kind=kind.name)
        return (self.connection.scalar(highest) or 0) + 1

    def local(self, kind: RecordKind[T]) -> T | None:
        sealed = self.connection.scalar(select(tables.local.c.sealed).filter_by(name=kind.name))
        return None if sealed is None else kind.json.validate_json(self.vault.open(sealed, label("local", kind.name)))

    def put_local(self, kind: RecordKind[T], value: T | None) -> None:
        self.put_local_bytes(kind.name, None if value is None else kind.json.dump_json(value))

    def put_local_bytes(self, name: str, data: bytes | None) -> None:
        if data is None:
            self.connection.execute(delete(tables.local).filter_by(name=name))
        else:
            self.upsert(tables.local, [{"name": name, "sealed": self.vault.seal(data, label("local", name))}])

    def leave_note(self, name: str, body: bytes = b"") -> None:
        self.upsert(tables.notes, [{"name": name, "at": datetime.now(UTC), "body": body}])

    def upsert(self, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
        if rows:
            insert = import_module(f"sqlalchemy.dialects.{self.connection.dialect.name}").insert(table)
            others = {column.name: insert.excluded[column.name] for column in table.c if not column.primary_key}
            self.connection.execute(insert.on_conflict_do_update(index_elements=table.primary_key, set_=others), rows)

    def next_version(self) -> int:
        """The version of all this transaction's changes. It follows the clock, so none repeats after a restore."""
        if not self._changed:
            self._changed, self.version = True, max(self.version + 1, time.time_ns() // 1000)
            self.connection.execute(update(tables.site).values(version=self.version))
        return self.version


def first_records(transaction: Transaction) -> None:
    transaction.put(DOOR, FIRST_DOOR, Door(FIRST_DOOR, "Main door"))
    transaction.put(GROUP, EVERYONE, Group(EVERYONE))
    transaction.put_all(LAST, dict.fromkeys(("backup", "retention"), datetime.now(UTC)))
    transaction.connection.execute(update(tables.site).values(chain=Ends().signed(transaction.vault)))


def _key(key: object) -> str:
    return str(key).casefold()
