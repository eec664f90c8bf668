"""Values as operators type them."""

import re
from collections.abc import Mapping
from dataclasses import asdict
from datetime import date
from typing import Any, TypeVar

from pydantic import ValidationError

from kiosk.domain.dates import DateOrder, parse_date
from kiosk.domain.errors import KioskError
from kiosk.domain.sheets import label
from kiosk.store.transaction import Kind

T = TypeVar("T")

_NOTHING = ("", "none", "never", "-", "n/a")
_YES, _NO = ("yes", "y", "true", "1", "x", "on"), ("no", "n", "false", "0", "off")


def is_nothing(text: str) -> bool:
    return label(text) in _NOTHING


def optional_date(text: str, order: DateOrder | None = None) -> date | None:
    return None if is_nothing(text) else parse_date(text, order)


def yes_or_no(text: str) -> bool:
    if label(text) not in (*_YES, *_NO, ""):
        raise KioskError(f"{text!r} is neither yes nor no")
    return label(text) in _YES


def listed(text: str) -> list[str]:
    return [part.strip() for part in re.split(r"[,;|\n]", text) if part.strip()]


def checked(kind: Kind[T], value: Any, changes: Mapping[str, object]) -> T:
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
