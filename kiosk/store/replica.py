"""Keeping a door's own copy level with the shared database, and its events flowing the other way."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import delete, select, update

from kiosk.domain.events import Event
from kiosk.domain.events import Kind as EventKind
from kiosk.store import audit, tables
from kiosk.store.chain import TamperedError
from kiosk.store.database import Database, ForbiddenError
from kiosk.store.envelopes import unwrap
from kiosk.store.rotation import key_note, reseal_local
from kiosk.store.transaction import Kind, Transaction

_RECORDS_AT_ONCE = 200
_EVENTS_AT_ONCE = 500
_NOTED_EVERY = timedelta(seconds=20)


@dataclass(frozen=True)
class Link:
    url: str  # with this machine's login
    private_key: str


LINK, DOOR_NUMBER, SYNCED_AT = Kind("link", Link), Kind("door", int), Kind("synced at", datetime)
_ANCHOR = Kind("anchor", tuple[int, str])  # the shared log's last event at the last pull


def pull(master: Database, copy: Database, door: int, now: datetime) -> None:
    with copy.read() as ours:  # first, so that it is never the later of the two
        version, synced_at, anchor = ours.version, ours.local(SYNCED_AT), ours.local(_ANCHOR)
    due = synced_at is None or abs(now - synced_at) > _NOTED_EVERY
    with master.read() as theirs:
        if theirs.version == version and not due:
            return
        with copy.write() as ours:
            if theirs.version < version or not audit.holds(theirs, anchor):  # it was restored from an earlier state
                _forget(ours)
            elif theirs.version < ours.version:  # another program on this machine has been quicker
                return
            erased = _take_records(theirs, ours)
            ours.put_local(_ANCHOR, audit.anchor(theirs))
            ours.put_local(SYNCED_AT, now)
    if erased:
        copy.scrub()
    if due:
        with master.write() as theirs:
            theirs.leave_note(alive_note(door))


def push(copy: Database, master: Database) -> None:
    """An event leaves this machine only once the database holds it, and the database takes none twice."""
    with copy.read() as ours:
        waiting, found = audit.oldest(ours, _EVENTS_AT_ONCE), []
        try:
            audit.verify(ours, waiting[-1].id if len(waiting) == _EVENTS_AT_ONCE else None)
        except TamperedError as error:
            found = [Event(EventKind.SYSTEM, "tampering", ours.local(DOOR_NUMBER), note=f"at the door, {error}")]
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
    """After another machine has changed the site's key. The old copy serves until the new one is whole."""
    with master.connected(writing=False) as connection:
        wrapped = connection.scalar(select(tables.notes.c.body).filter_by(name=key_note(door)))
    if wrapped is None:
        raise ForbiddenError(f"{master.name}: its key has changed, and none was left for this door")
    with copy.read() as ours:
        key = unwrap(wrapped, link.private_key, ours.vault.lasting)
    copy.keys.write([ours.vault.key, key])
    pull(master, copy, door, now)
    copy.keys.write([key])


def wipe(copy: Database) -> None:
    with copy.write() as ours:
        if ours.version:
            _forget(ours)
    copy.scrub()


def alive_note(door: int) -> str:
    return f"door {door} is alive"


def _forget(ours: Transaction) -> None:
    ours.connection.execute(delete(tables.records))
    ours.connection.execute(update(tables.site).values(version=0))
    ours.put_local(SYNCED_AT, None)
    ours.version = 0


def _take_records(theirs: Transaction, ours: Transaction) -> bool:
    """Whether anything was erased."""
    if erased := theirs.vault.key != ours.vault.key:
        _forget(ours)
        reseal_local(ours, theirs.vault)
    changed = select(tables.records).where(tables.records.c.version > ours.version)
    for rows in (
        theirs.connection.execute(changed.execution_options(yield_per=_RECORDS_AT_ONCE)).mappings().partitions()
    ):
        ours.upsert(tables.records, list(map(dict, rows)))
        erased |= any(row["sealed"] is None for row in rows)
    ours.connection.execute(update(tables.site).values(version=theirs.version))
    return erased
