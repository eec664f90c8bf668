"""Dataclasses of arrays as named arrays and as bytes. Nothing is pickled."""

import io
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, TypeVar, get_type_hints

import numpy as np

from kiosk.domain.signals import Array

T = TypeVar("T")

_hints: Callable[[type], dict[str, Any]] = cache(get_type_hints)


def flatten(value: Any, prefix: str = "") -> dict[str, Array]:
    """Nested dataclasses and mappings, keyed like `voice/means`."""
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if not isinstance(value, Mapping):
        return {prefix.removesuffix("/"): np.asarray(value)}
    return {key: array for name, part in value.items() for key, array in flatten(part, f"{prefix}{name}/").items()}


def rebuild(kind: type[T], arrays: Mapping[str, Array], prefix: str = "") -> T:
    """The dataclass that `flatten` took apart. A field with a default may be missing."""
    parts: dict[str, Any] = {}
    for name, hint in _hints(kind).items():
        if isinstance(hint, type) and is_dataclass(hint):
            if any(key.startswith(f"{prefix}{name}/") for key in arrays):
                parts[name] = rebuild(hint, arrays, f"{prefix}{name}/")
        elif (array := arrays.get(prefix + name)) is not None:
            parts[name] = array if array.ndim else array.item()
    return kind(**parts)


def grouped(arrays: Mapping[str, Array]) -> dict[str, dict[str, Array]]:
    """Flattened arrays by the first part of their keys."""
    groups: dict[str, dict[str, Array]] = {}
    for key, array in arrays.items():
        group, _, rest = key.partition("/")
        groups.setdefault(group, {})[rest] = array
    return groups


def to_bytes(value: Any) -> bytes:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **flatten(value))
    return buffer.getvalue()


def from_bytes(data: bytes) -> dict[str, Array]:
    with np.load(io.BytesIO(data), allow_pickle=False) as archive:
        return dict(archive)
