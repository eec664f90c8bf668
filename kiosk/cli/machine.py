"""`kiosk doctor` and `kiosk bench`: how this machine does."""

import json
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from kiosk.cli.common import Json, show
from kiosk.cli.output import printable

_AILING = 1


def doctor(
    camera: Annotated[str | None, typer.Option(help="In place of the one in the settings.")] = None,
    microphone: Annotated[str | None, typer.Option(help="In place of the one in the settings.")] = None,
    as_json: Json = False,
) -> None:
    """Check libraries, devices, networks, store and permissions, and say how to mend each. Exits with 1 on a fault."""
    from kiosk.admin.doctor import State, examine

    found = []
    for finding in examine(camera, microphone, lambda words: typer.echo(words, err=True)):
        found.append(finding)
        if not as_json:
            typer.echo(f"{finding.state:<7}{finding.subject}: {printable(finding.words)}")
            typer.echo(f"{'':<7}{printable(finding.mend)}\n" if finding.mend else "", nl=False)
    if as_json:
        show(list(map(asdict, found)), True)
    raise typer.Exit(_AILING if any(finding.state is State.FAULT for finding in found) else 0)


def bench(
    people: Annotated[
        int, typer.Option(min=1, max=200_000, help="The gallery's size; all but two are synthetic.")
    ] = 1000,
    attempts: Annotated[int, typer.Option(min=2, max=2000, help="How many decisions are timed.")] = 40,
    clips: Annotated[
        Path | None, typer.Option(metavar="CLIPS.csv", help="Real videos, in place of the demo's.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="The window, start-up, memory and commands too.")] = False,
    soak: Annotated[int, typer.Option(min=0, max=100_000, help="Watch the memory over so many more attempts.")] = 0,
    database: Annotated[str | None, typer.Option(help="An empty, throwaway PostgreSQL database, for 20 doors.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object.")] = False,
) -> None:
    """Measure speed and memory, in a throwaway site."""
    from kiosk.admin.settings import load_settings
    from kiosk.evaluation.bench.run import BenchPlan, run
    from kiosk.store.sharing import parse_url

    plan = BenchPlan(people, attempts, clips, everything, soak, parse_url(database) if database else None)
    models = load_settings().networks_folder
    figures = {}
    with tempfile.TemporaryDirectory(prefix="kiosk-bench-") as folder:
        for part in run(plan, models if models.is_dir() else None, Path(folder)):
            for name, value in part.items():
                figures[name] = float(f"{value:.3g}") if isinstance(value, float) else value
                typer.echo(f"{name:<30}{'not installed' if value is None else figures[name]}", err=as_json)
    if as_json:
        typer.echo(json.dumps(figures))
