"""Giving a member a copy of their data."""

import io
import json
import zipfile
from dataclasses import asdict
from itertools import chain
from pathlib import Path

from kiosk.domain.errors import (
    AlreadyExistsError,
)
from kiosk.domain.events import Filter
from kiosk.domain.person import Person
from kiosk.files.private import private_file
from kiosk.store.log import Log, LoggedAttempt
from kiosk.store.personal_data import held_on
from kiosk.store.store import Store
from kiosk.store.transaction import ARCHIVES, DOOR


def export_person(store: Store, actor: str, number: int, file: Path) -> Person:
    """Write a ZIP file of all that is held on a person, but for the hashes of their PINs."""
    if file.exists():
        raise AlreadyExistsError(f"{file}: it is there already")
    person = store.directory().member(number)
    held = held_on(store, person.number)
    about = asdict(person) | {
        "has_pin": bool(held.pin),
        "has_duress_pin": bool(held.pin and held.pin.duress),
        "wrong_pins": held.wrong_pins.count,
    }
    doors = {door.number: door.name for door in store.directory().all(DOOR)}
    with private_file(file) as out, zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("person.json", json.dumps(about, indent=1, default=str, ensure_ascii=False))
        with io.TextIOWrapper(archive.open("events.jsonl", "w"), "utf-8") as lines:
            refused = (e for e in Log(store).every(Filter(subject=person.number), detail=True) if e.member is None)
            for event in chain(Log(store).every(Filter(member=person.number), detail=True), refused):
                row = {name: getattr(event, name) for name in ("at", "kind", "what", "outcome", "note")}
                if event.detail:  # without the votes, which may be for other people
                    attempt = LoggedAttempt.of(event)
                    row |= {"score": attempt.decision.score, "trace": asdict(attempt.trace)}
                print(json.dumps(row | {"door": doors.get(event.door or 0)}, default=str), file=lines)
        for kind, data in held.biometrics.items():
            if kind in ARCHIVES:
                archive.writestr(f"{kind}.npz", data)
    with store.change(actor) as change:
        change.log("export person", person.number)
    return person
