"""Keeping a door's own copy level with the shared database, and its events flowing the other way."""

import pickle
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import IO, TypeVar

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from sqlalchemy import Connection, delete, func, select, update

from kiosk.domain.errors import KioskError
from kiosk.domain.events import Event, Kind
from kiosk.store import audit, tables
from kiosk.store.chain import TamperedError
from kiosk.store.database import Database, StoreError
from kiosk.store.envelopes import unwrap
from kiosk.store.rotation import key_note, reseal_local
from kiosk.store.transaction import DOOR, RecordKind, Transaction
from kiosk.store.vault import SealError, Vault
from kiosk.text.messages import file_problem

T = TypeVar("T")

_RECORDS_AT_ONCE = 200
_STAGED_IN_MEMORY_BYTES = 1 << 20
_EVENTS_AT_ONCE = 500
_NOTED_EVERY = timedelta(seconds=20)


@dataclass(frozen=True)
class Link:
    url: str  # with this machine's login
    private_key: str

    @property
    def public_key(self) -> str:
        return (
            X25519PrivateKey.from_private_bytes(bytes.fromhex(self.private_key)).public_key().public_bytes_raw().hex()
        )


class UnknownDoorError(StoreError):
    """The shared database holds no record of this machine, or no key for it."""


@dataclass(frozen=True)
class _Fetched:
    """The shared database at one moment, but for its records."""

    vault: Vault
    version: int
    anchor: tuple[int, str] | None
    whole: bool  # all the records were fetched, to take the place of the copy's
    batches: int


LINK, DOOR_NUMBER, SYNCED_AT = RecordKind("link", Link), RecordKind("door", int), RecordKind("synced at", datetime)
CLOCK_OFFSET = RecordKind(
    "clock offset", float
)  # seconds by which this machine was ahead of the server at the last sync
_ANCHOR = RecordKind("anchor", tuple[int, str])  # the shared log's last event at the last pull
REVOKED = RecordKind("revoked", bool)  # this machine has seen its notice, and asks no more until it joins again
_NOTED_AT = RecordKind("noted at", datetime)  # when its last sign of life was left


def pull(master: Database, copy: Database, door: int, link: Link, now: datetime) -> None:
    """The records are fetched into a file first, so that the copy is never locked while the network is awaited."""
    try:
        while not _pull_once(master, copy, door, link, now):
            continue
    except OSError as error:
        raise StoreError(file_problem(error, copy.keys.home)) from error


def check_known(theirs: Transaction, door: int, link: Link, name: str) -> None:
    """Raises unless the database has this door's record, which one that is half restored or too old has not."""
    try:
        record = theirs.get(DOOR, door)
    except SealError:  # it is there, and keeps the door shut until it is mended
        return
    if record is None or record.public_key != link.public_key:
        raise UnknownDoorError(f"{name}: it has no record of this machine")


def server_time(connection: Connection) -> datetime:
    now: datetime = connection.execute(select(func.clock_timestamp())).scalar_one()
    return now.astimezone(UTC)


def is_note_due(copy: Database, now: datetime) -> bool:
    with copy.read() as ours:
        return _is_due(_readable(ours, _NOTED_AT), now)


def note_alive(master: Database, copy: Database, door: int, now: datetime) -> None:
    """Leave this door's sign of life, without waiting for the site's lock. If that fails, it stays due."""
    with copy.read() as ours:
        vault = ours.vault
    with master.connected(writing=True) as connection:
        Transaction(connection, vault, 0).leave_note(alive_note(door))
    with copy.write() as ours:
        ours.put_local(_NOTED_AT, now)


def push(copy: Database, master: Database) -> None:
    """An event leaves this machine only once the database holds it, and the database takes none twice."""
    with copy.read() as ours:
        waiting, found = audit.oldest(ours, _EVENTS_AT_ONCE), []
        try:
            audit.verify(ours, waiting[-1].id if len(waiting) == _EVENTS_AT_ONCE else None)
        except TamperedError as error:
            found = [Event(Kind.SYSTEM, "tampering", ours.local(DOOR_NUMBER), note=f"at the door, {error}")]
    if not (waiting or found):
        return
    with master.write() as theirs:
        audit.append(theirs, [*audit.unknown(theirs, waiting), *found])
    with copy.write() as ours:
        if found:
            audit.rechain(ours, waiting[-1].id if waiting else 0)
        elif waiting:
            audit.prune(ours, waiting[-1].id)


