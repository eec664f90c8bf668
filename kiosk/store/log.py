"""Attempts at the door as events of the log, and reading the log."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from kiosk.domain.decision import Decision, Trace
from kiosk.domain.events import Event, Filter, Kind
from kiosk.store import audit, statistics
from kiosk.store.statistics import Day, Hour, Scope, Tries
from kiosk.store.store import Store

_PAGE = 5000


@dataclass(frozen=True)
class Detail:
    decision: Decision
    trace: Trace = field(default_factory=Trace)
    drops: Mapping[str, int] = field(default_factory=dict)
    findings: dict[str, Any] | None = None  # `decision.findings`, from which it can be decided again

    def event(self, door: int, member: int | None, local: datetime, trial: bool = False) -> Event:
        """`member` is whom the attempt is known to concern, and `local` its time on the door's wall."""
        decision, trace, packed = self.decision, self.trace, zlib.compress(_DETAIL.dump_json(self))
        event = Event(Kind.TRIAL, decision.reason.value, door, member, decision.outcome.value, detail=packed, at=local)
        if trial:
            return event
        subject = member or decision.face_of
        event = replace(event, kind=Kind.ATTEMPT, day=local.toordinal(), hour=local.hour, subject=subject)
        face, voice, lips = map(trace.during_speech, (trace.face, trace.voice, trace.lips))
        if not (face and trace.speech_s):
            return event
        return replace(event, face=_level(face), voice=_level(voice), lips=_level(lips), light=trace.light or 0)


_DETAIL = TypeAdapter(Detail)


def _level(values: Sequence[float]) -> int:
    """The upper quartile of reliabilities, in per cent, since voice and lips fall to nothing between words."""
    return round(100 * sorted(values)[3 * len(values) // 4])


@dataclass(frozen=True)
class LoggedAttempt:
    event: Event
    detail: Detail

    @classmethod
    def of(cls, event: Event) -> "LoggedAttempt":
        return cls(event, _DETAIL.validate_json(zlib.decompress(event.detail)))

    @property
    def decision(self) -> Decision:
        return self.detail.decision

    @property
    def trace(self) -> Trace:
        return self.detail.trace

    @property
    def at(self) -> datetime:
        return self.event.at

    @property
    def trial(self) -> bool:
        return self.event.kind is Kind.TRIAL


class Totals(NamedTuple):
    days: list[Day]
    hours: list[Hour]
    members: list[Tries]


class Log:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, event: Event) -> Event:
        """Write an event to this machine's disk. At a shared site it is uploaded afterwards."""
        return self._store.journal.write([event])[0]

    def add_many(self, events: Sequence[Event]) -> None:
        """Append to this machine's database in one transaction, which raises if the database is busy."""
        with self._store.copy.write() as transaction:
            audit.append(transaction, events)

    def event(self, identity: int) -> Event | None:
        with self._store.master.read() as transaction:
            return audit.by_id(transaction, identity)

    def attempt(self, identity: int) -> LoggedAttempt | None:
        event = self.event(identity)
        return LoggedAttempt.of(event) if event and event.detail else None

    def find(self, wanted: Filter, count: int, before: Event | None = None, detail: bool = False) -> list[Event]:
        with self._store.master.read() as transaction:
            return audit.find(transaction, wanted, count, before, detail)

    def every(self, wanted: Filter, detail: bool = False) -> Iterator[Event]:
        """Every event that matches, the newest first."""
        page = self.find(wanted, _PAGE, None, detail)
        while page:
            yield from page
            page = self.find(wanted, _PAGE, page[-1], detail)

    def latest(self, count: int, before: Event | None = None) -> list[LoggedAttempt]:
        return list(map(LoggedAttempt.of, self.find(Filter((Kind.ATTEMPT, Kind.TRIAL)), count, before, detail=True)))

    def totals(self, scope: Scope, fewest_attempts: int, recognised_at_most: float) -> Totals:
        """The attempts in `scope` by day and by hour, and those of members who are recognised that seldom."""
        with self._store.master.read() as transaction:
            return Totals(
                statistics.by_day(transaction, scope),
                statistics.by_hour(transaction, scope),
                statistics.by_member(transaction, replace(scope, outcome=None), fewest_attempts, recognised_at_most),
            )

    def verify(self) -> str:
        """Check the log's chain, and return a sentence on what was verified."""
        with self._store.master.read() as transaction:
            ends = audit.verify(transaction)
        pruned = f" Retention has deleted the {ends.pruned:,} before them." if ends.pruned else ""
        return f"All {ends.last - ends.pruned:,} events verify, up to {ends.last} ({ends.last_mac.hex()}).{pruned}"
