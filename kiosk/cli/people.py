"""`kiosk people` and `kiosk operators`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from kiosk.cli.common import ACTOR, Json, Yes, confirm, group, opened, secret, show
from kiosk.cli.output import complain
from kiosk.domain.errors import KioskError
from kiosk.text.consent import LEARNING_CONSENT_TEXT

app = group("Members: who they are, and when they may come.")
operators = group("Operators: who may enrol people and change the site from the window.")

Who = Annotated[str, typer.Argument(metavar="NAME", help="A member number, or a name that only one person has.")]
Groups = Annotated[str | None, typer.Option(help="Their groups, with commas between.")]
Starts = Annotated[str | None, typer.Option(help="Their first day, like 2027-01-31 or '2027-01-31 9:00', or none.")]
Expires = Annotated[str | None, typer.Option(help="Their last day, or a moment like '2027-01-31 19:00', or none.")]
Visitor = Annotated[
    bool | None,
    typer.Option("--visitor/--member", help="A visitor needs --groups, and expires, by default after a day."),
]


@app.command("list")
def list_people(as_json: Json = False) -> None:
    """List everyone, by member number."""
    from kiosk.admin import listings
    from kiosk.models.network_files import installed_names

    with opened() as site:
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
            typer.echo(json.dumps(rows, default=str))
            return
        show(listings.people(site), False, "Nobody is enrolled.")
        if again := [str(person.number) for person in people if person.lacks(*has)]:
            typer.echo(f"To enrol again, for the networks or the digits: {', '.join(again)}.", err=True)


@app.command()
def add(
    name: str, groups: Groups = None, starts: Starts = None, expires: Expires = None, visitor: Visitor = None
) -> None:
    """Add someone who uses a PIN, with no biometrics."""
    from kiosk.admin import people
    from kiosk.text.changes import parse_details

    with opened() as site:
        person, pin = people.add(
            site.store, ACTOR, parse_details(name, groups, starts, expires, visitor=switch(visitor))
        )
    typer.echo(f"Added {person.name} as member {person.number}, with PIN {pin}.")


@app.command()
def edit(
    who: Who,
    name: Annotated[str | None, typer.Option(help="Their new name.")] = None,
    groups: Groups = None,
    starts: Starts = None,
    expires: Expires = None,
    visitor: Visitor = None,
    more_time: Annotated[bool | None, typer.Option("--more-time/--usual-time", help="To answer at the door.")] = None,
    unlock_seconds: Annotated[str | None, typer.Option(help="A longer unlock than the door's, or none.")] = None,
) -> None:
    """Change a person's name, groups, dates or needs."""
    for option, value in (("--starts", starts), ("--expires", expires)):
        if value is not None and not value.strip():
            raise KioskError(f"{option} is empty; to take the date away, give none")
    needs = {"more_time": switch(more_time), "unlock_s": unlock_seconds}
    _edit(who, "Saved", name=name, groups=groups, starts=starts, expires=expires, visitor=switch(visitor), **needs)


@app.command()
def suspend(who: Who) -> None:
    """Keep a person out, and keep their enrolment."""
    _edit(who, "Suspended", suspended="yes")


@app.command()
def resume(who: Who) -> None:
    """End a suspension."""
    _edit(who, "Resumed", suspended="no")


@app.command()
def remove(who: Who, yes: Yes = False) -> None:
    """Erase a person's name, biometrics and PIN."""
    from kiosk.admin import people
    from kiosk.store.transaction import PERSON
    from kiosk.text.numbers import parse_number

    with opened() as site:
        if who.strip().isdecimal() and site.store.directory().is_damaged(PERSON, parse_number(who)):
            whom = f"member {int(who)}, whose record is damaged"
            confirm(yes, f"removing {whom},")
            people.remove_damaged(site.store, ACTOR, int(who))
        else:
            person = site.roster.find(who)
            whom = f"{person.name} (member {person.number})"
            confirm(yes, f"removing {whom}")
            people.remove(site.store, ACTOR, person.number)
    typer.echo(f"Removed {whom}.")
    if site.store.is_shared:
        typer.echo("PostgreSQL keeps old rows for a time; kiosk key rotate makes them unreadable.", err=True)


@app.command()
def withdraw(who: Who, yes: Yes = False) -> None:
    """Erase a person's biometrics, and let them go on with their PIN."""
    from kiosk.admin import people

    with opened() as site:
        person = site.roster.find(who)
        confirm(yes, f"erasing the biometrics of {person.name} (member {person.number})")
        people.withdraw_consent(site.store, ACTOR, person.number)
    typer.echo(f"Erased the biometrics of {person.name} (member {person.number}).")


