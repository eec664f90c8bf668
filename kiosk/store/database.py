"""A site's database, SQLite or PostgreSQL: migrated, with the right key, and one writer at a time."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event, insert, inspect, select, text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from kiosk.domain.errors import KioskError, file_problem
from kiosk.domain.files import private_folder
from kiosk.store import tables
from kiosk.store.keys import Keys
from kiosk.store.transaction import Transaction, first_records
from kiosk.store.vault import KEY_BYTES, Vault

DATABASE_FILE = "kiosk.db"
_NO_PRIVILEGE, _LOCK_NOT_AVAILABLE = "42501", "55P03"
# A door must soon know that it is cut off, and one that dies while it writes must not hold up the rest.
_POSTGRESQL = {
    "connect_timeout": 3,
    "tcp_user_timeout": 3000,
    "keepalives_idle": 2,
    "keepalives_interval": 1,
    "options": "-c lock_timeout=10s -c idle_in_transaction_session_timeout=20s",
}


class StoreError(KioskError):
    """The database could not be reached, read or written."""


class BusyError(StoreError):
    """Another writer has the database, and did not finish in time."""


class NewerSchemaError(KioskError):
    """A later version of Kiosk has migrated the database, so this one must not touch it."""


class WrongKeyError(KioskError):
    """The key at hand is not the database's."""


class ForbiddenError(StoreError):
    """The server knows this login, and has taken its rights away."""


