"""The site as tables, which the window and the command line both show."""

from collections.abc import Callable
from dataclasses import asdict
from datetime import UTC, datetime
from typing import TypeAlias

from kiosk.admin.details import wall_time
from kiosk.admin.rules import describe_doors
from kiosk.door.health import output_failures
from kiosk.files.sheets import Cell
from kiosk.store.journal import LOCKED_HERE
from kiosk.store.site import Site
from kiosk.store.transaction import DOOR, GROUP, HOLIDAY, OPERATOR, OUTPUT, SCHEDULE
from kiosk.text.dates import moment_text

Row: TypeAlias = dict[str, Cell]
Listing: TypeAlias = Callable[[Site], list[Row]]


def people(site: Site) -> list[Row]:
    directory, now = site.store.directory(), datetime.now(UTC)
    groupings = {person.groups for person in directory.people}
    local = {groups: wall_time(directory, groups, site.store.door, now) for groups in groupings}
    return [
        {
            "number": person.number,
            "name": person.name,
            "standing": person.standing(local[person.groups]),
            "groups": ", ".join(person.groups),
            "starts": moment_text(person.starts, person.start_time),
            "expires": moment_text(person.expires, person.expiry_time),
            "enrolled": ", ".join(
                part
                for part, has in (
                    ("phrase", person.takes),
                    ("digits", person.with_digits),
                    ("networks", person.networks),
                    ("second look", person.second_look),
                )
                if has
            ),
        }
        for person in directory.people
    ]


def groups(site: Site) -> list[Row]:
    directory = site.store.directory()
    return [
        {
            "name": group.name,
            "doors": describe_doors(group, directory),
            "schedule": group.schedule or "always",
            "members": sum(group.name in person.groups for person in directory.people),
        }
        for group in directory.all(GROUP)
    ]


def schedules(site: Site) -> list[Row]:
    return [asdict(schedule) for schedule in site.store.directory().all(SCHEDULE)]


def holidays(site: Site) -> list[Row]:
    return [{"day": str(holiday.day), "name": holiday.name} for holiday in site.store.directory().all(HOLIDAY)]


def doors(site: Site) -> list[Row]:
    locked_here = site.store.journal.read(LOCKED_HERE)
    return [
        {
            "number": door.number,
            "name": door.name,
            "role": door.role.value,
            "with_pin": "yes" if door.with_pin else "no",
            "open_hours": door.open_hours or "none",
            "unlock_s": door.unlock_s,
            "time_zone": door.time_zone or "",
            "state": ", ".join(
                state
                for state, holds in (
                    ("this machine", door.number == site.store.door),
                    ("locked down", door.locked_down or (locked_here and door.number == site.store.door)),
                    ("revoked", door.revoked),
                )
                if holds
            ),
        }
        for door in site.store.directory().all(DOOR)
    ]


def outputs(site: Site) -> list[Row]:
    directory, failures = site.store.directory(), output_failures(site.store)
    return [
        {
            "name": output.name,
            "for": "alerts" if output.takes_alerts else directory.door(str(output.door)).name,
            "means": output.means.value,
            "target": output.target,
            "failure": failures.get(output.name, ""),
        }
        for output in directory.all(OUTPUT)
    ]


def operators(site: Site) -> list[Row]:
    return [{"number": operator.number, "name": operator.name} for operator in site.store.directory().all(OPERATOR)]


def policy(site: Site) -> list[Row]:
    return [{"name": name, "value": value} for name, value in asdict(site.store.directory().policy).items()]
