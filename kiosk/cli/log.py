"""`kiosk log`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from kiosk.cli.common import ACTOR, Json, opened, show
from kiosk.cli.output import complain
from kiosk.domain.errors import KioskError

app = typer.Typer()

Person = Annotated[str, typer.Option(help="A member's number or name.")]
Door = Annotated[str, typer.Option(help="A door's number or name.")]
Kind = Annotated[str, typer.Option(help="attempt, trial, action, alert or system.")]
Outcome = Annotated[str, typer.Option(help="granted, denied or inconclusive.")]
Since = Annotated[str, typer.Option(help="The first day, like 2027-01-31, or a moment, like '2027-01-31 19:00'.")]
Until = Annotated[str, typer.Option(help="The last day, or moment.")]
_TAMPERED = 1


@app.callback(invoke_without_command=True)
def page(
    context: typer.Context,
    person: Person = "",
    door: Door = "",
    kind: Kind = "",
    outcome: Outcome = "",
    since: Since = "",
    until: Until = "",
    count: Annotated[int, typer.Option(min=1, max=100_000, help="How many to show.")] = 50,
    before: Annotated[int | None, typer.Option(min=1, max=2**62, help="Go on after the event with this id.")] = None,
    as_json: Json = False,
) -> None:
    """The audit log: attempts, operators' actions and alerts, the newest first."""
    if context.invoked_subcommand:
        if person or door or kind or outcome or since or until:
            raise KioskError(f"put the filters after the word {context.invoked_subcommand}")
        return
    from kiosk.admin.log_export import event_rows
    from kiosk.admin.log_search import Search

    with opened() as site:
        directory, last = site.store.directory(), site.log.event(before) if before else None
        if before and last is None:
            raise KioskError(f"the log has no event {before}")
        events = site.log.find(Search(person, door, kind, outcome, since, until).parsed(directory), count, last)
    show(list(event_rows(directory, events)), as_json, "No event matches.")


@app.command()
def verify() -> None:
    """Check that no event was changed, added or taken out. Exits with 1 if one was."""
    from kiosk.store.chain import TamperedError

    with opened() as site:
        try:
            typer.echo(site.log.verify())
        except TamperedError as error:
            complain(error)
            raise typer.Exit(_TAMPERED) from error


@app.command()
def export(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE.csv]", help="By default, standard output.")] = None,
    person: Person = "",
    door: Door = "",
    kind: Kind = "",
    outcome: Outcome = "",
    since: Since = "",
    until: Until = "",
) -> None:
    """Write events as CSV, in which no cell runs as a formula."""
    from kiosk.admin.log_export import export_log, export_log_to
    from kiosk.admin.log_search import Search

    search = Search(person, door, kind, outcome, since, until)
    with opened() as site:
        if file:
            export_log_to(site, ACTOR, search.parsed(site.store.directory()), file)
        else:
            export_log(site, ACTOR, search.parsed(site.store.directory()), sys.stdout)


@app.command("show")
def show_attempt(
    identity: Annotated[int, typer.Argument(metavar="ID", min=1, max=2**62)], as_json: Json = False
) -> None:
    """Say why an attempt went as it did."""
    from kiosk.admin import explanation

    with opened() as site:
        attempt, names = site.log.attempt(identity), site.roster.names()
    if attempt is None:
        raise KioskError(f"the log has no attempt {identity}")
    made = [
        f"{'passed' if c.passed else 'FAILED'}  {c.name}  {c.measure}".strip()
        for c in explanation.checks(attempt.decision)
    ]
    typer.echo(
        explanation.as_json(attempt, names) if as_json else "\n".join([explanation.sentence(attempt, names), *made])
    )


@app.command()
def advice(
    door: Door = "",
    since: Annotated[str, typer.Option(help="The first day, like 2027-01-31.")] = "",
    until: Annotated[str, typer.Option(help="The last day.")] = "",
) -> None:
    """Say what the attempts' traces call for."""
    from kiosk.admin.log_search import Search
    from kiosk.admin.trends import trends

    with opened() as site:
        found = trends(site, Search(door=door, since=since, until=until).scope(site.store.directory()))
    typer.echo("\n".join(found.advice) or "The traces call for no change.")


@app.command("what-if")
def what_if(
    level: Annotated[str | None, typer.Option(help="False accepts for each attempt, like 1/100000.")] = None,
    rule: Annotated[str | None, typer.Option(help="A fusion rule.")] = None,
    person: Person = "",
    door: Door = "",
    since: Since = "",
    until: Until = "",
    as_json: Json = False,
) -> None:
    """List the past decisions that another security level or rule would change. Nothing is applied."""
    from kiosk.admin.log_search import Search
    from kiosk.admin.settings import with_changes
    from kiosk.admin.what_if import replay

    proposal = {name: value for name, value in (("false_accept_rate", level), ("rule", rule)) if value is not None}
    if not proposal:
        raise KioskError("give --level, --rule or both")
    with opened() as site:
        wanted = Search(person, door, since=since, until=until).of_attempts(site.store.directory())
        found = replay(site, wanted, with_changes(site.settings, proposal))
    rows = [
        {
            "id": c.event.id,
            "candidate": c.then.candidate,
            "as_it_is": c.now.reason.value,
            "as_it_would_be": c.then.reason.value,
        }
        for c in found.changed
    ]
    if rows or as_json:
        show(rows, as_json)
    typer.echo(found.summary, err=True)
