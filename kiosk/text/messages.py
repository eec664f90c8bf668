"""Values as messages, screens and the log show them."""

import re


def file_problem(error: OSError, path: object = None) -> str:
    """The file and the cause; `path` stands in where the system names no file."""
    name = error.filename or path
    return f"{name}: {str(error.strerror).lower()}" if name else str(error)


def with_full_stop(text: str) -> str:
    return text if text.endswith((".", "?")) else f"{text}."


def as_odds(rate: float) -> str:
    return f"1 in {1 / rate:,.0f}"


def without_secrets(text: str) -> str:
    """The text with any address cut to its scheme, since a camera's password may be in any part of one."""
    return re.sub(r"(?<=://).+|^[^/]*:[^/].*@.*", "…", text, flags=re.DOTALL)
