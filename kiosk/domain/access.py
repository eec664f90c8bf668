"""What operators set up: doors, groups, schedules, and the site's policy."""

from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum
from typing import Annotated

from pydantic import Field

FIRST_DOOR = 1


class Role(StrEnum):
    BOTH = "both"
    DOOR = "door"  # starts unattended, and offers nothing else to the public
    DESK = "desk"  # enrols, and never unlocks


@dataclass(frozen=True)
class Door:
    """One machine of the site."""

    number: int
    name: str
    role: Role = Role.BOTH
    with_pin: bool = False  # biometrics and PIN together
    open_hours: str | None = None  # the name of a schedule
    unlock_s: Annotated[float, Field(ge=0.5, le=60)] = 5
    time_zone: str | None = None  # by default the machine's
    locked_down: bool = False
    revoked: bool = False
    login: str | None = None  # its own role in a shared database
    public_key: str | None = None  # by which a new site key reaches it


@dataclass(frozen=True)
class Group:
    name: str
    doors: tuple[int, ...] | None = None  # None for all of them
    schedule: str | None = None  # None for any time


@dataclass(frozen=True)
class Schedule:
    name: str
    hours: str


@dataclass(frozen=True)
class Holiday:
    day: date
    name: str = ""


@dataclass(frozen=True)
class SitePolicy:
    """The settings that hold for the whole site, and so at every door."""

    log_days: Annotated[int, Field(ge=1, le=36_500)] = 365
    erase_after_days: Annotated[int, Field(ge=0, le=36_500)] = 90  # from a person's expiry
    backup_days: Annotated[int, Field(ge=0, le=365)] = 7  # 0 for no reminder
    offline_hours: Annotated[float, Field(ge=0.01, le=8760)] = 72
    silent_minutes: Annotated[float, Field(ge=2, le=10_080)] = 5
    idle_minutes: Annotated[float, Field(ge=0.01, le=120)] = 5  # until an operator is signed out


@dataclass(frozen=True)
class Guesses:
    """Wrong tries in a row: at a PIN, a password, or a member's biometrics."""

    count: int = 0
    last_at: datetime | None = None
    epoch: str = ""  # changes when an operator clears the count
    latest_tries: tuple[str, ...] = ()  # their ids, so that none is counted twice


@dataclass(frozen=True)
class Pin:
    """The hashes of a member's PIN, and of their duress PIN if they have one."""

    usual: str
    duress: str | None = None


@dataclass(frozen=True)
class Operator:
    number: int  # the log names operators by it
    name: str
    password_hash: str
    recovery_hash: str
