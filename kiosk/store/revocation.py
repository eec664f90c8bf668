"""Doors' logins to the shared database, and the signed notice by which a door learns that it is revoked.

A door erases its copy on that notice alone. The notice is an HMAC over the door's public key, and a machine that joins
again after it has a new one. It is kept as the comment on the door's login, which needs no right to read and outlasts
a restore of the database. The machine that moved the site uses the owner's login, so its notice is among the notes.
"""

import hmac
from contextlib import suppress
from dataclasses import replace

from sqlalchemy import Connection, make_url, select, text
from sqlalchemy.exc import ProgrammingError

from kiosk.domain.access import Door
from kiosk.domain.events import Event, Kind
from kiosk.store import audit, tables
from kiosk.store.database import Database
from kiosk.store.replica import Link
from kiosk.store.transaction import DOOR, Transaction
from kiosk.store.vault import Vault

LOGIN_PREFIX = "kiosk_door_"
_WRITTEN_TABLES = ("site", "records", "notes", "events")
_WITHDRAWN_TABLES = (*_WRITTEN_TABLES, "alembic_version")


def grant_rights(connection: Connection, login: str, password: str) -> None:
    """Give a door's login its rights. Kiosk made the login and the password, and both are hexadecimal.

    The server is sent only the password's hash, so its log never holds the password.
    """
    if not _login_exists(connection, login):
        driver = connection.connection.driver_connection
        verifier = driver.pgconn.encrypt_password(password.encode(), login.encode(), b"scram-sha-256").decode()  # type: ignore[union-attr]
        connection.exec_driver_sql(f"CREATE ROLE {login} LOGIN PASSWORD '{verifier}'")
    connection.exec_driver_sql(f"GRANT SELECT, INSERT, UPDATE, DELETE ON {', '.join(_WRITTEN_TABLES)} TO {login}")
    connection.exec_driver_sql(f"GRANT SELECT ON alembic_version, local TO {login}")


def own_login(link: Link) -> str | None:
    """This machine's own database login; None if it uses that of the database's owner."""
    login = make_url(link.url).username or ""
    return login if login.startswith(LOGIN_PREFIX) else None


def revoke(theirs: Transaction, door: Door) -> None:
    """Mark its record, take its rights away and post its notice. A door with a login takes the owner's to revoke."""
    theirs.put(DOOR, door.number, replace(door, revoked=True))
    connection, notice = theirs.connection, _notice(theirs.vault, door.public_key or "")
    if door.login is None:
        theirs.leave_note(_note(door.public_key or ""), notice.encode())
    elif _login_exists(connection, door.login):
        connection.exec_driver_sql(f"REVOKE ALL ON {', '.join(_WITHDRAWN_TABLES)} FROM {door.login}")
        with suppress(ProgrammingError), connection.begin_nested():  # the login may be an earlier database's
            connection.exec_driver_sql(f"COMMENT ON ROLE {door.login} IS '{notice}'")


def is_posted(connection: Connection, vault: Vault, login: str | None, public_key: str) -> bool:
    """Whether a genuine notice revokes the door with that login and key."""
    if login is None:
        found = connection.scalar(select(tables.notes.c.body).filter_by(name=_note(public_key))) or b""
    else:
        comment = text("SELECT shobj_description(oid, 'pg_authid') FROM pg_roles WHERE rolname = :login")
        found = (connection.scalar(comment, {"login": login}) or "").encode()
    return hmac.compare_digest(found, _notice(vault, public_key).encode())


def looks_revoked(connection: Connection) -> bool:
    """Whether this login has just the rights that a revocation leaves, as release 0.2 did without any notice."""
    readable = text(
        "SELECT relname, has_table_privilege(oid, 'SELECT') FROM pg_class "
        "WHERE relname = ANY(:names) AND pg_table_is_visible(oid)"
    )
    left = dict.fromkeys(_WITHDRAWN_TABLES, False) | {"local": True}
    return set(map(tuple, connection.execute(readable, {"names": list(left)}))) == set(left.items())


def uphold(master: Database, doors: list[Door], link: Link) -> None:
    """Make records and notices agree: release 0.2 posted no notices, and a restore can undo a record's revocation."""
    within_reach = [door for door in doors if door.login is None or own_login(link) is None]
    with master.read() as theirs:
        at_odds = [door.number for door in within_reach if _is_at_odds(theirs, door)]
    for number in at_odds:
        with master.write() as theirs:
            if (door := theirs.get(DOOR, number)) and _is_at_odds(theirs, door):
                revoke(theirs, door)
                if not door.revoked:
                    note = f"door {number}, again after a restore; change the key with: kiosk key rotate"
                    audit.append(theirs, [Event(Kind.SYSTEM, "revoke door", note=note)])


def _is_at_odds(theirs: Transaction, door: Door) -> bool:
    if door.login and not _may_manage(theirs.connection, door.login):
        return False
    return door.revoked != is_posted(theirs.connection, theirs.vault, door.login, door.public_key or "")


def _may_manage(connection: Connection, login: str) -> bool:
    """A site that was moved a second time names logins of its earlier server or owner."""
    query = text(
        "SELECT current_setting('server_version_num')::int < 160000 OR pg_has_role(oid, 'MEMBER WITH ADMIN OPTION') "
        "FROM pg_roles WHERE rolname = :login"
    )
    return bool(connection.scalar(query, {"login": login}))


def _login_exists(connection: Connection, login: str) -> bool:
    return bool(connection.scalar(text("SELECT 1 FROM pg_roles WHERE rolname = :login"), {"login": login}))


def _notice(vault: Vault, public_key: str) -> str:
    return "revoked " + vault.sign(b"revoked" + public_key.encode()).hex()


def _note(public_key: str) -> str:
    return f"revocation of {public_key}"
