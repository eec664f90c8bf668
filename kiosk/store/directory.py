"""The small records of one database, kept in memory and brought up to date by their versions."""

import logging
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from operator import attrgetter
from typing import Any, TypeVar

from sqlalchemy import select

from kiosk.domain.access import Door, SitePolicy
from kiosk.domain.errors import (
    ConflictError,
    NotFoundError,
)
from kiosk.domain.person import Person
from kiosk.store import tables
from kiosk.store.transaction import (
    DOOR,
    GROUP,
    HOLIDAY,
    OPERATOR,
    OUTPUT,
    PERSON,
    POLICY,
    SCHEDULE,
    RecordKind,
    Transaction,
    label,
)
from kiosk.store.vault import SealError
from kiosk.text.names import clean_label

T = TypeVar("T")

_KEPT: dict[str, RecordKind[Any]] = {
    k.name: k for k in (PERSON, DOOR, GROUP, SCHEDULE, HOLIDAY, OUTPUT, POLICY, OPERATOR)
}
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MemberIndex:
    """The members, with views of them that each need a pass over everyone. It is reused until a member changes."""

    by_key: Mapping[str, Person] = field(default_factory=dict)

    @cached_property
    def in_order(self) -> list[Person]:
        return sorted(self.by_key.values(), key=attrgetter("number"))

    @cached_property
    def names(self) -> Mapping[int, str]:
        return {person.number: person.name for person in self.in_order}

    @cached_property
    def without_digits(self) -> frozenset[int]:
        return frozenset(person.number for person in self.by_key.values() if person.takes and not person.with_digits)

    @cached_property
    def any_with_more_time(self) -> bool:
        return any(person.more_time for person in self.by_key.values())


@dataclass(frozen=True)
class Directory:
    """The site at one moment.

    A record that cannot be read is left out, and named in `damaged`. Wherever a missing record would allow more than
    the record did, ask `is_damaged` first.
    """

    version: int = -1
    check: bytes = b""
    by_kind: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    members: MemberIndex = field(default_factory=MemberIndex)
    damaged: frozenset[tuple[str, str]] = frozenset()  # each as its kind's name and its key

    def is_damaged(self, kind: RecordKind[Any], key: object = None) -> bool:
        """Whether that record cannot be read; without a key, whether any of its kind cannot."""
        if key is None:
            return any(name == kind.name for name, _ in self.damaged)
        return (kind.name, str(key).casefold()) in self.damaged

    def all(self, kind: RecordKind[T]) -> list[T]:
        """Every readable record of a kind, in the order of their numbers or names."""
        found = self.by_kind.get(kind.name, {})
        return [found[key] for key in sorted(found, key=lambda key: key.zfill(12) if key.isdecimal() else key)]

    def get(self, kind: RecordKind[T], key: object) -> T | None:
        return self.by_kind.get(kind.name, {}).get(str(key).casefold())

    def named(self, kind: RecordKind[T], name: str) -> T:
        if (found := self.get(kind, clean_label(name))) is None:
            raise NotFoundError(f"there is no {kind.name} called {name}")
        return found

    @property
    def people(self) -> list[Person]:
        return self.members.in_order

    @cached_property
    def holidays(self) -> frozenset[date]:
        return frozenset(holiday.day for holiday in self.all(HOLIDAY))

    @cached_property
    def policy(self) -> SitePolicy:
        """Raises if it is damaged: the defaults could erase what the site's own policy keeps."""
        if self.is_damaged(POLICY):
            raise SealError("the site's policy is damaged; give each of its values again with: kiosk site policy")
        return self.get(POLICY, "site") or SitePolicy()

    @property
    def strictest_policy(self) -> SitePolicy:
        """The policy, or the tightest limits on time while it is damaged. Retention must never go by it."""
        if self.is_damaged(POLICY):
            return SitePolicy(offline_hours=0.01, silent_minutes=2, idle_minutes=1)
        return self.policy

    def member(self, number: int) -> Person:
        if (person := self.get(PERSON, number)) is None:
            raise NotFoundError(f"nobody is enrolled as {number}")
        return person

    def numbered_door(self, number: int) -> Door:
        if (door := self.get(DOOR, number)) is None:
            raise NotFoundError(f"there is no door called {number}")
        return door

    def person(self, who: str) -> Person:
        """Find a member by number, or by a name that only one person has, in any letter case."""
        who = clean_label(who)
        if who.isdecimal():
            found = [person] if (person := self.get(PERSON, int(who))) else []
        else:
            alike = [person for person in self.people if person.name.casefold() == who.casefold()]
            found = [person for person in alike if person.name == who] or alike
        if not found:
            raise NotFoundError(f"nobody is enrolled as {who}")
        if len(found) > 1:
            numbers = ", ".join(str(person.number) for person in found)
            raise ConflictError(f"{len(found)} people are called {who}; give a member number: {numbers}")
        return found[0]

    def door(self, which: str) -> Door:
        """The door that has this number or name."""
        which = clean_label(which).casefold()
        for door in self.all(DOOR):
            if which in (str(door.number), door.name.casefold()):
                return door
        raise NotFoundError(f"there is no door called {which}")


class DirectoryCache:
    def __init__(self, with_people: bool = True) -> None:
        self._kinds = [name for name in _KEPT if with_people or name != PERSON.name]
        self._lock = threading.Lock()
        self._known = Directory()

    def at(self, transaction: Transaction) -> Directory:
        """The directory as this transaction sees it. Call it before the transaction changes anything."""
        with self._lock:
            known, version = self._known, transaction.version
            if known.check != transaction.vault.check or known.version > version:
                known = Directory()
            if known.version != version:
                by_kind, damaged = _updated(known, transaction, self._kinds)
                people = by_kind.get(PERSON.name, known.members.by_key)
                members = known.members if people is known.members.by_key else MemberIndex(people)
                self._known = Directory(version, transaction.vault.check, by_kind, members, damaged)
            return self._known


def _updated(
    known: Directory, transaction: Transaction, kinds: Sequence[str]
) -> tuple[dict[str, Mapping[str, Any]], frozenset[tuple[str, str]]]:
    """The records by kind, and those that are damaged."""
    records, changed, damaged = tables.records, dict[str, dict[str, Any]](), set(known.damaged)
    # Changes among many people are found by the index of versions. Joining text hides the index of kinds from SQLite.
    by_version = known.version >= 0 and PERSON.name in kinds
    kept = (records.c.kind + "" if by_version else records.c.kind).in_(kinds)
    newer = (records.c.version if by_version else records.c.version + 0) > known.version
    query = select(records.c.kind, records.c["key"], records.c.sealed).where(kept, newer)
    for kind, key, sealed in transaction.connection.execute(query):
        if kind not in changed:
            changed[kind] = dict(known.by_kind.get(kind, {}))
        changed[kind].pop(key, None)
        damaged.discard((kind, key))
        try:
            if sealed is not None:
                changed[kind][key] = _KEPT[kind].json.validate_json(transaction.vault.open(sealed, label(kind, key)))
        except SealError as error:
            _log.error("%s", error)
            damaged.add((kind, key))
    return {**known.by_kind, **changed}, frozenset(damaged)
