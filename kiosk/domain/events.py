"""What the log holds. Members and operators appear by number, so erasing a person leaves the log as it is."""

import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum


class Kind(StrEnum):
    ATTEMPT = "attempt"
    TRIAL = "trial"  # an attempt that opens nothing: the login that ends an enrolment
    ACTION = "action"  # by an operator
    ALERT = "alert"
    SYSTEM = "system"


@dataclass(frozen=True)
class Event:
    kind: Kind
    what: str  # an attempt's reason, or the name of an action or an alert
    door: int | None = None
    member: int | None = None
    outcome: str | None = None
    actor: str | None = None
    note: str = ""
    detail: bytes = b""  # an attempt's decision and traces
    at: datetime = field(default_factory=lambda: datetime.now(UTC))
    uid: bytes = field(default_factory=lambda: secrets.token_bytes(12))  # by which an upload is never doubled
    id: int = 0  # its place in the log, once it has one
    # Of an attempt at the door, what the dashboard adds up.
    day: int | None = None  # as an ordinal, and with the hour, by the clock on the door's wall
    hour: int | None = None
    subject: int | None = None  # `member`, or else the member whose face it was
    face: int | None = None  # reliability during the speech, in per cent
    voice: int | None = None
    lips: int | None = None
    light: int | None = None


@dataclass(frozen=True)
class Filter:
    kinds: tuple[Kind, ...] = ()
    member: int | None = None
    door: int | None = None
    outcome: str | None = None
    since: datetime | None = None
    until: datetime | None = None  # exclusive
    subject: int | None = None


def operator_actor(number: int) -> str:
    return f"operator {number}"
