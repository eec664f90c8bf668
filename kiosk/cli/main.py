"""The `kiosk` command."""

import io
import logging
import sys
from typing import Annotated

import typer

from kiosk.cli import doors, log, machine, people, recognition, research, rules, setup, site
from kiosk.cli.output import BAD_INPUT, complain
from kiosk.domain.errors import KioskError
from kiosk.text.messages import file_problem

_LATEST_PYTHON = 12

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(recognition.enroll)
app.command()(recognition.identify)
app.command()(setup.models)
app.command()(setup.level)
app.command()(research.evaluate)
app.command()(research.calibrate)
app.command()(machine.doctor)
app.command()(machine.bench)
app.command()(site.backup)
app.command()(site.restore)
app.add_typer(people.app, name="people")
app.add_typer(people.operators, name="operators")
app.add_typer(rules.groups, name="groups")
app.add_typer(rules.schedules, name="schedules")
app.add_typer(rules.holidays, name="holidays")
app.add_typer(doors.doors, name="doors")
app.add_typer(doors.outputs, name="outputs")
app.add_typer(log.app, name="log")
app.add_typer(site.app, name="site")
app.add_typer(site.key, name="key")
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
    if sys.version_info.minor > _LATEST_PYTHON:  # uv installs a wheel whatever upper bound it states
        complain(f"it needs Python 3.11 or 3.{_LATEST_PYTHON}, and this is {sys.version.split()[0]}")
        sys.exit(BAD_INPUT)
    logging.basicConfig(format="kiosk: %(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the locale lacks must not lose a new PIN
    try:
        app(prog_name="kiosk")
    except KioskError as error:
        for line in (*error.lines, error):
            complain(line)
        sys.exit(BAD_INPUT)
    except OSError as error:
        complain(file_problem(error))
        sys.exit(BAD_INPUT)
