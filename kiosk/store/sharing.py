"""One site in PostgreSQL for many doors: moving it there, joining it, and revoking a door."""

import os
import secrets
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import URL, Connection, delete, insert, inspect, make_url, select, text
from sqlalchemy.exc import ArgumentError

from kiosk.domain.access import Door, Role
from kiosk.domain.errors import KioskError
from kiosk.domain.events import Event, Filter, Kind
from kiosk.domain.person import clean_name
from kiosk.store import audit, replica, tables
from kiosk.store.custody import rotate_key
from kiosk.store.database import Database
from kiosk.store.directory import DirectoryCache
from kiosk.store.envelopes import SALT_BYTES, new_key_pair, new_salt, passphrase_key, unwrap, wrap
from kiosk.store.replica import DOOR_NUMBER, LINK, SYNCED_AT, Link
from kiosk.store.rotation import JOINING, JOINING_KEY, key_note, reseal_local
from kiosk.store.store import Store
from kiosk.store.transaction import DOOR, OUTPUT, Transaction
from kiosk.store.vault import KEY_BYTES, SealError, Vault, seal, unseal

_PASSPHRASE_NOTE = "under the passphrase"
_SHARED_TABLES = "site, records, notes, events"
_ROWS_AT_ONCE = {"events": 2000, "records": 50}


def parse_url(address: str, password: str = "") -> URL:
    """Always over TLS, and unless the address says otherwise, with the server's certificate checked."""
    try:
        url = make_url(address.strip())
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres") or not (url.host and url.database):
        raise KioskError("the address must be like postgresql://user@host/database")
    query = {"sslmode": "verify-full", **url.query}
    if query["sslmode"] not in ("verify-full", "verify-ca", "require"):
        raise KioskError(f"sslmode={query['sslmode']} would allow a connection without TLS")
    if (root := query.get("sslrootcert", "system")) != "system":
        query["sslrootcert"] = str(Path(str(root)).expanduser().resolve())
    return url.set("postgresql+psycopg", password=url.password or password or os.environ.get("PGPASSWORD"), query=query)


def copy_site(source: Transaction, target: Connection) -> None:
    """All that is not one machine's own, into a database that holds no site."""
    for table in (tables.site, tables.records, tables.notes, tables.events):
        rows = source.connection.execute(select(table).execution_options(yield_per=_ROWS_AT_ONCE.get(table.name, 100)))
        for batch in rows.mappings().partitions():
            target.execute(insert(table), list(map(dict, batch)))


def move_site(store: Store, url: URL, passphrase: str, actor: str) -> None:
    """This machine is linked last, so a failure at any point leaves it working as it did."""
    if store.master.is_shared:
        raise KioskError(f"the site is in {store.master.name} already")
    salt, shared = new_salt(passphrase), Database.shared(url, store.copy.keys)
    (private_key, public_key), (joining_private, joining_public) = new_key_pair(), new_key_pair()
    try:
        shared.prepare(empty=True)
        with store.change(actor) as change:
            ours, vault = change.records, change.records.vault
            ours.put(DOOR, store.door, replace(change.site.door(str(store.door)), public_key=public_key, login=None))
            ours.put(JOINING_KEY, "site", joining_public)
            change.log("move site", note=shared.name)
            with shared.connected(writing=True) as connection:
                _clear_earlier_try(connection, ours, shared.name)
                copy_site(ours, connection)
                theirs, secret = (
                    Transaction(connection, vault, ours.version),
                    bytes.fromhex(joining_private) + vault.lasting,
                )
                theirs.leave_note(_PASSPHRASE_NOTE, salt + seal(passphrase_key(passphrase, salt), secret, JOINING))
                theirs.leave_note(key_note(JOINING), wrap(vault.key, joining_public, vault.lasting))
            audit.restart(ours)
            ours.put_local(LINK, Link(url.render_as_string(hide_password=False), private_key))
            ours.put_local(SYNCED_AT, datetime.now(UTC))
    finally:
        shared.close()