class Database:
    """Safe to use from any thread, and from several programs at once."""

    def __init__(self, engine: Engine, name: str, keys: Keys) -> None:
        self.name, self.keys = name, keys
        self.is_shared = engine.dialect.name == "postgresql"
        self._engine = engine
        self._vault: Vault | None = None

    @classmethod
    def at(cls, path: Path, keys: Keys, empty: bool = False) -> "Database":
        """An SQLite file, made or migrated if need be. An `empty` one is for another to be copied into."""
        engine = create_engine(URL.create("sqlite", database=str(path)), poolclass=NullPool)
        event.listen(engine, "connect", _configure)
        database = cls(engine, str(path), keys)
        try:
            private_folder(path.parent)
            if not path.exists():  # closing any descriptor of the file would drop this program's locks on it
                path.touch(mode=0o600)
            database.prepare(empty)
        except OSError as error:
            raise KioskError(file_problem(error, path.parent)) from error
        return database

    @classmethod
    def shared(cls, url: URL, keys: Keys) -> "Database":
        """Nothing is asked of the server yet."""
        engine = create_engine(url, connect_args=_POSTGRESQL, pool_pre_ping=True, pool_size=2, pool_timeout=10)
        return cls(engine, f"the shared database at {url.host}", keys)

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """One unchanging view, which holds up no writer."""
        with self.connected(writing=False) as connection:
            yield self._opened(connection, writing=False)

    @contextmanager
    def write(self, hurried: bool = False) -> Iterator[Transaction]:
        """All or nothing, and on disk when it ends. A `hurried` one soon gives up waiting for another writer."""
        with self.connected(writing=True, hurried=hurried) as connection:
            yield self._opened(connection, writing=True)

    @contextmanager
    def connected(self, writing: bool, hurried: bool = False) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                if self.is_shared and not writing:
                    connection.execution_options(isolation_level="REPEATABLE READ")
                with connection.begin():
                    if hurried:
                        connection.exec_driver_sql(
                            "SET LOCAL lock_timeout = '500ms'" if self.is_shared else "PRAGMA busy_timeout = 100"
                        )
                    if not self.is_shared:  # the driver would leave schema changes and reads outside the transaction
                        connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")
                    yield connection
        except DBAPIError as error:
            raise _kind_of(error)(f"{self.name}: {str(error.orig).strip().splitlines()[0]}") from error
        except PoolTimeoutError as error:
            raise StoreError(f"{self.name}: it is too slow to answer") from error

    def prepare(self, empty: bool = False) -> None:
        with self.connected(writing=False) as connection:
            if self._revision(connection) == tables.REVISION and not empty:
                self._opened(connection, writing=False)
                return
        with self.connected(writing=True) as connection:
            revision = self._revision(connection)
            check = connection.scalar(select(tables.site.c.key_check)) if revision else None
            if revision != tables.REVISION:
                _migrate(connection, self._unlock(check) if check else None)
            if check is None and not empty:
                if not self.keys.read():
                    self.keys.write([os.urandom(KEY_BYTES)])
                vault = Vault.new(self.keys.read()[-1])
                connection.execute(insert(tables.site).values(key_check=vault.check, version=0))
                first_records(Transaction(connection, vault, 0))

    def scrub(self) -> None:
        """SQLite has zeroed what was deleted; this clears the journal too, or the last reader does when it leaves.

        The drafts of a backup or a restore that was killed go too, since they hold the whole site.
        """
        if not self.is_shared:
            for draft in (*self.keys.home.glob("backup-*.part"), *self.keys.home.glob("restore-*.part")):
                shutil.rmtree(draft, ignore_errors=True)
            with self._engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA busy_timeout = 500")  # other writers are held up while this waits
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def idle_connection(self) -> Iterator[None]:
        """An open connection outside any transaction, which holds up nobody."""
        try:
            connection = self._engine.raw_connection()
        except DBAPIError as error:
            raise StoreError(f"{self.name}: {error.orig}") from error
        with closing(connection):
            connection.cursor().execute("SELECT count(*) FROM site").fetchall()
            yield

    def close(self) -> None:
        self._engine.dispose()

    def _revision(self, connection: Connection) -> str | None:
        if not inspect(connection).has_table("alembic_version"):
            return None
        return self._known(connection.scalar(text("SELECT version_num FROM alembic_version")))

    def _known(self, revision: str) -> str:
        if revision > tables.REVISION:
            raise NewerSchemaError(f"{self.name}: a newer version of Kiosk wrote it; upgrade Kiosk")
        return revision

    def _opened(self, connection: Connection, writing: bool) -> Transaction:
        """Checked each time: another program may have migrated the database, or changed its key."""
        if writing and self.is_shared:
            connection.execute(text("SELECT 1 FROM site FOR UPDATE"))
        if self._known(connection.scalar(text("SELECT version_num FROM alembic_version"))) != tables.REVISION:
            raise StoreError(f"{self.name}: it is in an older format; upgrade the machine that moved the site there")
        row = connection.execute(select(tables.site.c.key_check, tables.site.c.version)).first()
        if row is None:
            raise StoreError(f"{self.name}: it holds no site")
        vault = self._vault
        if vault is None or vault.check != row.key_check:
            vault = self._vault = self._unlock(row.key_check)
        return Transaction(connection, vault, row.version)

    def _unlock(self, check: bytes) -> Vault:
        if not (keys := self.keys.read()):
            raise KioskError(
                f"{self.keys}: the site's key is missing; put it back, as nothing enrolled opens without it"
            )
        if (vault := Vault.unlock(keys, check)) is None:
            raise WrongKeyError(f"{self.keys}: this is not the key of {self.name}")
        return vault


def _kind_of(error: DBAPIError) -> type[StoreError]:
    state = getattr(error.orig, "sqlstate", None)
    if state == _LOCK_NOT_AVAILABLE or getattr(error.orig, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
        return BusyError
    return ForbiddenError if state == _NO_PRIVILEGE else StoreError


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None
    pragmas = ("busy_timeout = 10000", "journal_mode = WAL", "synchronous = FULL", "secure_delete = ON")
    connection.executescript("".join(f"PRAGMA {pragma};" for pragma in pragmas))


def _migrate(connection: Connection, vault: Vault | None) -> None:
    from alembic import command, config  # slow to import, and seldom needed

    settings = config.Config(attributes={"connection": connection, "vault": vault})
    settings.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    command.upgrade(settings, "head")