def take_new_key(master: Database, copy: Database, door: int, link: Link, now: datetime) -> None:
    """Adopt the key that another machine has given the site. The old copy serves until the new one is whole."""
    with master.connected(writing=False) as connection:
        wrapped = connection.scalar(select(tables.notes.c.body).filter_by(name=key_note(door)))
        check = connection.scalar(select(tables.site.c.key_check))
    with copy.read() as ours:
        old = ours.vault
    try:
        key = Vault(unwrap(wrapped or b"", link.private_key, old.lasting), check or b"").key
    except KioskError as error:
        raise UnknownDoorError(f"{master.name}: it is under a key that this machine has not been given") from error
    with copy.write():  # which keeps this machine's other programs from changing the keys meanwhile
        copy.keys.write([*dict.fromkeys([*copy.keys.read(), key])])
    pull(master, copy, door, link, now)
    with copy.write() as ours:
        if ours.vault.key != old.key:
            copy.keys.write([kept for kept in copy.keys.read() if kept != old.key])


def wipe(copy: Database) -> None:
    """Erase a revoked door's copy of the site. Its events stay."""
    with copy.write() as ours:
        forget(ours, ours.vault)
        ours.put_local(REVOKED, True)
    copy.scrub()


def count_as_stale(copy: Database) -> None:
    """The door then stays shut until its next pull, and keeps its copy."""
    with copy.write() as ours:
        ours.put_local(SYNCED_AT, None)


def forget(ours: Transaction, vault: Vault) -> None:
    """Empty the copy, and put it under that vault's key. Its check is new, so every program drops its cache."""
    ours.connection.execute(delete(tables.records))
    ours.connection.execute(update(tables.site).values(version=0))
    reseal_local(ours, Vault.new(vault.key, vault.lasting))
    for kind in (SYNCED_AT, _NOTED_AT):
        ours.put_local(kind, None)
    ours.version = 0


def alive_note(door: int) -> str:
    return f"door {door} is alive"


def _readable(ours: Transaction, kind: RecordKind[T]) -> T | None:
    """A local record, or None if it is damaged. Use it only for records that the next pull writes afresh."""
    try:
        return ours.local(kind)
    except SealError:
        return None


def _is_due(last: datetime | None, now: datetime) -> bool:
    return last is None or abs(now - last) > _NOTED_EVERY


def _pull_once(master: Database, copy: Database, door: int, link: Link, now: datetime) -> bool:
    """False if another program on this machine has changed the copy meanwhile, so that nothing was taken."""
    with copy.read() as ours:  # first, so that it is never the later of the two
        vault, version = ours.vault, ours.version
        synced_at, anchor = _readable(ours, SYNCED_AT), _readable(ours, _ANCHOR)
    with tempfile.SpooledTemporaryFile(_STAGED_IN_MEMORY_BYTES, dir=str(copy.keys.home)) as staged:
        with master.read() as theirs:
            same_key = theirs.vault.key == vault.key
            if same_key and theirs.version == version and not _is_due(synced_at, now):
                return True
            check_known(theirs, door, link, master.name)
            rolled_back = theirs.version < version or not audit.holds(theirs, anchor)
            whole = rolled_back or not same_key or (anchor is None and audit.anchor(theirs) is not None)
            batches = _stage(theirs, -1 if whole else version, staged)
            fetched = _Fetched(theirs.vault, theirs.version, audit.anchor(theirs), whole, batches)
        with copy.write() as ours:
            if (ours.vault.check, ours.version) != (vault.check, version):
                return False
            erased = _take(fetched, staged, ours)
            ours.put_local(SYNCED_AT, now)
    if erased:
        copy.scrub()
    return True


def _stage(theirs: Transaction, after_version: int, staged: IO[bytes]) -> int:
    """Write the later records, still sealed, to this program's nameless file. Returns the number of batches."""
    changed, batches = select(tables.records).where(tables.records.c.version > after_version), 0
    for rows in theirs.connection.execute(changed.execution_options(yield_per=_RECORDS_AT_ONCE)).partitions():
        pickle.dump([tuple(row) for row in rows], staged)
        batches += 1
    staged.seek(0)
    return batches


def _take(fetched: _Fetched, staged: IO[bytes], ours: Transaction) -> bool:
    """Write the fetched records into this machine's copy, and return whether any was erased."""
    if erased := fetched.whole:
        forget(ours, fetched.vault)
    for _ in range(fetched.batches):
        rows = [dict(zip(tables.records.c.keys(), row, strict=True)) for row in pickle.load(staged)]
        ours.upsert(tables.records, rows)
        erased |= any(row["sealed"] is None for row in rows)
    ours.connection.execute(update(tables.site).values(version=fetched.version))
    ours.put_local(_ANCHOR, fetched.anchor)
    return erased
