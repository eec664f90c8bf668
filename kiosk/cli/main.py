"""The `kiosk` command."""

import logging
import sys
from typing import Annotated

import typer

from kiosk.cli import people, recognition, research, site
from kiosk.cli.output import BAD_INPUT, complain
from kiosk.domain.errors import KioskError, file_problem

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(recognition.enroll)
app.command()(recognition.identify)
app.command()(site.models)
app.command()(site.level)
app.command()(research.evaluate)
app.command()(research.calibrate)
app.add_typer(people.app, name="people")
app.add_typer(research.fit, name="fit")


@app.callback(invoke_without_command=True)
def window(
    context: typer.Context,
    demo: Annotated[bool, typer.Option("--demo", help="Play synthetic personas, in a throwaway site.")] = False,
    camera: Annotated[str | None, typer.Option(help="An index, a name, a stream URL or a recording.")] = None,
    microphone: Annotated[str | None, typer.Option(help="An index, a name or a recording.")] = None,
) -> None:
    """Access control by face, voice and lip motion. With no command, opens the app."""
    if context.invoked_subcommand is None:
        from kiosk.cli.window import open_window

        open_window(demo, camera, microphone)


def main() -> None:
    logging.basicConfig(format="kiosk: %(message)s")
    try:
        app(prog_name="kiosk")
    except KioskError as error:
        complain(error)
        sys.exit(BAD_INPUT)
    except OSError as error:
        complain(file_problem(error))
        sys.exit(BAD_INPUT)
