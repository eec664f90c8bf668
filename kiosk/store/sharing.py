"""One site in PostgreSQL for many doors: moving it there, joining it, and revoking a door."""

import os
import secrets
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeAlias

from sqlalchemy import URL, Connection, delete, insert, inspect, make_url, select
from sqlalchemy.exc import ArgumentError

from kiosk.domain.access import Door, Role
from kiosk.domain.errors import KioskError
from kiosk.domain.events import Event, Filter, Kind
from kiosk.domain.person import EVERYONE
from kiosk.store import audit, replica, revocation, tables
from kiosk.store.custody import rotate_key
from kiosk.store.database import Database
from kiosk.store.directory import Directory, DirectoryCache
from kiosk.store.envelopes import SALT_BYTES, new_key_pair, new_salt, passphrase_key, unwrap, wrap
from kiosk.store.replica import DOOR_NUMBER, LINK, REVOKED, SYNCED_AT, Link
from kiosk.store.rotation import JOINING, JOINING_KEY, key_note
from kiosk.store.store import Store
from kiosk.store.transaction import DOOR, GROUP, OUTPUT, PERSON, Transaction
from kiosk.store.vault import KEY_BYTES, SealError, Vault, seal, unseal
from kiosk.text.names import clean_name

DatabaseUrl: TypeAlias = URL  # callers get one from `parse_url`, and only pass it on

_PASSPHRASE_NOTE = "under the passphrase"
_ROWS_AT_ONCE = {"events": 2000, "records": 50}


def parse_url(address: str, password: str = "") -> DatabaseUrl:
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


def move_site(store: Store, url: DatabaseUrl, passphrase: str, actor: str) -> None:
    """This machine is linked last, so a failure at any point leaves it working as it did."""
    if store.master.is_shared:
        raise KioskError(f"the site is in {store.master.name} already")
    salt, shared = new_salt(passphrase), Database.shared(url, store.copy.keys)
    (private_key, public_key), (joining_private, joining_public) = new_key_pair(), new_key_pair()
    try:
        shared.make_tables()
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


def join_site(
    store: Store, url: DatabaseUrl, passphrase: str, name: str, role: Role, actor: str, for_everyone: bool = False
) -> Door:
    """The address must be that of a login which may create others: this machine gets its own, and keeps only that.

    The group `everyone` gains the door only with `for_everyone`. A machine of this same site that is cut off gets its
    place back, with the name, the role and the groups that the site's records give it.
    """
    store.sync()
    keys, shared = store.copy.keys, Database.shared(url, store.copy.keys)
    with store.copy.read() as ours:
        own_vault, link = ours.vault, ours.local(LINK)
        was_revoked = bool(ours.local(REVOKED))
    try:
        vault = _site_vault(shared, passphrase)
        same_site = own_vault.lasting == vault.lasting
        if not (same_site and store.trouble) and _is_in_use(store):
            raise KioskError(
                f"{keys.home} holds a site, which joining would replace; set KIOSK_HOME to an empty folder"
            )
        keys.write([*keys.read(), vault.key])
        with shared.write() as theirs:
            site = DirectoryCache(with_people=False).at(theirs)
            if not theirs.keys(DOOR):
                raise KioskError(f"{shared.name}: it holds only part of a site; finish restoring it first")
            door = _former_place(theirs, site, store.door, link) if link and same_site and not was_revoked else None
            if link and door:
                password, private_key = str(make_url(link.url).password), link.private_key
            else:
                password, (private_key, public_key) = secrets.token_hex(24), new_key_pair()
                door = _add_door(theirs, site, clean_name(name), role, public_key, for_everyone, actor)
            theirs.leave_note(replica.alive_note(door.number))
            audit.append(theirs, [Event(Kind.ACTION, "join door", door.number, actor=actor, note=door.name)])
            if door.login:
                revocation.grant_rights(theirs.connection, door.login, password)
    finally:
        shared.close()
    own_url = url.set(username=door.login, password=password) if door.login else url
    with store.copy.write() as ours:
        if not same_site:  # or else its events are still to be sent, and its copy serves until the next is whole
            replica.forget(ours, vault)
            audit.restart(ours)
        ours.put_local(LINK, Link(own_url.render_as_string(hide_password=False), private_key))
        ours.put_local(DOOR_NUMBER, door.number)
        ours.put_local(REVOKED, None)
    store.sync()
    with store.copy.write() as ours:
        if ours.vault.key == vault.key:
            keys.write([vault.key])
    store.copy.scrub()
    return door


