"""Events of the log as rows, on the screen and in a CSV file."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

from kiosk.admin.listings import Row
from kiosk.domain.errors import (
    AlreadyExistsError,
)
from kiosk.domain.events import Event, Filter, operator_actor
from kiosk.files.private import private_file
from kiosk.files.sheets import write_rows
from kiosk.store.directory import Directory
from kiosk.store.site import Site
from kiosk.store.transaction import DOOR, OPERATOR

EVENT_COLUMNS = ("id", "time", "kind", "what", "outcome", "door", "member", "name", "actor", "note")


def event_rows(site: Directory, events: Iterable[Event]) -> Iterator[Row]:
    names = site.members.names
    door_names = {door.number: door.name for door in site.all(DOOR)}
    actors = {operator_actor(o.number): f"{operator_actor(o.number)} ({o.name})" for o in site.all(OPERATOR)}
    for event in events:
        when = event.at.astimezone().isoformat(timespec="seconds")
        who = (event.member, names.get(event.member or 0), actors.get(event.actor or "", event.actor))
        cells = (
            event.id,
            when,
            event.kind.value,
            event.what,
            event.outcome,
            door_names.get(event.door or 0),
            *who,
            event.note,
        )
        yield dict(zip(EVENT_COLUMNS, cells, strict=True))


def export_log(site: Site, actor: str, wanted: Filter, out: TextIO) -> None:
    directory = site.store.directory()
    site.note(actor, "export log")
    write_rows(out, EVENT_COLUMNS, (list(row.values()) for row in event_rows(directory, site.log.every(wanted))))


def export_log_to(site: Site, actor: str, wanted: Filter, file: Path) -> None:
    """The file has a byte order mark, by which spreadsheets know UTF-8."""
    if file.suffix.lower() != ".csv" and file.exists():
        raise AlreadyExistsError(f"{file}: it is there already, and is not a CSV file")
    with private_file(file) as out:
        text = io.TextIOWrapper(out, "utf-8-sig", newline="")
        export_log(site, actor, wanted, text)
        text.detach()
