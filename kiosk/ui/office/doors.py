"""The page of doors and their outputs."""

from collections.abc import Callable

from kiosk.admin import listings, rules
from kiosk.admin.lockdown import Reach, begin_lockdown, end_lockdown
from kiosk.admin.outputs import add_output, remove_output
from kiosk.admin.records import Precondition
from kiosk.domain.access import Role
from kiosk.domain.errors import KioskError
from kiosk.domain.outputs import Means, Output
from kiosk.door.events import Instruction
from kiosk.store.directory import Directory
from kiosk.store.sharing import revoke_door
from kiosk.store.store import Store
from kiosk.store.transaction import DOOR
from kiosk.text.changes import parse_door_changes
from kiosk.ui.backend import Backend
from kiosk.ui.forms import Field, Input, Values
from kiosk.ui.office.panel import Action, Edit, Panel
from kiosk.ui.office.people import path_of
from kiosk.ui.office.rules import schedule_names

_ALERTS, _ALL, _CHOOSE = "Alerts, from every door", "All doors", "Choose…"


def door_panels(backend: Backend) -> list[Panel]:
    store = backend.site.store

    def door_names() -> list[str]:
        return [door.name for door in store.directory().all(DOOR) if not door.revoked]

    def door(directory: Directory, row: Values) -> list[Field]:
        stored = directory.door(row["number"])
        return [
            Field("name", "Name", stored.name),
            Field("role", "Role", stored.role.value, choices=list(Role)),
            Field(
                "open_hours", "Stands open", stored.open_hours or "none", choices=["none", *schedule_names(directory)]
            ),
            Field("unlock_s", "Seconds to unlock", f"{stored.unlock_s:g}"),
            Field("time_zone", "Time zone", stored.time_zone or "", "Like Europe/Berlin; empty for the machine's"),
            Field(
                "with_pin", "Demand biometrics and PIN together", "yes" if stored.with_pin else "no", input=Input.SWITCH
            ),
        ]

    def edit_door(row: Values, changes: Values, precondition: Precondition) -> None:
        rules.set_door(
            store, backend.actor, int(row["number"]), precondition=precondition, **parse_door_changes(**changes)
        )

    def order(instruction: Instruction, output: str = "") -> str:
        backend.door.order(instruction, backend.actor, output)
        return "Done." if instruction is Instruction.TRUST_CLOCK else "Sent."

    def lock_down(title: str, change: Callable[[Store, str, int | None], Reach], about: str) -> Action:
        def job(_: Values, values: Values) -> str | None:
            if values["door"] == _CHOOSE:
                raise KioskError("choose where")
            number = None if values["door"] == _ALL else store.rules().door(values["door"]).number
            reach = change(store, backend.actor, number)
            return reach.warning if reach.unheard else None

        def places() -> list[str]:
            """The first is the default, which must never free more than the operator meant to."""
            return [_ALL, *door_names()] if change is begin_lockdown else [_CHOOSE, *door_names(), _ALL]

        return Action(
            title,
            job,
            lambda _: [Field("door", "Where", choices=places())],
            about,
            on_row=False,
            urgent=True,
        )

    def output(_: Values) -> list[Field]:
        return [
            Field("name", "Name"),
            Field("for", "For", store.directory().door(str(store.door)).name, choices=[*door_names(), _ALERTS]),
            Field("means", "Means", choices=list(Means)),
            Field("target", "Target", hint="/dev/ttyUSB0, mqtts://user@host/topic, https://…, or a command"),
            Field("secret", "Secret", hint="A broker's password, or a webhook's key", input=Input.SECRET),
            Field("ca", "Certificate", hint="Only for an authority of your own", input=Input.FILE_TO_READ),
            Field("on", "Relay on", Output.on, "Bytes in hexadecimal"),
            Field("off", "Relay off", Output.off),
            Field(
                "baud", "Baud", str(Output.baud), choices=["2400", "4800", "9600", "19200", "38400", "57600", "115200"]
            ),
        ]

    def add(_: Values, values: Values) -> str | None:
        number = None if values["for"] == _ALERTS else store.directory().door(values["for"]).number
        relay = values["on"], values["off"], int(values["baud"])
        new = Output(values["name"], Means(values["means"]), values["target"], number, values["secret"], "", *relay)
        added = add_output(store, backend.actor, new, path_of(values, "ca") if values["ca"].strip() else None)
        return None if added.secret == new.secret else f"Its signatures use this secret: {added.secret}"

    doors: list[Action | Edit] = [
        Action(
            "Unlock",
            lambda *_: order(Instruction.UNLOCK),
            about="This machine's door, once.",
            on_row=False,
            urgent=True,
        ),
        lock_down("Lock down", begin_lockdown, "Nobody is let in, and open hours end."),
        lock_down("End lockdown", end_lockdown, ""),
        Action(
            "Trust clock",
            lambda *_: order(Instruction.TRUST_CLOCK),
            about="This machine's clock is right, though it has been set back.",
            on_row=False,
            urgent=True,
        ),
        Edit("Edit", edit_door, door),
        Action(
            "Revoke",
            lambda row, _: revoke_door(store, row["number"], backend.actor),
            about="{name} is cut off for good, and the site's key is changed.",
        ),
    ]
    outputs = [
        Action("Add", add, output, on_row=False),
        Action(
            "Test",
            lambda row, _: order(Instruction.TEST_OUTPUT, row["name"]),
            about="A relay is pulsed for a second, which unlocks its door. Other means get a test message.",
            urgent=True,
        ),
        Action("Remove", lambda row, _: remove_output(store, backend.actor, row["name"]), about="The output {name}."),
    ]
    return [Panel(backend, "Doors", listings.doors, doors), Panel(backend, "Outputs", listings.outputs, outputs)]
