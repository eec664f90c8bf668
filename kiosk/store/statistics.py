"""Attempts added up. Each query is answered from an index alone, in the order of its groups."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from sqlalchemy import ColumnElement, func, select

from kiosk.store import tables
from kiosk.store.transaction import Transaction

_E = tables.events.c


@dataclass(frozen=True)
class Scope:
    """Which attempts to add up. The first and the last day both count, by the clock on each door's wall."""

    first: date | None = None
    last: date | None = None
    door: int | None = None
    person: int | None = None
    outcome: str | None = None


class Day(NamedTuple):
    day: date
    outcome: str
    attempts: int


class Hour(NamedTuple):
    """Means over the attempts in which someone spoke to the camera."""

    door: int
    hour: int
    attempts: int
    face: float
    voice: float
    lips: float
    light: float


class Tries(NamedTuple):
    """The attempts in which the face was this member's."""

    member: int
    attempts: int
    recognised: int


def by_day(transaction: Transaction, scope: Scope) -> list[Day]:
    query = select(_E.day, _E.outcome, func.count()).where(_E.day.is_not(None), *_within(scope, _E.day))
    rows = transaction.connection.execute(query.group_by(_E.day, _E.outcome))
    return [Day(date.fromordinal(day), outcome, count) for day, outcome, count in rows]


def by_hour(transaction: Transaction, scope: Scope) -> list[Hour]:
    sums = (func.sum(column) for column in (_E.face, _E.voice, _E.lips, _E.light))
    query = select(_E.door, _E.hour, func.count(), *sums).where(_E.face.is_not(None), *_within(scope, _E.day + 0))
    return [
        Hour(door, hour, count, face / count / 100, voice / count / 100, lips / count / 100, light / count)
        for door, hour, count, face, voice, lips, light in transaction.connection.execute(
            query.group_by(_E.door, _E.hour)
        )
    ]


def by_member(transaction: Transaction, scope: Scope, fewest: int, most_recognised: float) -> list[Tries]:
    """Members with at least `fewest` attempts, who were recognised in at most the share `most_recognised`."""
    attempts, recognised = func.count(), func.count(_E.member)
    query = select(_E.subject, attempts, recognised).where(_E.subject.is_not(None), _E.face.is_not(None))
    query = query.where(*_within(scope, _E.day + 0)).group_by(_E.subject)
    rows = transaction.connection.execute(query.having(attempts >= fewest, recognised <= most_recognised * attempts))
    return [Tries(*row) for row in rows]


def _within(scope: Scope, day: ColumnElement[int]) -> Iterator[ColumnElement[bool]]:
    """A sum or a join of text hides a column from the planner, which would otherwise prefer that column's index."""
    if scope.first:
        yield day >= scope.first.toordinal()
    if scope.last:
        yield day <= scope.last.toordinal()
    if scope.door is not None:
        yield _E.door + 0 == scope.door
    if scope.person is not None:
        yield _E.subject == scope.person
    if scope.outcome:
        yield _E.outcome + "" == scope.outcome
