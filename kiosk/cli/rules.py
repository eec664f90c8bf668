"""`kiosk groups`, `schedules` and `holidays`."""

from typing import Annotated

import typer

from kiosk.cli.common import ACTOR, Json, group, opened, show

groups = group("Groups: which doors their members may use, and when.")
schedules = group("Weekly hours, for groups and for doors that stand open.")
holidays = group("Days on which schedules have only their holiday hours.")


def add_list(app: typer.Typer, name: str) -> None:
    @app.command("list", help=f"List the {name}.")
    def list_(as_json: Json = False) -> None:
        from kiosk.admin import listings

        with opened() as site:
            show(getattr(listings, name)(site), as_json)


for _app, _name in ((groups, "groups"), (schedules, "schedules"), (holidays, "holidays")):
    add_list(_app, _name)


@groups.command("set")
def set_group(
    name: str,
    doors: Annotated[
        str | None, typer.Option(help="With commas between; all, with those that join later; or none.")
    ] = None,
    schedule: Annotated[str | None, typer.Option(help="Its name, or always.")] = None,
) -> None:
    """Add or change a group. A new one may use the doors that exist now, always, unless you say otherwise."""
    from kiosk.admin import rules
    from kiosk.text.changes import parse_group_changes

    with opened() as site:
        rules.set_group(site.store, ACTOR, name, **parse_group_changes(doors, schedule, site.store.rules().door))
    typer.echo("Saved.")


@groups.command("remove")
def remove_group(name: str) -> None:
    """Remove a group that has no members."""
    from kiosk.admin import rules

    with opened() as site:
        rules.remove_group(site.store, ACTOR, name)
    typer.echo("Removed.")


@schedules.command("set")
def set_schedule(
    name: str, hours: Annotated[str, typer.Argument(help="Like 'mon-fri 8:00-18:00; sat 22:00-6:00'.")]
) -> None:
    """Add or change a schedule."""
    from kiosk.admin import rules

    with opened() as site:
        rules.set_schedule(site.store, ACTOR, name, hours)
    typer.echo("Saved.")


@schedules.command("remove")
def remove_schedule(name: str) -> None:
    """Remove a schedule that nothing uses."""
    from kiosk.admin import rules

    with opened() as site:
        rules.remove_schedule(site.store, ACTOR, name)
    typer.echo("Removed.")


@holidays.command("add")
def add_holiday(day: str, name: Annotated[str, typer.Argument()] = "") -> None:
    """Add a holiday, like 2027-12-25, or up to 366 of them, like 2027-12-24..2027-12-31."""
    from kiosk.admin import rules
    from kiosk.text.dates import parse_days

    with opened() as site:
        rules.add_holiday(site.store, ACTOR, parse_days(day), name)
    typer.echo("Saved.")


@holidays.command("remove")
def remove_holiday(day: str) -> None:
    """Make a holiday an ordinary day again, or each one in a range like 2027-12-24..2027-12-31."""
    from kiosk.admin import rules
    from kiosk.text.dates import parse_days

    with opened() as site:
        rules.remove_holiday(site.store, ACTOR, parse_days(day))
    typer.echo("Removed.")
