"""A site's database, SQLite or PostgreSQL: migrated, with the right key, and one writer at a time."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event, insert, inspect, select, text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from kiosk.domain.errors import KioskError, UnavailableError
from kiosk.store import tables
from kiosk.store.drafts import delete_abandoned_drafts
from kiosk.store.keys import Keys
from kiosk.store.postgresql import shared_engine
from kiosk.store.transaction import Transaction, first_records
from kiosk.store.vault import KEY_BYTES, Vault

DATABASE_FILE = "kiosk.db"
_NO_PRIVILEGE, _LOCK_NOT_AVAILABLE = "42501", "55P03"
_RESTORE = "put the file back, or run: kiosk restore FILE --replace"


class StoreError(UnavailableError):
    """The database could not be reached, read or written."""


class BusyError(StoreError):
    """Another writer has the database, and did not finish in time."""


class NewerSchemaError(UnavailableError):
    """A later version of Kiosk has migrated the database, so this one must not touch it."""


class WrongKeyError(UnavailableError):
    """The key at hand is not the database's."""


class ForbiddenError(StoreError):
    """The server knows this login, which lacks a right. That alone does not show that a door was revoked."""


class Database:
    """Safe to use from any thread, and from several programs at once."""

    def __init__(self, engine: Engine, name: str, keys: Keys) -> None:
        self.name, self.keys = name, keys
        self.is_shared = engine.dialect.name == "postgresql"
        self._engine = engine
        self._vault: Vault | None = None

    @classmethod
    def at(cls, path: Path, keys: Keys) -> "Database":
        """The site in an SQLite file, migrated if need be. No connection to it ever makes the file."""

        def refuse_blank(*_: object) -> None:
            if is_blank(path):  # SQLite would take it for a new database, and delete the journal beside it
                raise StoreError(f"{path}: the site's database is missing or empty; {_RESTORE}")

        engine = _sqlite_engine(path)
        event.listen(engine, "do_connect", refuse_blank)
        database = cls(engine, str(path), keys)
        database._upgrade()
        return database

    @classmethod
    def create(cls, path: Path, keys: Keys) -> "Database":
        """An SQLite file with the tables and no site, for one to be begun in or copied into."""
        if not path.exists():  # closing any descriptor of the file would drop this program's locks on it
            path.touch(mode=0o600)
        database = cls(_sqlite_engine(path), str(path), keys)
        database.make_tables()
        return database

    @classmethod
    def shared(cls, url: URL, keys: Keys) -> "Database":
        """A shared site's database. It does not connect until it is first used."""
        return cls(shared_engine(url), f"the shared database at {url.host}", keys)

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
        committing = False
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
                    committing = writing
        except DBAPIError as error:
            cause = str(error.orig).strip().splitlines()[0]
            if committing and error.connection_invalidated:
                cause += "; the change may have been stored all the same, so look before you repeat it"
            raise _kind_of(error)(f"{self.name}: {cause}") from error
        except PoolTimeoutError as error:
            raise StoreError(f"{self.name}: it is too slow to answer") from error

    def make_tables(self) -> None:
        """Create the tables, or migrate those that exist to the present format."""
        with self.connected(writing=True) as connection:
            revision = self._revision(connection)
            if revision != tables.REVISION:
                check = connection.scalar(select(tables.site.c.key_check)) if revision else None
                _migrate(connection, self._unlock(check) if check else None)

    def begin_site(self) -> None:
        """Make a new site, with a new key. After a try that was killed, it goes on with what that had made."""
        if not self.keys.read():
            self.keys.write([os.urandom(KEY_BYTES)])
        with self.connected(writing=True) as connection:
            for table in tables.metadata.sorted_tables:
                connection.execute(table.delete())
            vault = Vault.new(self.keys.read()[-1])
            connection.execute(insert(tables.site).values(key_check=vault.check, version=0))
            first_records(Transaction(connection, vault, 0))

    def scrub(self) -> None:
        """SQLite has zeroed what was deleted; this clears the journal too, or the last reader does when it leaves.

        The drafts of a backup or a restore that was killed go too, since they hold the whole site.
        """
        if not self.is_shared:
            delete_abandoned_drafts(self.keys.home)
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

    def _upgrade(self) -> None:
        with self.connected(writing=False) as connection:
            revision = self._revision(connection)
        if revision is None:
            raise StoreError(f"{self.name}: it holds no site; {_RESTORE}")
        if revision != tables.REVISION:
            self.make_tables()
        with self.read():  # which checks the key
            pass

    def _revision(self, connection: Connection) -> str | None:
        if not inspect(connection).has_table("alembic_version"):
            return None
        return self._known(connection.scalar(text("SELECT version_num FROM alembic_version")))

    def _known(self, revision: str | None) -> str:
        if revision is None:
            raise StoreError(f"{self.name}: it holds no site, or only part of one")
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
            raise StoreError(f"{self.name}: it holds no site, or only part of one")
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


def is_blank(path: Path) -> bool:
    """Whether a database's file is missing or has no bytes."""
    return not path.exists() or path.stat().st_size == 0


def _sqlite_engine(path: Path) -> Engine:
    url = URL.create("sqlite", database=path.absolute().as_uri(), query={"mode": "rw", "uri": "true"})
    engine = create_engine(url, poolclass=NullPool)
    event.listen(engine, "connect", _configure)
    return engine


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
