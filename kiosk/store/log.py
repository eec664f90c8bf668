"""The log of attempts at the door."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import TypeAdapter
from sqlalchemy import insert, select

from kiosk.domain.decision import Decision, Trace
from kiosk.store.database import Database
from kiosk.store.tables import attempts

_DECISION = TypeAdapter(Decision)
_TRACE = TypeAdapter(Trace)


@dataclass(frozen=True)
class Attempt:
    id: int
    at: datetime
    trial: bool  # the login that ends an enrolment
    decision: Decision
    trace: Trace
    drops: Mapping[str, int]


class Log:
    def __init__(self, database: Database) -> None:
        self._database = database

    def record(self, decision: Decision, trace: Trace, drops: Mapping[str, int], trial: bool = False) -> Attempt:
        at = datetime.now(UTC)
        row = insert(attempts).values(
            at=at,
            trial=trial,
            decision=_DECISION.dump_json(decision).decode(),
            trace=zlib.compress(_TRACE.dump_json(trace)),
            drops=json.dumps(dict(drops)),
        )
        with self._database.transaction() as connection:
            identity = connection.execute(row.returning(attempts.c.id)).scalar_one()
        return Attempt(identity, at, trial, decision, trace, drops)

    def latest(self, count: int, before: int | None = None) -> list[Attempt]:
        """The newest first; with `before`, those older than that attempt."""
        query = select(attempts).order_by(attempts.c.id.desc()).limit(count)
        with self._database.transaction() as connection:
            rows = connection.execute(query if before is None else query.where(attempts.c.id < before)).all()
        return [
            Attempt(
                row.id,
                row.at,
                row.trial,
                _DECISION.validate_json(row.decision),
                _TRACE.validate_json(zlib.decompress(row.trace)),
                json.loads(row.drops),
            )
            for row in rows
        ]
