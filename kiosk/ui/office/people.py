"""The page of members."""

from datetime import UTC, datetime
from pathlib import Path

from kiosk.admin import learning, listings, people
from kiosk.admin.export import export_person
from kiosk.admin.importing import import_people
from kiosk.domain.errors import KioskError
from kiosk.domain.person import EVERYONE, Person
from kiosk.text.changes import parse_details
from kiosk.text.consent import LEARNING_CONSENT_TEXT
from kiosk.text.dates import DateOrder, moment_text
from kiosk.text.values import TYPED
from kiosk.ui.backend import Backend
from kiosk.ui.forms import Field, Input, Values
from kiosk.ui.office.panel import Action, Edit, Panel

_ORDERS = {"as the file shows": None, "day first": DateOrder.DMY, "month first": DateOrder.MDY}
_LEARNING = {
    "only show what is held": None,
    "record that they agree": learning.record_consent,
    "erase what was learnt": learning.unlearn,
    "erase it, and stop learning": learning.stop,
}
_MOST_LINES = 500


def path_of(values: Values, name: str = "file") -> Path:
    if not values[name].strip():
        raise KioskError("choose a file")
    return Path(values[name].strip()).expanduser()


def _number(row: Values) -> int:
    return int(row["number"])


def _details(person: Person) -> list[Field]:
    def switch(name: str, label: str, on: bool) -> Field:
        return Field(name, label, "yes" if on else "no", input=Input.SWITCH)

    # A member who was given no group shows none, so that typing `everyone` is a choice.
    groups = "" if person.groups == (EVERYONE,) and not person.visitor else ", ".join(person.groups)
    starts, expires = moment_text(person.starts, person.start_time), moment_text(person.expires, person.expiry_time)
    return [
        Field("name", "Name", person.name),
        Field("groups", "Groups", groups, f"With commas between; a member with none is in {EVERYONE}"),
        Field("starts", "First day", starts, "Like 2027-01-31 or 2027-01-31 9:00; empty for now"),
        Field("expires", "Last day", expires, "Like 2027-01-31 or 2027-01-31 19:00; empty for none"),
        switch("visitor", "A visitor, who expires after a day unless you give a last one", person.visitor),
        switch("suspended", "Suspended", person.suspended),
        switch("more_time", "Needs more time to answer at the door", person.more_time),
        Field(
            "unlock_s",
            "Seconds to unlock",
            f"{person.unlock_s:g}" if person.unlock_s else "",
            "Empty for the door's own",
        ),
    ]


def people_page(backend: Backend) -> Panel:
    store = backend.site.store

    def add(_: Values, values: Values) -> str:
        person, pin = people.add(store, backend.actor, parse_details(**values, style=TYPED))
        return f"{person.name} is member {person.number}, with PIN {pin}. Note it now: it is not shown again."

    def duress(row: Values, values: Values) -> str | None:
        pin = people.set_duress_pin(store, backend.actor, _number(row), values["clear"] == "no")
        return pin and f"The duress PIN of {row['name']} is {pin}."

    def change_learning(row: Values, values: Values) -> str:
        if change := _LEARNING[values["change"]]:
            change(store, backend.actor, _number(row))
        return learning.state(store, _number(row))

    def import_file(_: Values, values: Values) -> str:
        dry_run = values["dry_run"] == "yes"
        plan = import_people(
            store, backend.actor, path_of(values), dry_run, values["leavers"] == "yes", _ORDERS[values["dates"]]
        )
        summary = f"Would be: {plan.summary()}." if dry_run else f"{plan.summary()}."
        return "\n".join([summary, *plan.notices, *plan.lines()[:_MOST_LINES]])

    importing = [
        Field("file", "CSV file", input=Input.FILE_TO_READ),
        Field("dates", "Dates like 01/02/2027", choices=list(_ORDERS)),
        Field("leavers", "Suspend members who are not in the file", input=Input.SWITCH),
        Field("dry_run", "Only show what would change", "yes", input=Input.SWITCH),
    ]
    actions: list[Action | Edit] = [
        Action(
            "Add",
            add,
            lambda _: _details(Person(0, "", datetime.now(UTC))),
            "They get a PIN. Biometrics can be added on the Enrol page.",
            on_row=False,
        ),
        Action("Import", import_file, lambda _: importing, "By member number: all of the rows, or none.", on_row=False),
        Edit(
            "Edit",
            lambda row, changes, precondition: people.edit(
                store, backend.actor, _number(row), parse_details(**changes, style=TYPED), precondition
            ),
            lambda site, row: _details(site.member(_number(row))),
        ),
        Action(
            "New PIN",
            lambda row, _: f"The PIN of {row['name']} is now {people.renew_pin(store, backend.actor, _number(row))}.",
            about="The present PIN of {name} stops working.",
        ),
        Action(
            "Duress PIN",
            duress,
            lambda _: [Field("clear", "Take it away instead", input=Input.SWITCH)],
            "A second PIN for {name}, which opens the door and raises a silent alert.",
        ),
        Action(
            "Learning",
            change_learning,
            lambda _: [Field("change", "What to do", choices=list(_LEARNING))],
            f"The door learns from {{name}} on later days only if they agree to this: “{LEARNING_CONSENT_TEXT}”",
        ),
        Action(
            "Export",
            lambda row, values: export_person(store, backend.actor, _number(row), path_of(values)),
            lambda row: [Field("file", "ZIP file", f"~/member-{row['number']}.zip", input=Input.FILE_TO_WRITE)],
            "All that is held on {name}. The file is not encrypted.",
        ),
        Action(
            "Erase biometrics",
            lambda row, _: people.withdraw_consent(store, backend.actor, _number(row)),
            about="{name} goes on with their PIN. This cannot be undone.",
        ),
        Action(
            "Remove",
            lambda row, _: people.remove(store, backend.actor, _number(row)),
            about="The name, biometrics and PIN of {name} are erased at every door. This cannot be undone.",
        ),
    ]
    return Panel(backend, "People", listings.people, actions, searchable=True)
