"""A machine's way to its site.

The door reads `copy`, an SQLite file of its own, and logs to it, so it needs no network to decide. Operators' changes
go to `master`. That is the same file, unless the site is shared: then it is PostgreSQL, and `sync` joins the two.
"""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from sqlalchemy import make_url

from kiosk.domain.access import FIRST_DOOR
from kiosk.domain.errors import (
    KioskError,
    StaleError,
)
from kiosk.domain.events import Event, Kind
from kiosk.domain.settings import Settings
from kiosk.store import audit, replica, revocation, tries
from kiosk.store.database import BusyError, Database, ForbiddenError, NewerSchemaError, StoreError, WrongKeyError
from kiosk.store.directory import Directory, DirectoryCache
from kiosk.store.journal import LOCKED_HERE, Journal
from kiosk.store.keys import Keys
from kiosk.store.replica import CLOCK_OFFSET, DOOR_NUMBER, LINK, REVOKED, SYNCED_AT, UnknownDoorError
from kiosk.store.site_file import open_site_file
from kiosk.store.transaction import BIOMETRICS, DOOR, PERSON, PIN, RecordKind, Transaction
from kiosk.store.vault import SealError, Vault

T = TypeVar("T")

_CLOCK_SLACK = timedelta(minutes=10)
_OFFSET_WORTH_NOTING_S = 30
_REVOKED = "this door has been revoked: it has erased its copy of the site, and stays shut"
_REJOIN = (
    "This machine keeps its copy. If the database is being restored, it goes on by itself afterwards; "
    "if this lasts, run kiosk site join here, which gives it its place back"
)
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Change:
    """An operator's change in the making, which is logged with it or not at all."""

    records: Transaction
    site: Directory  # as it was before
    _door: int
    _actor: str | None

    def log(self, what: str, member: int | None = None, note: str = "") -> None:
        audit.append(self.records, [self.event(what, member, note)])

    def erase_person(self, number: int) -> None:
        """Erase a member's name, credentials and counts. Their events stay, under the number."""
        self.records.erase([PERSON.name, PIN.name, *tries.COUNTERS, *BIOMETRICS], number)
        self.log("remove person", number)

    def event(self, what: str, member: int | None = None, note: str = "") -> Event:
        return Event(
            Kind.ACTION if self._actor else Kind.SYSTEM, what, self._door, member, actor=self._actor, note=note
        )


