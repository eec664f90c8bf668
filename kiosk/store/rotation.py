"""Sealing everything again under a new key."""

from sqlalchemy import delete, select, tuple_, update

from kiosk.store import tables
from kiosk.store.directory import Directory
from kiosk.store.envelopes import wrap
from kiosk.store.transaction import DOOR, RecordKind, Transaction, label
from kiosk.store.vault import SealError, Vault

JOINING_KEY = RecordKind("joining key", str)  # a public key, whose private one lies under the site's passphrase
JOINING = "joining"
_AT_ONCE = 100


def key_note(holder: object) -> str:
    return f"key for {holder}"


def reseal(transaction: Transaction, site: Directory, vault: Vault) -> None:
    """Every record; and the new key is left for each door that is not revoked, and for those that will join."""
    holders: dict[int | str, str | None] = {door.number: door.public_key for door in site.all(DOOR) if not door.revoked}
    for holder, public_key in {**holders, JOINING: transaction.get(JOINING_KEY, "site")}.items():
        if public_key:
            transaction.leave_note(key_note(holder), wrap(vault.key, public_key, vault.lasting))
    for door in site.all(DOOR):
        if door.revoked:
            transaction.connection.execute(delete(tables.notes).filter_by(name=key_note(door.number)))
    records, after = tables.records, ("", "")
    ordered = select(records).where(records.c.sealed.is_not(None)).order_by(*records.primary_key).limit(_AT_ONCE)
    while rows := transaction.connection.execute(ordered.where(tuple_(*records.primary_key) > after)).mappings().all():
        fresh = [
            {**row, "sealed": _again(row["sealed"], label(row["kind"], row["key"]), transaction.vault, vault)}
            for row in rows
        ]
        transaction.upsert(records, [row | {"version": transaction.next_version()} for row in fresh])
        after = rows[-1]["kind"], rows[-1]["key"]
    reseal_local(transaction, vault)


def reseal_local(transaction: Transaction, vault: Vault) -> None:
    for name, sealed in transaction.connection.execute(select(tables.local)).all():
        fresh = _again(sealed, label("local", name), transaction.vault, vault)
        transaction.upsert(tables.local, [{"name": name, "sealed": fresh}])
    transaction.connection.execute(update(tables.site).values(key_check=vault.check))
    transaction.vault = vault


def _again(sealed: bytes, name: str, old: Vault, new: Vault) -> bytes:
    try:
        return new.seal(old.open(sealed, name), name)
    except SealError:
        return sealed  # damaged before, and damaged still
