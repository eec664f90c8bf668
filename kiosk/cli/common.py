"""What the operator's commands share. The command line trusts the system account, so none asks anyone to sign in."""

import getpass
import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kiosk.cli.output import printable
from kiosk.domain.errors import KioskError

if TYPE_CHECKING:
    from kiosk.store.site import Site

Json = Annotated[bool, typer.Option("--json", help="A JSON list.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask.")]


def account_actor() -> str:
    """The command line trusts the system account, and the log says which it was."""
    try:
        return f"account {getpass.getuser()}"
    except (KeyError, OSError):
        return "account"


ACTOR = account_actor()


def group(about: str) -> typer.Typer:
    return typer.Typer(help=about, no_args_is_help=True)


@contextmanager
def opened(synced: bool = True) -> Iterator["Site"]:
    """The site. Unless it need not be `synced`, this waits for the shared database first."""
    from kiosk.admin.settings import load_settings
    from kiosk.store.site import Site

    site = Site(load_settings())
    try:
        if synced:
            site.store.sync()
        yield site
    finally:
        site.close()


def show(rows: Sequence[dict[str, Any]], as_json: bool, nothing: str = "There are none.") -> None:
    if as_json:
        typer.echo(json.dumps(rows, indent=1))
    elif not rows:
        typer.echo(nothing, err=True)
    else:
        cells = [list(rows[0]), *([printable("" if v is None else str(v)) for v in row.values()] for row in rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        sides = [">" if isinstance(value, int | float) else "<" for value in rows[0].values()]
        lines = (zip(line, sides, widths, strict=True) for line in cells)
        typer.echo(
            "\n".join("  ".join(f"{cell:{side}{width}}" for cell, side, width in line).rstrip() for line in lines)
        )


def secret(variable: str, what: str, new: bool = False) -> str:
    """From the environment or a prompt, and never from the arguments, which other accounts can see."""
    if value := os.environ.get(variable):
        return value
    if not sys.stdin.isatty():
        raise KioskError(f"the {what} is needed: set {variable}, or run this in a terminal")
    return str(typer.prompt(what.capitalize(), hide_input=True, confirmation_prompt=new, err=True))


def confirm(yes: bool, what: str) -> None:
    if not yes:
        if not sys.stdin.isatty():
            raise KioskError(f"{what} cannot be undone; add --yes to go ahead")
        typer.confirm(f"{what[0].upper()}{what[1:]} cannot be undone. Go ahead?", abort=True, err=True)
