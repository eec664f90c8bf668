"""Spoiling a stored record, as a failing disk would."""

from sqlalchemy import update

from kiosk.store import tables


def damage(site, kind, key):
    with site.store.master.write() as transaction:
        record = update(tables.records).filter_by(kind=kind, key=str(key).casefold())
        spoilt = transaction.connection.execute(record.values(sealed=bytes(64), version=transaction.next_version()))
        assert spoilt.rowcount == 1
