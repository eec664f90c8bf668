"""Everything that can happen to a door. The controller takes these from one queue, one at a time."""

from concurrent.futures import Future
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeAlias

from kiosk.domain.outputs import Alert, Output
from kiosk.door.clock import Moment
from kiosk.store.log import Detail, LoggedAttempt


class Credential(StrEnum):
    PIN = "pin"
    BIOMETRICS = "biometrics"


@dataclass(frozen=True)
class Permit:
    """The controller's answer to someone who begins to give a credential."""

    paused: bool  # this door takes no biometrics just now
    claim: int | None  # the member whose other credential this one must match


@dataclass(frozen=True)
class CredentialBegun:
    """Someone has pressed Start, or the first key of a PIN."""

    credential: Credential
    answer: "Future[Permit]"


@dataclass(frozen=True)
class PinEntered:
    member: int
    pin: str
    at: Moment
    answer: "Future[LoggedAttempt]"


@dataclass(frozen=True)
class BiometricsJudged:
    """An attempt has ended, with a decision on who it is or without one."""

    detail: Detail
    at: Moment
    answer: "Future[LoggedAttempt]"


@dataclass(frozen=True)
class PersonLeft:
    """The screen has gone back to rest, so a first factor must not wait for the next person."""


class Instruction(StrEnum):
    UNLOCK = "unlock"
    TEST_OUTPUT = "test output"
    TRUST_CLOCK = "trust clock"


@dataclass(frozen=True)
class Order:
    """What an operator at this machine asks of the door."""

    instruction: Instruction
    actor: str
    at: Moment
    output: str = ""  # the name of the one to test


@dataclass(frozen=True)
class OrderGiven:
    order: Order
    answer: "Future[None]"


@dataclass(frozen=True)
class OutputReported:
    """How an output stands after the message with this id. A relay reports again whenever that changes."""

    output: Output
    message_id: str
    failure: str | None
    may_be_on: bool = False  # of a relay
    is_follow_up: bool = False  # it tells of a later change, and not of how the message went


@dataclass(frozen=True)
class AlertRaised:
    alert: Alert
    detail: str


@dataclass(frozen=True)
class Tick:
    """Time has passed, and the site's records may have changed."""


@dataclass(frozen=True)
class Closing:
    """The program is about to end."""


Request: TypeAlias = CredentialBegun | PinEntered | BiometricsJudged | OrderGiven
DoorEvent: TypeAlias = Request | PersonLeft | OutputReported | AlertRaised | Tick | Closing
