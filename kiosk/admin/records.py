"""What every change to a record shares: its precondition, its limits, and its line in the log."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any, TypeAlias, TypeVar

from pydantic import ValidationError

from kiosk.domain.errors import InvalidValueError
from kiosk.domain.person import Person
from kiosk.store.directory import Directory
from kiosk.store.transaction import RecordKind

T = TypeVar("T")

# Called with the site once it is locked for a change. It raises if the change no longer fits.
Precondition: TypeAlias = Callable[[Directory], None]


def unconditional(_: Directory) -> None:
    """The precondition of a change that rests on nothing seen earlier."""


def checked(kind: RecordKind[T], value: Any, changes: Mapping[str, object]) -> T:
    """`value` with these changes, which must be within the limits of its fields."""
    try:
        return kind.json.validate_python(asdict(value) | dict(changes))
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidValueError(f"{first['loc'][0]}: {first['msg'].lower()}") from error


def differences(old: Any, new: Any) -> str:
    """The fields that changed, for the log. A person's name is left out, so that erasing them leaves none."""
    was, changed = asdict(old) if old else {}, []
    for name, value in asdict(new).items():
        if was.get(name) != value and (value or name in was):
            shown = ", ".join(map(str, value)) if isinstance(value, tuple) else value
            changed.append("renamed" if name == "name" and isinstance(new, Person) else f"{name}: {shown}")
    return "; ".join(changed)
