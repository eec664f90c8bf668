"""Spoiling stored records, as a failing disk would."""

from kiosk.store.tables import records


def damage(site, kind, key=None):
    """One record, or all of a kind. They get a new version, so that a running program reads them again."""
    rows = records.update().where(records.c.sealed.is_not(None)).filter_by(kind=kind)
    if key is not None:
        rows = rows.filter_by(key=str(key).casefold())
    with site.store.master.write() as transaction:
        spoilt = transaction.connection.execute(rows.values(sealed=bytes(64), version=transaction.next_version()))
        assert spoilt.rowcount
