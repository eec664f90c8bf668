"""`kiosk site`, `key`, `backup` and `restore`."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kiosk.cli.common import ACTOR, Json, group, opened, secret, show
from kiosk.cli.output import printable
from kiosk.domain.errors import KioskError
from kiosk.text.messages import with_full_stop

if TYPE_CHECKING:
    from kiosk.store.store import Store

app = group("The site as a whole: its health, its policy, and sharing it between doors.")
key = group("The key under which everything is encrypted.")

Address = Annotated[
    str, typer.Argument(help="Like postgresql://user@host/database; the password may be in PGPASSWORD.")
]
_BACKUP, _SITE = "KIOSK_BACKUP_PASSPHRASE", "KIOSK_SITE_PASSPHRASE"
_IN_TROUBLE = 1
_NAMED_PEOPLE = 20


@app.command()
def status() -> None:
    """Say what needs attention. Exits with 1 if anything does."""
    from kiosk.door.health import troubles
    from kiosk.store.integrity import damage

    with opened() as site:
        found = [*damage(site.store), *(trouble.words for trouble in troubles(site.store, datetime.now(UTC)))]
        typer.echo("\n".join(with_full_stop(printable(words)) for words in found) or "All is well.")
        with suppress(KioskError):  # what cannot be read has just been named
            _show_who_goes(site.store)
    raise typer.Exit(_IN_TROUBLE if found else 0)


@app.command()
def policy(
    changes: Annotated[list[str] | None, typer.Argument(metavar="[NAME=VALUE]...")] = None, as_json: Json = False
) -> None:
    """Show or change the retention limits and the other policy that all doors share."""
    from kiosk.admin import listings, rules
    from kiosk.text.changes import parse_policy_changes

    if malformed := [change for change in changes or () if "=" not in change]:
        raise KioskError(f"{malformed[0]!r} is not like log_days=365")
    with opened() as site:
        if changes:
            pairs = (change.partition("=") for change in changes)
            texts = {name.strip().lower().replace("-", "_"): value for name, _, value in pairs}
            rules.set_policy(site.store, ACTOR, parse_policy_changes(texts))
        show(listings.policy(site), as_json)


@app.command()
def tidy() -> None:
    """Enforce the retention limits now. The running app does so every hour."""
    from kiosk.store.retention import enforce_retention

    with opened() as site:
        people, events = enforce_retention(site.store, datetime.now(UTC), trust_clock=True)
        typer.echo(f"Erased {people} people and {events} events.")
        _show_who_goes(site.store)


def _show_who_goes(store: "Store") -> None:
    from kiosk.store.retention import about_to_go

    going = about_to_go(store, datetime.now(UTC))
    for person, day in going[:_NAMED_PEOPLE]:
        typer.echo(
            f"{printable(person.name)} (member {person.number}), expiry {person.expires}, will be erased on {day}."
        )
    if len(going) > _NAMED_PEOPLE:
        typer.echo(f"{len(going) - _NAMED_PEOPLE:,} more will be erased by {going[-1][1]}.")


@app.command()
def move(address: Address) -> None:
    """Move the site to an empty PostgreSQL database, and choose the passphrase with which other doors join."""
    from kiosk.store.sharing import move_site, parse_url

    url = parse_url(address)
    with opened() as site:
        move_site(site.store, url, secret(_SITE, "passphrase for joining", new=True), ACTOR)
        typer.echo(f"The site is now in {site.store.database_name}.")


@app.command()
def join(
    address: Address,
    name: Annotated[str, typer.Option(help="This machine's name in the site.")],
    desk: Annotated[bool, typer.Option("--desk", help="It enrols, and never unlocks.")] = False,
    for_everyone: Annotated[bool, typer.Option("--for-everyone", help="The group everyone gains this door.")] = False,
) -> None:
    """Make this machine a door of a shared site. The key comes with it. One that is cut off gets its place back."""
    from kiosk.domain.access import Role
    from kiosk.store.sharing import describe_joining, join_site, parse_url

    url = parse_url(address)
    with opened() as site:
        role = Role.DESK if desk else Role.DOOR
        door = join_site(site.store, url, secret(_SITE, "passphrase for joining"), name, role, ACTOR, for_everyone)
        typer.echo("\n".join(map(printable, describe_joining(site.store, door))))


@key.command()
def rotate() -> None:
    """Encrypt everything under a new key. Other doors take it up by themselves."""
    from kiosk.store.custody import rotate_key

    with opened() as site:
        rotate_key(site.store, ACTOR)
    typer.echo("The key has been changed.")


@key.command("move")
def move_key(place: Annotated[str, typer.Argument(metavar="keyring|FILE")]) -> None:
    """Keep this machine's copy of the key in the system keyring, or in another file."""
    from kiosk.store import custody

    with opened() as site:
        typer.echo(
            f"The key is now in {custody.move_key(site.store, place, ACTOR)}. If the app is running, restart it."
        )


def backup(file: Path) -> None:
    """Write the whole site, key and networks included, to one encrypted file. The app may be running."""
    from kiosk.store.backup import back_up

    with opened() as site:
        warning = back_up(site.store, site.settings, file, secret(_BACKUP, "passphrase", new=True), ACTOR)
    typer.echo(f"Wrote {file}. Nothing opens it without the passphrase. {warning}".rstrip())


def restore(
    file: Path,
    replace: Annotated[
        bool, typer.Option("--replace", help="Set aside the site that is here. Close the app first.")
    ] = False,
) -> None:
    """Bring a site back from a backup."""
    from kiosk.admin.settings import settings_without_file
    from kiosk.store import backup

    home = settings_without_file().home  # the file of settings may be one of the things that are broken
    aside = backup.restore(file, home, secret(_BACKUP, "passphrase"), replace, ACTOR)
    typer.echo(
        f"Restored the site into {home}." + (f" What was there, for you to delete, is in {aside}." if aside else "")
    )
