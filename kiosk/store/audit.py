"""The log's events: appending, finding, verifying and pruning them."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Row, delete, func, insert, literal, select, tuple_, update

from kiosk.domain.events import Event, Filter, Kind
from kiosk.store import tables
from kiosk.store.chain import Ends, TamperedError, link
from kiosk.store.transaction import Transaction

_EVENTS = tables.events
_FIELDS = [field.name for field in fields(Event)]
_BATCH = 5000


def append(transaction: Transaction, events: Sequence[Event]) -> list[Event]:
    """Add events and return them with their ids. It raises if the log was tampered with, so the door stays shut."""
    ends, placed, rows = ends_of(transaction), [], []
    last, mac = ends.last, ends.last_mac
    for last, event in enumerate(events, ends.last + 1):
        placed.append(replace(event, id=last))
        mac = link(mac, placed[-1], transaction.vault)
        rows.append({**vars(placed[-1]), "mac": mac})
    if rows:
        transaction.connection.execute(insert(_EVENTS), rows)
        _set_ends(transaction, replace(ends, last=last, last_mac=mac))
    return placed


def find(transaction: Transaction, wanted: Filter, count: int, before: Event | None, detail: bool) -> list[Event]:
    """The newest first, by their own time; with `before`, those that come after that one in such a list."""
    columns = (_EVENTS.c[name] if detail or name != "detail" else literal(b"") for name in _FIELDS)
    query = select(*columns).where(*_conditions(wanted)).order_by(_EVENTS.c.at.desc(), _EVENTS.c.id.desc())
    if before:
        query = query.where(tuple_(_EVENTS.c.at, _EVENTS.c.id) < (before.at, before.id))
    return list(map(_event, transaction.connection.execute(query.limit(count))))


def by_id(transaction: Transaction, identity: int) -> Event | None:
    row = transaction.connection.execute(select(*(_EVENTS.c[name] for name in _FIELDS)).filter_by(id=identity)).first()
    return _event(row) if row else None


def anchor(transaction: Transaction) -> tuple[int, str] | None:
    """The last event's place and signature. A database that has been rolled back no longer `holds` them."""
    row = transaction.connection.execute(
        select(_EVENTS.c.id, _EVENTS.c.mac).order_by(_EVENTS.c.id.desc()).limit(1)
    ).first()
    return (row.id, row.mac.hex()) if row else None


def holds(transaction: Transaction, anchored: tuple[int, str] | None) -> bool:
    if anchored is None:
        return True
    return bool(
        transaction.connection.scalar(select(_EVENTS.c.mac).filter_by(id=anchored[0])) == bytes.fromhex(anchored[1])
    )


def oldest(transaction: Transaction, count: int) -> list[Event]:
    return [event for event, _ in _in_order(transaction, None, count)]


def unknown(transaction: Transaction, events: Sequence[Event]) -> list[Event]:
    """The events among these that the log does not hold yet."""
    held = set(transaction.connection.scalars(select(_EVENTS.c.uid).where(_EVENTS.c.uid.in_([e.uid for e in events]))))
    return [event for event in events if event.uid not in held]


def verify(transaction: Transaction, through: int | None = None) -> Ends:
    """Raises at the first event that was changed, added or taken out; with `through`, looks no further than that."""
    ends = ends_of(transaction)
    last, mac = ends.pruned, ends.pruned_mac
    try:
        for event, stored in _all(transaction):
            if event.id != last + 1:
                raise TamperedError(f"the log has been tampered with: event {event.id} follows event {last}")
            last, mac = event.id, link(mac, event, transaction.vault)
            if mac != stored:
                raise TamperedError(f"the log has been tampered with: event {last} is not as it was written")
            if last == through:
                return ends
    except (ValueError, TypeError, AttributeError) as error:
        raise TamperedError(f"the log has been tampered with: an event after {last} cannot be read") from error
    if (last, mac) != (ends.last, ends.last_mac):
        raise TamperedError(f"the log has been tampered with: it ends at event {last}, and should at {ends.last}")
    return ends