class Store:
    def __init__(self, settings: Settings, clock: Callable[[], datetime] = lambda: datetime.now(UTC)) -> None:
        self.clock = clock
        self.copy = self.master = open_site_file(Keys(settings.home, settings.key))
        self.home = settings.home
        self.journal = Journal(self.copy, settings.home)
        self.door = FIRST_DOOR
        self.trouble: KioskError | None = None  # why the last sync failed
        self._link: replica.Link | None = None
        self._syncing = threading.RLock()
        self._copied, self._mastered = DirectoryCache(), DirectoryCache()
        self._mastered_anchor: tuple[int, str] | None = None
        self._rules = DirectoryCache(with_people=False)
        self._follow_link()

    def directory(self) -> Directory:
        """The site's members and rules, as this machine's copy has them."""
        with self.copy.read() as transaction:
            return self._copied.at(transaction)

    @property
    def is_shared(self) -> bool:
        return self.master.is_shared

    @property
    def database_name(self) -> str:
        """The file or the server that holds the site, as operators are shown it."""
        return self.master.name

    @property
    def key_place(self) -> str:
        """Where this machine keeps the site's key, as operators are shown it."""
        return str(self.copy.keys)

    def get(self, kind: RecordKind[T], key: object) -> T | None:
        """One record, as this machine knows it. Raises `SealError` if it is damaged."""
        with self.copy.read() as transaction:
            return transaction.get(kind, key)

    def vault(self) -> Vault:
        with self.copy.read() as transaction:
            return transaction.vault

    def check_log_ends(self) -> None:
        """Raises if this machine's log has been tampered with so that it takes no more events."""
        with self.copy.read() as transaction:
            audit.ends_of(transaction)

    @contextmanager
    def kept_readable(self) -> Iterator[None]:
        """Hold a connection open. Otherwise each read makes SQLite's index file anew, which a full disk forbids."""
        with self.copy.idle_connection():
            yield

    def scrub(self) -> None:
        """Clear this machine's files of what has been erased."""
        self.copy.scrub()

    def rules(self) -> Directory:
        """The directory without its people, and so quick to read after any import."""
        with self.copy.read() as transaction:
            return self._rules.at(transaction)

    @contextmanager
    def change(self, actor: str | None) -> Iterator[Change]:
        """One transaction on the site's database. Without an actor, the change is logged as Kiosk's own."""
        self._follow_link()
        master = self.master
        with master.read() as transaction:  # a large site takes seconds to load, for which no writer should wait
            self._cache_of_master(transaction).at(transaction)
        with master.write() as transaction:
            cache = self._cache_of_master(transaction)
            if not master.is_shared and transaction.local(LINK) is not None:
                raise StaleError("the site has just moved to a shared database; try again")
            yield Change(transaction, cache.at(transaction), self.door, actor)
        self.sync()

    def sync(self) -> None:
        """Empty the spool, and exchange records and events with a shared database. A failure is left in `trouble`."""
        with self._syncing:
            try:
                self._follow_link()
                self.journal.flush()
                if self._link:
                    self._exchange(self._link)
                with suppress(BusyError):  # it is tried again at the next sync
                    self._hand_over()
                self.trouble = None
            except KioskError as error:
                if str(error) != str(self.trouble):
                    _log.warning("%s", error)
                self.trouble = error

    def is_stale(self, now: datetime) -> bool:
        """Whether this machine has been cut off for longer than the site allows, or its clock was set back."""
        with self.copy.read() as transaction:
            if transaction.local(LINK) is None:
                return False
            synced_at, hours = transaction.local(SYNCED_AT), self._rules.at(transaction).strictest_policy.offline_hours
        return synced_at is None or not -_CLOCK_SLACK <= now - synced_at <= timedelta(hours=hours)

    def close(self) -> None:
        self.master.close()

    def _hand_over(self) -> None:
        """Move what this door has noted for itself, its own lockdown and tries at members, into the site's records."""
        locked, noted = self.journal.read(LOCKED_HERE), tries.unshared(self.journal)
        if not (locked or noted):
            return
        with self.master.write(hurried=True) as transaction:
            tries.share(transaction, noted)
            locked = self.journal.read(LOCKED_HERE)  # an operator may have ended it during the wait to write
            if locked and (door := transaction.get(DOOR, self.door)):
                transaction.put(DOOR, self.door, replace(door, locked_down=True))
        if self._link:
            self._exchange(self._link)
        if noted:
            self.journal.update(tries.UNSHARED_TRIES, lambda now: [t for t in now or () if t not in noted] or None)
        if locked and (door := self.rules().get(DOOR, self.door)) and door.locked_down:
            self.journal.write(values={LOCKED_HERE: None})

    def _cache_of_master(self, theirs: Transaction) -> DirectoryCache:
        """No change may rest on a database that is half restored, or on what it held before it was rolled back."""
        if self._link is None:
            return self._copied
        replica.check_known(theirs, self.door, self._link, self.master.name)
        if not audit.holds(theirs, self._mastered_anchor):
            self._mastered = DirectoryCache()
        self._mastered_anchor = audit.anchor(theirs)
        return self._mastered

    def _exchange(self, link: replica.Link) -> None:
        master, copy, now = self.master, self.copy, self.clock()
        self._heed_revocation(link)
        self._compare_clocks()
        try:
            try:
                replica.pull(master, copy, self.door, link, now)
            except WrongKeyError:
                replica.take_new_key(master, copy, self.door, link, now)
            if replica.is_note_due(copy, now):
                with suppress(BusyError):  # it is tried again with the next note
                    revocation.uphold(master, self.rules().all(DOOR), link)
                replica.note_alive(master, copy, self.door, now)
            replica.push(copy, master)
        except ForbiddenError as error:
            with master.connected(writing=False) as connection:
                in_doubt = revocation.looks_revoked(connection)
            if in_doubt:
                replica.count_as_stale(copy)
            raise ForbiddenError(f"{error}. {_REJOIN}") from error
        except UnknownDoorError as error:
            raise StoreError(f"{error}. {_REJOIN}") from error
        except NewerSchemaError as error:
            raise NewerSchemaError(f"{error}. Until then this door works from its own copy") from error

    def _compare_clocks(self) -> None:
        """Note how far this clock is from the server's. It precedes each pull, so a wrong one is never missed."""
        with self.master.connected(writing=False) as connection:
            offset_s = (self.clock() - replica.server_time(connection)).total_seconds()
        with suppress(SealError):
            if abs(offset_s - (self.journal.read(CLOCK_OFFSET) or 0)) < _OFFSET_WORTH_NOTING_S:
                return
        self.journal.write(values={CLOCK_OFFSET: offset_s})

    def _heed_revocation(self, link: replica.Link) -> None:
        with self.copy.read() as ours:
            vault, revoked = ours.vault, ours.local(REVOKED)
        if not revoked:
            with self.master.connected(writing=False) as connection:
                revoked = revocation.is_posted(connection, vault, revocation.own_login(link), link.public_key)
            if revoked:
                replica.wipe(self.copy)
        if revoked:
            raise KioskError(_REVOKED)

    def _follow_link(self) -> None:
        """Another program on this machine may have moved the site."""
        with self.copy.read() as transaction:
            link, self.door = transaction.local(LINK), transaction.local(DOOR_NUMBER) or FIRST_DOOR
        if link != self._link:
            self.master.close()
            self.master = Database.shared(make_url(link.url), self.copy.keys) if link else self.copy
            self._link = link
