"""Single values as operators type them, in an option, a form or a spreadsheet's cell."""

import re
from dataclasses import dataclass
from datetime import time
from functools import cache
from typing import Any, get_type_hints

from pydantic import TypeAdapter, ValidationError

from kiosk.domain.changes import WallMoment
from kiosk.domain.errors import InvalidValueError
from kiosk.text.dates import DateOrder, parse_moment
from kiosk.text.names import label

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
    """Whether a cell only says that it has no value. Unlike `none`, that does not ask to clear the stored one."""
    return label(cell) in _PLACEHOLDERS


def wall_moment(text: str, style: DateStyle) -> WallMoment:
    """A start or an expiry, by the clock on a door's wall. Without a time, the whole day counts."""
    day, time_of_day = parse_moment(text, style.order)
    if time_of_day is not None and time_of_day.tzinfo:
        raise InvalidValueError(
            f"{text!r} has a time zone; leave it out, and give the time by the clock on the door's wall"
        )
    if time_of_day == time.min and (style.of_spreadsheet or "00:00:00" in text):  # how programs write a plain date
        return WallMoment(day)
    return WallMoment(day, time_of_day)


def yes_or_no(text: str) -> bool:
    if label(text) not in (*_YES, *_NO, ""):
        raise InvalidValueError(f"{text!r} is neither yes nor no")
    return label(text) in _YES


def listed(text: str) -> list[str]:
    return [part.strip() for part in re.split(r"[,;|\n]", text) if part.strip()]


def parse_field(record: type, name: str, text: str) -> Any:
    """The text as a value of the type that the dataclass `record` gives its field `name`."""
    try:
        return _field_type(record, name).validate_python(text)
    except ValidationError as error:
        raise InvalidValueError(f"{name}: {error.errors()[0]['msg'].lower()}") from error


@cache
def _field_type(record: type, name: str) -> TypeAdapter[Any]:
    return TypeAdapter(get_type_hints(record)[name])
