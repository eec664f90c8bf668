"""`kiosk doors` and `kiosk outputs`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kiosk.cli.common import ACTOR, Yes, confirm, group, opened
from kiosk.cli.people import switch
from kiosk.cli.rules import add_list
from kiosk.domain.errors import KioskError
from kiosk.domain.outputs import Means, Output

if TYPE_CHECKING:
    from kiosk.store.site import Site

doors = group("The site's machines, and their locks.")
outputs = group("Where unlocks and alerts are sent.")
add_list(doors, "doors")
add_list(outputs, "outputs")

_NOT_REACHED = 1
Which = Annotated[str | None, typer.Argument(metavar="[DOOR]", help="Its name or number.")]


@doors.command("set")
def set_door(
    which: Which = None,
    name: str | None = None,
    role: Annotated[str | None, typer.Option(metavar="door|desk|both")] = None,
    with_pin: Annotated[
        bool | None, typer.Option("--with-pin/--without-pin", help="Biometrics and PIN together.")
    ] = None,
    open_hours: Annotated[str | None, typer.Option(help="A schedule in which it stands unlocked, or none.")] = None,
    unlock_seconds: str | None = None,
    time_zone: Annotated[str | None, typer.Option(help="Like Europe/Berlin; none for the machine's.")] = None,
) -> None:
    """Change a door; by default, this machine."""
    from kiosk.admin import rules
    from kiosk.text.changes import parse_door_changes

    with opened() as site:
        changes = parse_door_changes(name, role, switch(with_pin), open_hours, unlock_seconds, time_zone)
        door = rules.set_door(site.store, ACTOR, _number_of(site, which), **changes)
    typer.echo(f"Saved: {door.name}.")


@doors.command()
def unlock() -> None:
    """Unlock this machine's door, once."""
    _order("unlock")
    typer.echo("Unlocked.")


@doors.command("trust-clock")
def trust_clock() -> None:
    """Say that this machine's clock is right, though it has been set back."""
    _order("trust clock")
    typer.echo("The door goes by its clock again.")


@doors.command()
def lockdown(which: Which = None, end: Annotated[bool, typer.Option("--end", help="End it.")] = False) -> None:
    """Let nobody in, and end open hours: at one door, or by default at all."""
    from kiosk.admin.lockdown import begin_lockdown, end_lockdown

    with opened(synced=end or which is not None) as site:
        reach = (end_lockdown if end else begin_lockdown)(site.store, ACTOR, _number_of(site, which))
    if names := ", ".join(door.name for door in reach.doors if door not in reach.unheard):
        typer.echo(f"{'No longer locked down' if end else 'Locked down'}: {names}.")
    if reach.unheard:
        typer.echo(reach.warning, err=True)
        raise typer.Exit(_NOT_REACHED)


@doors.command()
def revoke(which: Annotated[str, typer.Argument(metavar="DOOR")], yes: Yes = False) -> None:
    """Cut a door off from a shared site for good, and change the site's key, which it knew."""
    from kiosk.store.sharing import revoke_door

    with opened() as site:
        confirm(yes, f"revoking {site.store.directory().door(which).name}")
        door = revoke_door(site.store, which, ACTOR)
    typer.echo(f"Revoked {door.name}, and changed the site's key.")
    if door.login is None:
        typer.echo("It knew the password of the database's owner: change that too.", err=True)


@outputs.command()
def add(
    name: str,
    means: Means,
    target: Annotated[str, typer.Argument(help="A serial port, mqtts://user@host/topic, https://..., or a command.")],
    alerts: Annotated[bool, typer.Option("--alerts", help="For every door's alerts, and not for unlocking.")] = False,
    door: Annotated[str | None, typer.Option(help="The door that it unlocks; by default, this machine.")] = None,
    ca: Annotated[Path | None, typer.Option(help="The certificate of your own authority, in PEM.")] = None,
    on: Annotated[str, typer.Option(help="A relay's bytes in hexadecimal.")] = Output.on,
    off: str = Output.off,
    baud: int = Output.baud,
) -> None:
    """Add an output. A broker's password, or a webhook's secret, comes from KIOSK_OUTPUT_PASSWORD or a prompt."""
    from urllib.parse import urlsplit

    from kiosk.admin.outputs import add_output, check_output
    from kiosk.cli.common import secret

    if alerts and door:
        raise KioskError("alerts come from every door, so --door does not go with --alerts")
    check_output(Output(name, means, target, None, on=on, off=off, baud=baud))
    given = os.environ.get("KIOSK_OUTPUT_PASSWORD", "") if means is Means.WEBHOOK else ""
    if means is Means.MQTT and urlsplit(target).username:
        given = secret("KIOSK_OUTPUT_PASSWORD", "broker's password")
    with opened() as site:
        number = None if alerts else site.store.directory().door(door or str(site.store.door)).number
        output = add_output(site.store, ACTOR, Output(name, means, target, number, given, "", on, off, baud), ca)
    typer.echo(
        f"Added {output.name}."
        + (f" Its signatures use this secret: {output.secret}" if output.secret != given else "")
    )


@outputs.command()
def remove(name: str) -> None:
    """Remove an output."""
    from kiosk.admin.outputs import remove_output

    with opened() as site:
        remove_output(site.store, ACTOR, name)
    typer.echo("Removed.")


@outputs.command()
def test(name: str) -> None:
    """Pulse a relay for a second, or send a test message."""
    _order("test output", name)
    typer.echo("Sent.")


def _number_of(site: "Site", which: str | None) -> int | None:
    """The door that was named, if any. One whose record is damaged has no name left, and is known by its number."""
    from kiosk.store.transaction import DOOR

    if not which:
        return None
    known = site.store.rules()
    return int(which) if known.is_damaged(DOOR, which.strip()) else known.door(which).number


def _order(instruction: str, output: str = "") -> None:
    from kiosk.door.events import Instruction
    from kiosk.door.service import give_order
    from kiosk.store.door_lock import is_door_running

    with opened(synced=False) as site:
        if not is_door_running(site.store.home):  # a running door keeps its own copy fresh, and waits for no server
            site.store.sync()
        give_order(site.store, Instruction(instruction), ACTOR, output)