@app.command("learning")
def learning_(
    who: Who,
    consent: Annotated[bool, typer.Option("--consent", help=f"They have agreed to: {LEARNING_CONSENT_TEXT}")] = False,
    stop: Annotated[bool, typer.Option("--stop", help="They no longer agree; erase what was learnt.")] = False,
) -> None:
    """Show whether the door learns from a person on later days, or record that they agree to it or no longer do."""
    from kiosk.admin import learning

    if consent and stop:
        raise KioskError("give --consent or --stop, not both")
    with opened() as site:
        number = site.roster.find(who).number
        if consent:
            learning.record_consent(site.store, ACTOR, number)
        elif stop:
            learning.stop(site.store, ACTOR, number)
        typer.echo(learning.state(site.store, number))


@app.command()
def unlearn(who: Who) -> None:
    """Erase what the door has learnt of a person since their enrolment."""
    from kiosk.admin import learning

    with opened() as site:
        person = learning.unlearn(site.store, ACTOR, site.roster.find(who).number)
    typer.echo(f"Erased what was learnt of {person.name} (member {person.number}). Their enrolment stays.")


@app.command("new-pin")
def new_pin(who: Who) -> None:
    """Give a person a new PIN, and end any pause on it."""
    from kiosk.admin import people

    with opened() as site:
        person = site.roster.find(who)
        pin = people.renew_pin(site.store, ACTOR, person.number)
    typer.echo(f"The PIN of {person.name} (member {person.number}) is now {pin}.")


@app.command("duress-pin")
def duress_pin(who: Who, clear: Annotated[bool, typer.Option("--clear", help="Take it away.")] = False) -> None:
    """Give a person a second PIN, which opens the door and raises a silent alert."""
    from kiosk.admin import people

    with opened() as site:
        pin = people.set_duress_pin(site.store, ACTOR, site.roster.find(who).number, not clear)
    typer.echo(f"The duress PIN is {pin}." if pin else "There is no duress PIN now.")


@app.command()
def export(who: Who, file: Annotated[Path, typer.Argument(metavar="FILE.zip")]) -> None:
    """Write all that is held on a person to a ZIP file."""
    from kiosk.admin.export import export_person

    with opened() as site:
        person = export_person(site.store, ACTOR, site.roster.find(who).number, file)
    typer.echo(f"Wrote what is held on {person.name} (member {person.number}) to {file}. It is not encrypted.")


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(metavar="CSV", help="With the columns number and name, and any others.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show each change, and make none.")] = False,
    suspend_missing: Annotated[
        bool, typer.Option("--suspend-missing", help="Suspend members who are not in the file, but not visitors.")
    ] = False,
    dates: Annotated[str | None, typer.Option(metavar="dmy|mdy", help="How to read dates like 01/02/2027.")] = None,
) -> None:
    """Add and update people by member number: all of them, or none."""
    from kiosk.admin.importing import import_people
    from kiosk.text.dates import DateOrder

    if dates and dates.lower() not in list(DateOrder):
        raise KioskError(f"--dates: {dates!r} is neither dmy nor mdy")
    with opened() as site:
        plan = import_people(
            site.store, ACTOR, file, dry_run, suspend_missing, DateOrder(dates.lower()) if dates else None
        )
    for notice in plan.notices:
        complain(f"{file}: {notice}")
    typer.echo("\n".join([*(plan.lines() if dry_run else ()), f"{'Would be: ' if dry_run else ''}{plan.summary()}."]))


@operators.command("list")
def list_operators(as_json: Json = False) -> None:
    """List the operators."""
    from kiosk.admin import listings

    with opened() as site:
        show(listings.operators(site), as_json)


@operators.command("add")
def add_operator(name: str) -> None:
    """Add an operator. The password comes from a prompt, or from KIOSK_OPERATOR_PASSWORD."""
    from kiosk.admin import operators

    with opened() as site:
        operator, code = operators.add_operator(site.store, ACTOR, name, _password())
    typer.echo(f"Added {operator.name}. Keep this recovery code somewhere safe: {code}")


@operators.command()
def password(name: str) -> None:
    """Set an operator's password, and replace their recovery code."""
    from kiosk.admin import operators

    with opened() as site:
        code = operators.set_password(site.store, ACTOR, name, _password())
    typer.echo(f"Saved. The recovery code is now {code}")


@operators.command("remove")
def remove_operator(name: str) -> None:
    """Remove an operator."""
    from kiosk.admin import operators

    with opened() as site:
        operators.remove_operator(site.store, ACTOR, name)
    typer.echo("Removed.")


def switch(value: bool | None) -> str | None:
    return None if value is None else str(value)


def _password() -> str:
    return secret("KIOSK_OPERATOR_PASSWORD", "password", new=True)


def _edit(who: str, done: str, **details: str | None) -> None:
    from kiosk.admin import people
    from kiosk.text.changes import parse_details
    from kiosk.text.values import TYPED

    with opened() as site:
        person = people.edit(site.store, ACTOR, site.roster.find(who).number, parse_details(**details, style=TYPED))
    typer.echo(f"{done}: {person.name} (member {person.number}).")