def last_before(transaction: Transaction, cutoff: datetime, most: int) -> int | None:
    """The id that ends the log's first run of events older than `cutoff`, looking at no more than `most`.

    One that a wrong clock dated in the future holds back none after it.
    """
    first = select(_EVENTS.c.id, _EVENTS.c.at).order_by(_EVENTS.c.id).limit(most).subquery()
    kept = transaction.connection.scalar(
        select(func.min(first.c.id)).where(first.c.at.between(cutoff, datetime.now(UTC) + timedelta(days=1)))
    )
    older = select(func.max(first.c.id)).where(first.c.at < cutoff)
    last: int | None = transaction.connection.scalar(older if kept is None else older.where(first.c.id < kept))
    return last


def prune(transaction: Transaction, through: int) -> None:
    """Delete the events up to this one. The rest still verify."""
    if mac := transaction.connection.scalar(select(_EVENTS.c.mac).filter_by(id=through)):
        transaction.connection.execute(delete(_EVENTS).where(_EVENTS.c.id <= through))
        _set_ends(transaction, replace(ends_of(transaction), pruned=through, pruned_mac=mac))


def rechain(transaction: Transaction, after: int) -> None:
    """Start afresh with the events after that one, once a door's tampering has been reported."""
    kept = [event for event, _ in _all(transaction) if event.id > after]
    restart(transaction)
    append(transaction, kept)


def restart(transaction: Transaction) -> None:
    """An empty log, for a machine whose events have moved to a shared one."""
    transaction.connection.execute(delete(_EVENTS))
    _set_ends(transaction, Ends())


def ends_of(transaction: Transaction) -> Ends:
    return Ends.read(transaction.connection.scalar(select(tables.site.c.chain)), transaction.vault)


def _set_ends(transaction: Transaction, ends: Ends) -> None:
    transaction.connection.execute(update(tables.site).values(chain=ends.signed(transaction.vault)))


def _all(transaction: Transaction) -> Iterator[tuple[Event, bytes]]:
    after = None
    while batch := _in_order(transaction, after, _BATCH):
        yield from batch
        after = batch[-1][0].id


def _in_order(transaction: Transaction, after: int | None, count: int) -> list[tuple[Event, bytes]]:
    query = select(*(_EVENTS.c[name] for name in _FIELDS), _EVENTS.c.mac).order_by(_EVENTS.c.id).limit(count)
    rows = transaction.connection.execute(query if after is None else query.where(_EVENTS.c.id > after))
    return [(_event(row[:-1]), row[-1]) for row in rows]


def _conditions(wanted: Filter) -> Iterator[ColumnElement[bool]]:
    """One index serves, that of the rarest column asked for; a sum or a join of text hides the others from SQLite."""
    anyone = wanted.member is None and wanted.subject is None
    rare_kind = anyone and len(wanted.kinds) == 1 and wanted.kinds[0] is not Kind.ATTEMPT
    indexed = anyone and not rare_kind
    if wanted.member is not None:
        yield _EVENTS.c.member == wanted.member
    if wanted.subject is not None:
        yield _EVENTS.c.subject == wanted.subject
    if wanted.kinds:
        yield (_EVENTS.c.kind if rare_kind else _EVENTS.c.kind + "").in_(wanted.kinds)
    if wanted.outcome:
        yield (_EVENTS.c.outcome if indexed else _EVENTS.c.outcome + "") == wanted.outcome
    if wanted.door is not None:
        yield (_EVENTS.c.door if indexed else _EVENTS.c.door + 0) == wanted.door
    if wanted.since:
        yield _EVENTS.c.at >= wanted.since
    if wanted.until:
        yield _EVENTS.c.at < wanted.until


def _event(row: Row[Any] | Sequence[Any]) -> Event:
    return Event(Kind(row[0]), *row[1:])
