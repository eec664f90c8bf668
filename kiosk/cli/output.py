"""Exit codes, and errors as one line on standard error."""

import typer

NOT_GRANTED = 1
BAD_INPUT = 2


def printable(text: str) -> str:
    """A file's name may hold a line break or a terminal's escape code."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def complain(error: object) -> None:
    typer.echo(f"kiosk: {printable(str(error))}", err=True)