def join_site(store: Store, url: URL, passphrase: str, name: str, role: Role, actor: str) -> Door:
    """The address must be that of a login which may create others: this machine gets its own, and keeps only that."""
    site, keys = store.directory(), store.copy.keys
    with store.copy.read() as ours:
        in_use = not store.master.is_shared and audit.find(ours, Filter((Kind.ATTEMPT,)), 1, None, detail=False)
    if any((in_use, site.people, site.all(OUTPUT))):
        raise KioskError(f"{keys.home} holds a site, which joining would replace; set KIOSK_HOME to an empty folder")
    shared, (private_key, public_key) = Database.shared(url, keys), new_key_pair()
    login, password = f"kiosk_door_{secrets.token_hex(6)}", secrets.token_hex(24)
    try:
        vault = _site_vault(shared, passphrase)
        keys.write([*keys.read(), vault.key])
        with shared.write() as theirs:
            name, doors = clean_name(name), DirectoryCache().at(theirs).all(DOOR)
            if name.casefold() in (door.name.casefold() for door in doors):
                raise KioskError(f"the site has a door called {name} already")
            door = Door(theirs.next_number(DOOR), name, role, login=login, public_key=public_key)
            theirs.put(DOOR, door.number, door)
            theirs.leave_note(replica.alive_note(door.number))
            audit.append(theirs, [Event(Kind.ACTION, "join door", door.number, actor=actor, note=name)])
            _create_login(theirs.connection, login, password)
    finally:
        shared.close()
    replica.wipe(store.copy)
    with store.copy.write() as ours:
        revoked_here = ours.vault.lasting == vault.lasting  # then its events are still to be sent
        reseal_local(ours, vault)
        if not revoked_here:
            audit.restart(ours)
        own = url.set(username=login, password=password).render_as_string(hide_password=False)
        ours.put_local(LINK, Link(own, private_key))
        ours.put_local(DOOR_NUMBER, door.number)
    keys.write([vault.key])
    store.sync()
    return door


def revoke_door(store: Store, which: str, actor: str) -> Door:
    """Its login keeps no right but to connect, by which it learns that it must erase its copy.

    It knew the key, so that is changed.
    """
    with store.change(actor) as change:
        door = change.site.door(which)
        if door.number == store.door or not store.master.is_shared:
            raise KioskError(f"{door.name} is this machine; revoke a door from another one")
        change.records.put(DOOR, door.number, replace(door, revoked=True))
        change.log("revoke door", note=f"door {door.number}")
        if door.login:
            connection = change.records.connection
            connection.execute(text(f"REVOKE ALL ON {_SHARED_TABLES}, alembic_version FROM {door.login}"))
            if connection.scalar(
                text("SELECT has_table_privilege(:login, 'records', 'SELECT')"), {"login": door.login}
            ):
                raise KioskError("only the machine that moved the site can take a door's rights away; do it there")
    rotate_key(store, actor)
    return door


def _clear_earlier_try(connection: Connection, ours: Transaction, name: str) -> None:
    """A move that was killed at its last step has left a copy that no door uses."""
    check = connection.scalar(select(tables.site.c.key_check))
    in_use = connection.scalar(select(tables.notes.c.name).where(tables.notes.c.name.like("door %")).limit(1))
    if check is not None and (check != ours.vault.check or in_use):
        raise KioskError(f"{name} holds a site already; join it, or give an empty database")
    for table in tables.metadata.sorted_tables:
        connection.execute(delete(table))


def _site_vault(shared: Database, passphrase: str) -> Vault:
    with shared.connected(writing=False) as connection:
        found = inspect(connection).has_table("notes")
        notes = {row.name: row.body for row in connection.execute(select(tables.notes))} if found else {}
        if _PASSPHRASE_NOTE not in notes:
            raise KioskError(f"{shared.name}: it holds no site; move one there first")
        check = connection.execute(select(tables.site.c.key_check)).scalar_one()
    slot = notes[_PASSPHRASE_NOTE]
    try:
        secret = unseal(passphrase_key(passphrase, slot[:SALT_BYTES]), slot[SALT_BYTES:], JOINING)
    except SealError as error:
        raise KioskError("that is not the passphrase that was set when the site was moved") from error
    return Vault(unwrap(notes[key_note(JOINING)], secret[:KEY_BYTES].hex(), secret[KEY_BYTES:]), check)


def _create_login(connection: Connection, login: str, password: str) -> None:
    """Both are ours, and hexadecimal. The server is sent only the password's hash, so its log never holds it."""
    driver = connection.connection.driver_connection
    verifier = driver.pgconn.encrypt_password(password.encode(), login.encode(), b"scram-sha-256").decode()  # type: ignore[union-attr]
    connection.exec_driver_sql(f"CREATE ROLE {login} LOGIN PASSWORD '{verifier}'")
    connection.exec_driver_sql(f"GRANT SELECT, INSERT, UPDATE, DELETE ON {_SHARED_TABLES} TO {login}")
    connection.exec_driver_sql(f"GRANT SELECT ON alembic_version, local TO {login}")
