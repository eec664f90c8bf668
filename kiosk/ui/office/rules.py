"""The page of groups, schedules and holidays."""

from kiosk.engine.office import listings, rules
from kiosk.store.transaction import SCHEDULE
from kiosk.ui.backend import Backend
from kiosk.ui.forms import Field, Values
from kiosk.ui.office.panel import Action, Panel

_HOURS = "Like: mon-fri 8:00-18:00; sat 22:00-6:00; holiday 10:00-12:00. A holiday has only the hours marked so."


def schedule_names(backend: Backend) -> list[str]:
    return [schedule.name for schedule in backend.site.store.directory().all(SCHEDULE)]


def rule_panels(backend: Backend) -> list[Panel]:
    store = backend.site.store

    def named(row: Values, *fields: Field) -> list[Field]:
        return [*([] if row else [Field("name", "Name")]), *fields]

    def group(row: Values) -> list[Field]:
        schedules = ["always", *schedule_names(backend)]
        doors = Field("doors", "Doors", row.get("doors", "all"), "With commas between; or all, or none")
        return named(row, doors, Field("schedule", "Schedule", row.get("schedule", "always"), choices=schedules))

    def schedule(row: Values) -> list[Field]:
        return named(row, Field("hours", "Hours", row.get("hours", "")))

    def set_group(row: Values, values: Values) -> None:
        rules.set_group(store, backend.actor, (row or values)["name"], values["doors"], values["schedule"])

    def set_schedule(row: Values, values: Values) -> None:
        rules.set_schedule(store, backend.actor, (row or values)["name"], values["hours"])

    groups = [
        Action("Add", set_group, group, on_row=False),
        Action("Edit", set_group, group, "The group {name}."),
        Action(
            "Remove", lambda row, _: rules.remove_group(store, backend.actor, row["name"]), about="The group {name}."
        ),
    ]
    schedules = [
        Action("Add", set_schedule, schedule, _HOURS, on_row=False),
        Action("Edit", set_schedule, schedule, _HOURS),
        Action(
            "Remove",
            lambda row, _: rules.remove_schedule(store, backend.actor, row["name"]),
            about="The schedule {name}.",
        ),
    ]
    holidays = [
        Action(
            "Add",
            lambda _, values: rules.add_holiday(store, backend.actor, values["day"], values["name"]),
            lambda _: [Field("day", "Day", hint="Like 2027-12-25"), Field("name", "Name")],
            on_row=False,
        ),
        Action(
            "Remove",
            lambda row, _: rules.remove_holiday(store, backend.actor, row["day"]),
            about="The holiday on {day}.",
        ),
    ]
    return [
        Panel(backend, "Groups", listings.groups, groups),
        Panel(backend, "Schedules", listings.schedules, schedules),
        Panel(backend, "Holidays", listings.holidays, holidays),
    ]
