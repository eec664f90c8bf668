"""Opening a site's database: private, migrated, and with the right key."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, NullPool, create_engine, event, insert, inspect, select, text
from sqlalchemy.exc import DBAPIError

from kiosk.domain.errors import KioskError, file_problem
from kiosk.domain.files import private_folder
from kiosk.store import tables
from kiosk.store.vault import SealError, Vault

DATABASE_FILE = "kiosk.db"
KEY_FILE = "site.key"


class Database:
    """Safe to use from any thread, and from several programs at once."""

    def __init__(self, home: Path) -> None:
        self.path = home / DATABASE_FILE
        self._engine = create_engine(URL.create("sqlite", database=str(self.path)), poolclass=NullPool)
        event.listen(self._engine, "connect", _configure)
        # The driver would leave schema changes and reads outside the transaction.
        event.listen(self._engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN IMMEDIATE"))
        try:
            private_folder(home)
            self.path.touch(mode=0o600)
            with self.transaction() as connection:
                self._migrate(connection)
                self.vault = _unlock(connection, home / KEY_FILE)
        except OSError as error:
            raise KioskError(file_problem(error, home)) from error

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                yield connection
        except DBAPIError as error:
            raise KioskError(f"{self.path}: {error.orig}") from error

    def _migrate(self, connection: Connection) -> None:
        if inspect(connection).has_table("alembic_version"):
            revision = connection.scalar(text("SELECT version_num FROM alembic_version"))
            if revision == tables.REVISION:
                return
            if revision > tables.REVISION:
                raise KioskError(f"{self.path}: a newer version of Kiosk wrote it; upgrade Kiosk")
        from alembic import command, config  # slow to import, and seldom needed

        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
        command.upgrade(settings, "head")


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None
    connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA busy_timeout = 10000")


def _unlock(connection: Connection, key_file: Path) -> Vault:
    check = connection.scalar(select(tables.site.c.key_check))
    vault = Vault(key_file, create=check is None)
    if check is None:
        connection.execute(insert(tables.site).values(key_check=vault.seal(b"", "key check")))
        return vault
    try:
        vault.open(check, "key check")
    except SealError as error:
        raise KioskError(f"{key_file}: this is not the key of the database beside it") from error
    return vault
