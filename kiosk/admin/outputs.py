"""Adding and removing outputs."""

import secrets
import shlex
import ssl
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from kiosk.domain.access import Role
from kiosk.domain.errors import (
    AlreadyExistsError,
    ConflictError,
    InvalidValueError,
)
from kiosk.domain.outputs import Means, Output
from kiosk.door.outputs.wiring import share_a_relay
from kiosk.store.store import Store
from kiosk.store.transaction import OUTPUT, PIN
from kiosk.text.names import clean_label

_LONGEST_TARGET = 4000


def add_output(store: Store, actor: str, output: Output, ca_file: Path | None = None) -> Output:
    """Add an output, and return it as stored: a webhook that is given no secret gets one."""
    output = replace(output, name=clean_label(output.name), target=output.target.strip())
    if ca_file:
        try:
            output = replace(output, ca=ca_file.read_text("ascii"))
            ssl.create_default_context(cadata=output.ca)
        except (ssl.SSLError, ValueError) as error:
            raise InvalidValueError(f"{ca_file}: not a certificate in PEM") from error
    if output.means is Means.WEBHOOK and not output.secret:
        output = replace(output, secret=secrets.token_urlsafe(24))
    check_output(output)
    with store.change(actor) as change:
        if change.site.is_damaged(OUTPUT) and not change.site.is_damaged(OUTPUT, output.name):
            raise ConflictError("another output is damaged, and might share this one's relay; remove it first")
        if change.site.get(OUTPUT, output.name):
            raise AlreadyExistsError(f"the site has an output called {output.name} already")
        if output.door and change.site.numbered_door(output.door).role is Role.DESK:
            raise ConflictError("a desk never unlocks, so it can have no output for that")
        for other in change.site.all(OUTPUT):
            if other.takes_alerts != output.takes_alerts and share_a_relay(output, other):
                raise ConflictError(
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
                raise ConflictError(
                    f"duress PINs ({count}) would then alert nobody; add another output for alerts first"
                )
        change.records.erase([OUTPUT.name], output.name)
        change.log("remove output", note=output.name)


def check_output(output: Output) -> None:
    """Raise if the output could not work at any site."""
    clean_label(output.name)
    if not output.target.strip() or len(output.target) > _LONGEST_TARGET or not output.target.isprintable():
        raise InvalidValueError(f"the target must be one line, of up to {_LONGEST_TARGET} characters")
    try:
        if output.means is Means.RELAY:
            _check_relay(output)
        elif output.means is Means.COMMAND:
            shlex.split(output.target)
        else:
            _check_url(output)
    except ValueError as error:
        raise InvalidValueError(f"{output.means}: {str(error).lower()}") from error


def _check_relay(output: Output) -> None:
    on, off = bytes.fromhex(output.on), bytes.fromhex(output.off)
    if not on or not off or on == off:
        raise ValueError("the bytes for on and for off must be given, and differ")
    if not 50 <= output.baud <= 4_000_000:
        raise ValueError("the baud rate is out of range")


def _check_url(output: Output) -> None:
    url = urlsplit(output.target)
    secure, plain = ("mqtts", "mqtt") if output.means is Means.MQTT else ("https", "http")
    if url.scheme not in (secure, plain) or not url.hostname or url.port == 0:
        raise ValueError(f"the address must start with {secure}:// or {plain}:// and name a host")
    if url.password:
        raise ValueError("give the password as the secret, and not in the address, which is shown")
    if output.means is Means.MQTT and set(output.target) & set("+#?"):
        raise ValueError("a topic cannot hold +, # or ?")
    if output.ca and url.scheme == plain:
        raise ValueError(f"a certificate is of use only with {secure}://")
