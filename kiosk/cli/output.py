"""Exit codes, and errors as one line on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer

from kiosk.domain.errors import KioskError, RecordingError

NOT_GRANTED = 1
BAD_INPUT = 2


def printable(text: str) -> str:
    """A file's name may hold a line break or a terminal's escape code."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def complain(error: object) -> None:
    typer.echo(f"kiosk: {printable(str(error))}", err=True)


@contextmanager
def naming(file: object) -> Iterator[None]:
    """An error inside is about this file, unless it names a recording."""
    try:
        yield
    except RecordingError:
        raise
    except KioskError as error:
        raise KioskError(f"{file}: {error}") from error
