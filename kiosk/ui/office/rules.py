"""The page of groups, schedules and holidays."""

from collections.abc import Iterable
from typing import Any

from kiosk.admin import listings, rules
from kiosk.admin.records import Precondition
from kiosk.domain.errors import (
    AlreadyExistsError,
    KioskError,
)
from kiosk.store.directory import Directory
from kiosk.store.transaction import GROUP, HOLIDAY, SCHEDULE, RecordKind
from kiosk.text.changes import parse_group_changes
from kiosk.text.dates import parse_days
from kiosk.text.names import clean_label
from kiosk.ui.backend import Backend
from kiosk.ui.forms import Field, Values
from kiosk.ui.office.panel import Action, Edit, Panel

_NAME = Field("name", "Name")
_HOURS = "Like: mon-fri 8:00-18:00; sat 22:00-6:00; holiday 10:00-12:00. A holiday has only the hours marked so."


def schedule_names(site: Directory) -> list[str]:
    return [schedule.name for schedule in site.all(SCHEDULE)]


def rule_panels(backend: Backend) -> list[Panel]:
    store = backend.site.store

    def add_group(_: Values, values: Values) -> None:
        if not (values["doors"].strip() and values["schedule"]):
            raise KioskError("choose the group's doors and its schedule")
        is_new = _absent(GROUP, [clean_label(values["name"])])
        save_group(values, values, is_new)

    def save_group(row: Values, changes: Values, precondition: Precondition) -> None:
        parsed = parse_group_changes(changes.get("doors"), changes.get("schedule"), store.rules().door)
        rules.set_group(store, backend.actor, row["name"], precondition=precondition, **parsed)

    def add_schedule(_: Values, values: Values) -> None:
        is_new = _absent(SCHEDULE, [clean_label(values["name"])])
        rules.set_schedule(store, backend.actor, values["name"], values["hours"], is_new)

    def edit_schedule(row: Values, changes: Values, precondition: Precondition) -> None:
        rules.set_schedule(store, backend.actor, row["name"], changes["hours"], precondition)

    def add_holiday(_: Values, values: Values) -> None:
        days = parse_days(values["day"])
        rules.add_holiday(store, backend.actor, days, values["name"], _absent(HOLIDAY, days))

    groups: list[Action | Edit] = [
        Action("Add", add_group, lambda _: [_NAME, *_group_fields(store.directory(), "", "")], on_row=False),
        Edit("Edit", save_group, _stored_group_fields, "The group {name}."),
        Action(
            "Remove", lambda row, _: rules.remove_group(store, backend.actor, row["name"]), about="The group {name}."
        ),
    ]
    schedules: list[Action | Edit] = [
        Action("Add", add_schedule, lambda _: [_NAME, Field("hours", "Hours")], _HOURS, on_row=False),
        Edit(
            "Edit",
            edit_schedule,
            lambda site, row: [Field("hours", "Hours", site.named(SCHEDULE, row["name"]).hours)],
            _HOURS,
        ),
        Action(
            "Remove",
            lambda row, _: rules.remove_schedule(store, backend.actor, row["name"]),
            about="The schedule {name}.",
        ),
    ]
    holidays = [
        Action(
            "Add",
            add_holiday,
            lambda _: [Field("day", "Day", hint="Like 2027-12-25, or 2027-12-24..2027-12-31"), _NAME],
            on_row=False,
        ),
        Action(
            "Remove",
            lambda row, _: rules.remove_holiday(store, backend.actor, parse_days(row["day"])),
            about="The holiday on {day}.",
        ),
    ]
    return [
        Panel(backend, "Groups", listings.groups, groups),
        Panel(backend, "Schedules", listings.schedules, schedules),
        Panel(backend, "Holidays", listings.holidays, holidays),
    ]


def _group_fields(site: Directory, doors: str, schedule: str) -> list[Field]:
    """For a new group both are empty, so that the operator has to choose."""
    unchosen = [] if schedule else [""]
    return [
        Field("doors", "Doors", doors, "With commas between; all, with later ones; or none"),
        Field("schedule", "Schedule", schedule, choices=[*unchosen, "always", *schedule_names(site)]),
    ]


def _stored_group_fields(site: Directory, row: Values) -> list[Field]:
    group = site.named(GROUP, row["name"])
    return _group_fields(site, rules.describe_doors(group, site), group.schedule or "always")


def _absent(kind: RecordKind[Any], keys: Iterable[object]) -> Precondition:
    """A precondition that none of these records exists, so that adding never replaces one."""

    def precondition(site: Directory) -> None:
        for key in keys:
            if rules.is_stored(site, kind, key):
                damaged = ", though its record is damaged" if site.is_damaged(kind, key) else ""
                raise AlreadyExistsError(f"the site has the {kind.name} {key} already{damaged}")

    return precondition
