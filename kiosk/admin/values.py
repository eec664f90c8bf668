"""Values as operators type them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from datetime import date, time
from typing import Any, TypeAlias, TypeVar

from pydantic import ValidationError

from kiosk.domain.errors import KioskError
from kiosk.files.sheets import label
from kiosk.store.directory import Directory
from kiosk.store.transaction import RecordKind
from kiosk.text.dates import DateOrder, parse_moment

T = TypeVar("T")

# Called with the site once it is locked for a change. It raises if the change no longer fits.
Precondition: TypeAlias = Callable[[Directory], None]

_PLACEHOLDERS = ("", "-", "n/a")
_NOTHING = (*_PLACEHOLDERS, "none", "never")
_YES, _NO = ("yes", "y", "true", "1", "x", "on"), ("no", "n", "false", "0", "off")


@dataclass(frozen=True)
class DateStyle:
    """How the dates at hand were written."""

    order: DateOrder | None = None
    of_spreadsheet: bool = False  # which puts midnight, in any form, after a plain date


TYPED = DateStyle()


def is_nothing(text: str) -> bool:
    return label(text) in _NOTHING


def is_placeholder(cell: str) -> bool:
    """What people put in a cell that they have no value for. Unlike `none`, it asks for nothing."""
    return label(cell) in _PLACEHOLDERS


def unconditional(_: Directory) -> None:
    """The precondition of a change that rests on nothing seen earlier."""


def wall_moment(text: str, style: DateStyle) -> tuple[date | None, time | None]:
    """A start or an expiry, by the clock on a door's wall. Without a time, the whole day counts."""
    if is_nothing(text):
        return None, None
    day, time_of_day = parse_moment(text, style.order)
    if time_of_day is not None and time_of_day.tzinfo:
        raise KioskError(f"{text!r} has a time zone; leave it out, and give the time by the clock on the door's wall")
    if time_of_day == time.min and (style.of_spreadsheet or "00:00:00" in text):  # how programs write a plain date
        return day, None
    return day, time_of_day


def yes_or_no(text: str) -> bool:
    if label(text) not in (*_YES, *_NO, ""):
        raise KioskError(f"{text!r} is neither yes nor no")
    return label(text) in _YES


def listed(text: str) -> list[str]:
    return [part.strip() for part in re.split(r"[,;|\n]", text) if part.strip()]


def checked(kind: RecordKind[T], value: Any, changes: Mapping[str, object]) -> T:
    """`value` with those changes that are not None, within the limits of its fields."""
    try:
        return kind.json.validate_python(
            asdict(value) | {name: new for name, new in changes.items() if new is not None}
        )
    except ValidationError as error:
        first = error.errors()[0]
        raise KioskError(f"{first['loc'][0]}: {first['msg'].lower()}") from error


def differences(old: Any, new: Any) -> str:
    """For the log. A person's name is not given, so that erasing them leaves none."""
    was, changed = asdict(old) if old else {}, []
    for name, value in asdict(new).items():
        if was.get(name) != value and (value or name in was):
            shown = ", ".join(map(str, value)) if isinstance(value, tuple) else value
            changed.append("renamed" if name == "name" and hasattr(new, "consent") else f"{name}: {shown}")
    return "; ".join(changed)
