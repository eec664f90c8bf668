"""`kiosk people`."""

import json
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from kiosk.domain.errors import KioskError

if TYPE_CHECKING:
    from kiosk.engine.site import Site

app = typer.Typer(help="The people who are enrolled.", no_args_is_help=True)

Who = Annotated[str, typer.Argument(metavar="NAME", help="A member number, or a name that only one person has.")]


@app.command("list")
def list_people(as_json: Annotated[bool, typer.Option("--json", help="A JSON list.")] = False) -> None:
    """List everyone, by member number."""
    from kiosk.models.network_files import installed_names

    site = _site()
    people = site.roster.everyone()
    has = installed_names(site.settings.networks_folder), site.settings.asks_digits
    if as_json:
        rows = [
            asdict(person)
            | {
                "enrolled_at": person.enrolled_at.isoformat(timespec="seconds"),
                "with_networks": person.with_networks,
                "enrol_again_for": person.lacks(*has),
            }
            for person in people
        ]
        typer.echo(json.dumps(rows))
    elif not people:
        typer.echo("Nobody is enrolled.", err=True)
    else:
        typer.echo("number  enrolled    takes  networks  digits  name")
        for person in people:
            networks, digits = ("yes" if there else "no" for there in (person.with_networks, person.with_digits))
            day = person.enrolled_at.astimezone().date()
            typer.echo(f"{person.number:>6}  {day}  {person.takes:>5}  {networks:<8}  {digits:<6}  {person.name}")
        if again := [str(person.number) for person in people if person.lacks(*has)]:
            typer.echo(f"To enrol again, for the networks or the digits: {', '.join(again)}.", err=True)


@app.command()
def remove(who: Who, yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False) -> None:
    """Erase a person's name, features and templates."""
    roster = _site().roster
    person = roster.find(who)
    if not yes:
        if not sys.stdin.isatty():
            raise KioskError(f"removing {person.name} cannot be undone; add --yes to go ahead")
        typer.confirm(f"Remove {person.name} (member {person.number}) for good?", abort=True, err=True)
    roster.remove(person.number)
    typer.echo(f"Removed {person.name} (member {person.number}).")


@app.command("new-pin")
def new_pin(who: Who) -> None:
    """Replace a person's PIN, and end any pause on it."""
    site = _site()
    person = site.roster.find(who)
    typer.echo(f"The PIN of {person.name} (member {person.number}) is now {site.pins.renew(person.number)}.")


def _site() -> "Site":
    from kiosk.domain.settings import load_settings
    from kiosk.engine.site import Site

    return Site(load_settings())
