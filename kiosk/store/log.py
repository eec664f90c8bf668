"""Attempts at the door as events of the log, and reading the log."""

import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from pydantic import TypeAdapter

from kiosk.domain.decision import Decision, Trace
from kiosk.domain.events import Event, Filter, Kind
from kiosk.store import audit
from kiosk.store.store import Store

_PAGE = 5000


@dataclass(frozen=True)
class Detail:
    decision: Decision
    trace: Trace = field(default_factory=Trace)
    drops: Mapping[str, int] = field(default_factory=dict)


_DETAIL = TypeAdapter(Detail)


@dataclass(frozen=True)
class Attempt:
    event: Event
    decision: Decision
    trace: Trace
    drops: Mapping[str, int]

    @classmethod
    def of(cls, event: Event) -> "Attempt":
        detail = _DETAIL.validate_json(zlib.decompress(event.detail))
        return cls(event, detail.decision, detail.trace, detail.drops)

    @property
    def at(self) -> datetime:
        return self.event.at

    @property
    def trial(self) -> bool:
        return self.event.kind is Kind.TRIAL


class Log:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, event: Event) -> Event:
        """On this machine's disk when it returns. At a shared site it is uploaded afterwards."""
        with self._store.copy.write() as transaction:
            return audit.append(transaction, [event])[0]

    def record(self, detail: Detail, member: int | None, trial: bool = False) -> Attempt:
        """`member` is whom the attempt is known to concern."""
        decision, packed = detail.decision, zlib.compress(_DETAIL.dump_json(detail))
        kind = Kind.TRIAL if trial else Kind.ATTEMPT
        event = Event(kind, decision.reason.value, self._store.door, member, decision.outcome.value, detail=packed)
        return Attempt(self.add(event), decision, detail.trace, detail.drops)

    def find(self, wanted: Filter, count: int, before: Event | None = None, detail: bool = False) -> list[Event]:
        with self._store.master.read() as transaction:
            return audit.find(transaction, wanted, count, before, detail)

    def every(self, wanted: Filter, detail: bool = False) -> Iterator[Event]:
        """The newest first."""
        page = self.find(wanted, _PAGE, None, detail)
        while page:
            yield from page
            page = self.find(wanted, _PAGE, page[-1], detail)

    def latest(self, count: int, before: Event | None = None) -> list[Attempt]:
        return list(map(Attempt.of, self.find(Filter((Kind.ATTEMPT, Kind.TRIAL)), count, before, detail=True)))

    def verify(self) -> str:
        """A sentence on what was verified."""
        with self._store.master.read() as transaction:
            ends = audit.verify(transaction)
        pruned = f" Retention has deleted the {ends.pruned:,} before them." if ends.pruned else ""
        return f"All {ends.last - ends.pruned:,} events verify, up to {ends.last} ({ends.last_mac.hex()}).{pruned}"
