"""The site as tables, which the window and the command line both show."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from typing import TextIO, TypeAlias

from kiosk.domain.dates import parse_date
from kiosk.domain.decision import Outcome
from kiosk.domain.errors import KioskError
from kiosk.domain.events import Event, Filter, Kind, operator_actor
from kiosk.domain.files import private_file
from kiosk.domain.person import parse_number
from kiosk.domain.sheets import Cell, label, write_rows
from kiosk.engine.office.rules import describe_doors
from kiosk.engine.site import Site
from kiosk.store.directory import Directory
from kiosk.store.statistics import Scope
from kiosk.store.transaction import DOOR, GROUP, HOLIDAY, OPERATOR, OUTPUT, SCHEDULE

Row: TypeAlias = dict[str, Cell]
Listing: TypeAlias = Callable[[Site], list[Row]]

EVENT_COLUMNS = ("id", "time", "kind", "what", "outcome", "door", "member", "name", "actor", "note")


def people(site: Site) -> list[Row]:
    now = datetime.now(UTC).astimezone()
    return [
        {
            "number": person.number,
            "name": person.name,
            "standing": person.standing(now),
            "groups": ", ".join(person.groups),
            "starts": str(person.starts or ""),
            "expires": str(person.expires or ""),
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
        for person in site.roster.everyone()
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
                    ("locked down", door.locked_down),
                    ("revoked", door.revoked),
                )
                if holds
            ),
        }
        for door in site.store.directory().all(DOOR)
    ]


def outputs(site: Site) -> list[Row]:
    directory, failures = site.store.directory(), site.doorway.failures()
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


@dataclass(frozen=True)
class Search:
    """A filter for the log, as typed. Dates are this machine's, and both ends count."""

    person: str = ""
    door: str = ""
    kind: str = ""
    outcome: str = ""
    since: str = ""
    until: str = ""

    def parsed(self, site: Directory) -> Filter:
        for word, choices in ((self.kind, Kind), (self.outcome, Outcome)):
            if label(word) not in ("", *choices):
                raise KioskError(f"{word!r} is none of {', '.join(choices)}")
        who = self.person.strip()  # a number finds the events of someone who has been erased, too
        return Filter(
            kinds=(Kind(label(self.kind)),) if label(self.kind) else (),
            member=None if not who else parse_number(who) if who.isdecimal() else site.person(who).number,
            door=site.door(self.door).number if self.door.strip() else None,
            outcome=label(self.outcome) or None,
            since=_midnight(self.since, 0),
            until=_midnight(self.until, 1),
        )

    def of_attempts(self, site: Directory) -> Filter:
        """A person's include those in which only their face was known."""
        wanted = self.parsed(site)
        return replace(wanted, member=None, subject=wanted.member)

    def scope(self, site: Directory) -> Scope:
        wanted = self.parsed(site)
        first, last = (parse_date(text) if text.strip() else None for text in (self.since, self.until))
        return Scope(first, last, wanted.door, wanted.member, wanted.outcome)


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


def export_log(site: Site, actor: str, search: Search, out: TextIO) -> None:
    directory = site.store.directory()
    wanted = search.parsed(directory)
    site.note(actor, "export log")
    write_rows(out, EVENT_COLUMNS, (list(row.values()) for row in event_rows(directory, site.log.every(wanted))))


def export_log_to(site: Site, actor: str, search: Search, file: Path) -> None:
    """With a byte order mark, by which spreadsheets know UTF-8."""
    if file.suffix.lower() != ".csv" and file.exists():
        raise KioskError(f"{file}: it is there already, and is not a CSV file")
    with private_file(file) as out:
        text = io.TextIOWrapper(out, "utf-8-sig", newline="")
        export_log(site, actor, search, text)
        text.detach()


def _midnight(text: str, days_later: int) -> datetime | None:
    if not text.strip():
        return None
    try:
        return datetime.combine(parse_date(text) + timedelta(days_later), time()).astimezone()
    except (OverflowError, ValueError, OSError) as error:
        raise KioskError(f"{text!r} is out of range") from error
