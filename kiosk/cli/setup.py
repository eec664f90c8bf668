"""`kiosk models` and `kiosk level`: setting a site up."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kiosk.cli.common import ACTOR, opened
from kiosk.cli.output import printable
from kiosk.domain.errors import KioskError

if TYPE_CHECKING:
    from kiosk.domain.settings import Settings


def models(
    download: Annotated[bool, typer.Option("--download", help="Fetch them from their publishers.")] = False,
    folder: Annotated[Path | None, typer.Option(help="Copy them from this folder.")] = None,
    without: Annotated[bool, typer.Option("--without", help="Go on without them; the app stops offering.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="The state as JSON.")] = False,
) -> None:
    """Install the face and voice networks, or see whether they are there."""
    from kiosk.admin.settings import load_settings
    from kiosk.files.settings import save_setting
    from kiosk.models import network_files as files
    from kiosk.models.network_catalogue import NETWORK_NAMES

    if download + bool(folder) + without > 1:
        raise KioskError("give only one of --download, --folder and --without")
    settings = load_settings()
    target = settings.networks_folder
    if not (download or folder or without or as_json) and sys.stdin.isatty() and files.missing(target):
        download, folder, without = _ask(files.download_mb())
    if download:
        _download(settings)
    elif folder:
        files.copy_networks(folder.expanduser(), target)
    elif without:
        save_setting(settings.home, "offer_networks", False)

    if download or folder:
        typer.echo("If the app is running, restart it to use them.", err=True)
    lacking = [file.name for file in files.missing(target)]
    with opened() as site:
        people = site.roster.everyone()
        if download or folder:
            site.note(ACTOR, "install networks")
    again = [person for person in people if not lacking and person.lacks(NETWORK_NAMES, digits_asked=False)]
    if as_json:
        listed = [{"number": person.number, "name": person.name} for person in again]
        typer.echo(
            json.dumps({"folder": str(target), "installed": not lacking, "missing": lacking, "enrol_again": listed})
        )
    elif lacking:
        typer.echo(f"The networks are not in {printable(str(target))}, so the built-in experts work alone.")
        typer.echo(f"Missing: {', '.join(lacking)}.")
        if shut_out := sum(person.with_networks for person in people):
            typer.echo(f"People enrolled with them ({shut_out}) need their PIN until the files are back.")
        typer.echo(f"To add them: kiosk models --download ({files.download_mb()} MB), or --folder DIR.")
    else:
        typer.echo(f"Both networks are in {printable(str(target))}.")
        if again:
            typer.echo("Enrolled without them, and judged without them until they enrol again:")
            typer.echo("\n".join(f"{person.number:>6}  {person.name}" for person in again))


def level(
    rate: Annotated[str | None, typer.Argument(help="False accepts for each attempt, like 1/100000 or 1e-5.")] = None,
) -> None:
    """Show or set the security level."""
    from kiosk.admin.settings import checked_setting, load_settings
    from kiosk.decision.evidence import threshold
    from kiosk.decision.policy import MOST_PROMPTS
    from kiosk.domain.settings import DEFAULT_FALSE_ACCEPT_RATE
    from kiosk.files.settings import save_setting
    from kiosk.text.messages import as_odds

    if rate is not None:
        home = load_settings(false_accept_rate=DEFAULT_FALSE_ACCEPT_RATE).home  # even if the saved rate is wrong
        save_setting(home, "false_accept_rate", checked_setting("false_accept_rate", rate))
        typer.echo("Saved. Restart the app to use it.", err=True)
    with opened() as site:
        settings, size = site.settings, max(sum(bool(person.takes) for person in site.roster.everyone()), 1)
        if rate is not None:
            site.note(ACTOR, "change settings", f"false_accept_rate: {settings.false_accept_rate:g}")
    typer.echo(f"At most {as_odds(settings.false_accept_rate)} of strangers' attempts should open (extrapolated).")
    once, twice = (threshold(settings.false_accept_rate / prompts, size) for prompts in (1, MOST_PROMPTS))
    typer.echo(f"With a gallery of {size}, that takes evidence of {twice:.1f}, or {once:.1f} without the networks.")


def _ask(size_mb: int) -> tuple[bool, Path | None, bool]:
    typer.echo("Two neural networks make Kiosk much harder to fool. They are not installed.", err=True)
    question = f"[d]ownload them ({size_mb} MB), copy them from a [f]older, or go on [w]ithout"
    while (answer := typer.prompt(question, err=True).strip().lower()[:1]) not in ("d", "f", "w"):
        typer.echo("Answer d, f or w.", err=True)
    return answer == "d", Path(typer.prompt("Folder", err=True)) if answer == "f" else None, answer == "w"


def _download(settings: "Settings") -> None:
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    from kiosk.models.network_files import download_networks

    console = Console(stderr=True)
    with Progress(*Progress.get_default_columns(), DownloadColumn(), console=console, transient=True) as bar:
        task = bar.add_task("Networks", total=None)
        download_networks(
            settings.networks_folder,
            settings.models_mirror,
            lambda done, total: bar.update(task, completed=done, total=total),
        )