def describe_joining(store: Store, door: Door) -> list[str]:
    """Sentences for the operator who has just joined this machine: what it is now, and who may use it."""
    said = [f"This machine is now {door.name}, {door.role} {door.number} of the site."]
    if store.trouble:
        return [*said, f"It has not fetched the site yet: {store.trouble}."]
    if door.role == Role.DESK:
        return said
    if door.locked_down:
        said.append("It is locked down, as the site or one of its doors is. To end that: kiosk doors lockdown --end")
    groups = [group.name for group in store.rules().all(GROUP) if group.doors is None or door.number in group.doors]
    said.append(f"These groups may use it: {', '.join(groups)}." if groups else "No group may use it yet.")
    if EVERYONE not in groups:
        said.append("To give it to a group, list it among that group's doors: kiosk groups set GROUP --doors LIST")
    return said


def revoke_door(store: Store, which: str, actor: str) -> Door:
    """Cut a door off. Its login may then only connect, and read the notice that tells it to erase its copy.

    It knew the key, so that is changed.
    """
    with store.copy.read() as ours:
        link = ours.local(LINK)
    with store.change(actor) as change:
        door = change.site.door(which)
        if door.number == store.door or link is None:
            raise KioskError(f"{door.name} is this machine; revoke a door from another one")
        if door.login and revocation.own_login(link):
            raise KioskError("only the machine that moved the site can take a door's rights away; do it there")
        revocation.revoke(change.records, door)
        change.log("revoke door", note=f"door {door.number}")
    rotate_key(store, actor)
    return door


def _is_in_use(store: Store) -> bool:
    """Whether this machine has members, outputs or attempts, readable or not."""
    site = store.directory()
    with store.copy.read() as ours:
        attempts = audit.find(ours, Filter((Kind.ATTEMPT,)), 1, None, detail=False)
    return any((attempts, site.people, site.all(OUTPUT), site.is_damaged(PERSON), site.is_damaged(OUTPUT)))


def _former_place(theirs: Transaction, site: Directory, number: int, link: Link) -> Door | None:
    """This machine's record, unless the database has none or the door was revoked."""
    door = site.get(DOOR, number)
    if door is None or door.revoked or door.public_key != link.public_key:
        return None
    return None if revocation.is_posted(theirs.connection, theirs.vault, door.login, link.public_key) else door


def _add_door(
    theirs: Transaction, site: Directory, name: str, role: Role, public_key: str, for_everyone: bool, actor: str
) -> Door:
    doors = site.all(DOOR)
    if name.casefold() in (door.name.casefold() for door in doors):
        raise KioskError(f"the site has a door called {name} already")
    # A door whose record cannot be read may be locked down.
    locked_down = site.is_damaged(DOOR) or any(door.locked_down and not door.revoked for door in doors)
    login = revocation.LOGIN_PREFIX + secrets.token_hex(6)
    door = Door(theirs.next_number(DOOR), name, role, locked_down=locked_down, login=login, public_key=public_key)
    everyone = site.get(GROUP, EVERYONE)
    if everyone:  # for a desk too, which may be made a door later
        chosen = everyone.doors
        if for_everyone and chosen is not None:
            chosen = (*chosen, door.number)
        elif not for_everyone and chosen is None:
            revoked = {other.number for other in doors if other.revoked}
            chosen = tuple(sorted(set(map(int, theirs.keys(DOOR))) - revoked))
        if chosen is not None and chosen != everyone.doors:
            theirs.put(GROUP, EVERYONE, replace(everyone, doors=chosen))
            note = f"{EVERYONE}: doors {', '.join(map(str, chosen))}"
            audit.append(theirs, [Event(Kind.ACTION, "set group", door.number, actor=actor, note=note)])
    theirs.put(DOOR, door.number, door)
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
