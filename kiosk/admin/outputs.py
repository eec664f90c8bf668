"""Adding and removing outputs."""

import secrets
import ssl
from dataclasses import replace
from pathlib import Path

from kiosk.domain.access import Role
from kiosk.domain.errors import KioskError
from kiosk.domain.outputs import Means, Output
from kiosk.domain.person import clean_label
from kiosk.door.outputs.wiring import share_a_relay
from kiosk.store.store import Store
from kiosk.store.transaction import OUTPUT, PIN


def add_output(store: Store, actor: str, output: Output, ca_file: Path | None = None) -> Output:
    """A webhook that is given no secret gets one."""
    output = replace(output, name=clean_label(output.name), target=output.target.strip())
    if ca_file:
        try:
            output = replace(output, ca=ca_file.read_text("ascii"))
            ssl.create_default_context(cadata=output.ca)
        except (ssl.SSLError, ValueError) as error:
            raise KioskError(f"{ca_file}: not a certificate in PEM") from error
    if output.means is Means.WEBHOOK and not output.secret:
        output = replace(output, secret=secrets.token_urlsafe(24))
    output.check()
    with store.change(actor) as change:
        if change.site.is_damaged(OUTPUT) and not change.site.is_damaged(OUTPUT, output.name):
            raise KioskError("another output is damaged, and might share this one's relay; remove it first")
        if change.site.get(OUTPUT, output.name):
            raise KioskError(f"the site has an output called {output.name} already")
        if output.door and change.site.door(str(output.door)).role is Role.DESK:
            raise KioskError("a desk never unlocks, so it can have no output for that")
        for other in change.site.all(OUTPUT):
            if other.takes_alerts != output.takes_alerts and share_a_relay(output, other):
                raise KioskError(
                    f"{other.name} is on this port and channel, so an alert would open the door; "
                    "give another channel's bytes for on and off"
                )
        change.records.put(OUTPUT, output.name, output)
        purpose = "alerts" if output.takes_alerts else f"door {output.door}"
        change.log("add output", note=f"{output.name}: {output.means} for {purpose}")
    return output


def remove_output(store: Store, actor: str, name: str) -> None:
    with store.change(actor) as change:
        if change.site.is_damaged(OUTPUT, clean_label(name)):
            change.records.erase([OUTPUT.name], clean_label(name))
            change.log("remove output", note=f"{clean_label(name)}, which was damaged")
            return
        output = change.site.named(OUTPUT, name)
        if [other for other in change.site.all(OUTPUT) if other.takes_alerts] == [output]:
            pins = (change.records.get(PIN, person.number) for person in change.site.people)
            if count := sum(bool(pin and pin.duress) for pin in pins):
                raise KioskError(f"duress PINs ({count}) would then alert nobody; add another output for alerts first")
        change.records.erase([OUTPUT.name], output.name)
        change.log("remove output", note=output.name)
