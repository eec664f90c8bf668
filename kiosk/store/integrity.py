"""Looking through all that a machine stores for damage."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from itertools import chain

from sqlalchemy import LargeBinary, cast, select

from kiosk.domain.errors import KioskError
from kiosk.store import audit, tables
from kiosk.store.store import Store
from kiosk.store.transaction import Transaction, label
from kiosk.store.vault import SealError

_Reader = Callable[[], AbstractContextManager[Transaction]]
_NAMED_RECORDS = 10
_ROWS_AT_ONCE = 50


def damage(store: Store) -> list[str]:
    """A sentence, without its full stop, for each thing that is damaged.

    It reads this machine's whole database, holds up no writer, and asks nothing of the network.
    """
    return damage_in(store.copy.read)


def damage_in(read: _Reader) -> list[str]:
    """As `damage`, for any SQLite database of a site. `read` opens a transaction on it."""
    found = chain.from_iterable(_run(check, read) for check in (_pages, _log_ends, _records))
    return list(dict.fromkeys(found))


def _run(check: Callable[[Transaction], Iterator[str]], read: _Reader) -> Iterator[str]:
    try:
        with read() as transaction:
            yield from check(transaction)
    except KioskError as error:
        yield f"The site cannot be read whole: {error}"


def _pages(transaction: Transaction) -> Iterator[str]:
    verdict = transaction.connection.exec_driver_sql("PRAGMA quick_check(1)").scalar_one()
    if verdict != "ok":
        yield f"The database file is damaged ({verdict.splitlines()[-1]}); restore a backup"


def _log_ends(transaction: Transaction) -> Iterator[str]:
    ends = audit.ends_of(transaction)
    expected = (ends.last, ends.last_mac.hex()) if ends.last > ends.pruned else None
    if audit.anchor(transaction) != expected:
        yield f"The log does not end with event {ends.last}, as it should; run kiosk log verify"
    elif expected:
        audit.verify(transaction, through=ends.pruned + 1)


def _records(transaction: Transaction) -> Iterator[str]:
    unreadable = 0
    for name, sealed in _sealed(transaction):
        try:
            transaction.vault.open(sealed, name)
        except SealError:
            unreadable += 1
            if unreadable <= _NAMED_RECORDS:
                yield f"The stored {name} cannot be read; set it again, or restore a backup"
    if unreadable > _NAMED_RECORDS:
        yield f"{unreadable - _NAMED_RECORDS:,} more records cannot be read"


def _sealed(transaction: Transaction) -> Iterator[tuple[str, bytes]]:
    """Every record with its label. Damage can change a value's type, hence the casts."""
    records, local, connection = tables.records.c, tables.local.c, transaction.connection
    for name, sealed in connection.execute(select(local.name, cast(local.sealed, LargeBinary))).all():
        yield label("local", name), sealed or b""
    query = select(records.kind, records["key"], cast(records.sealed, LargeBinary)).where(records.sealed.is_not(None))
    for kind, key, sealed in connection.execute(query.execution_options(yield_per=_ROWS_AT_ONCE)):
        yield label(kind, key), sealed
