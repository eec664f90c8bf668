"""The site as tables, which the window and the command line both show."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import TextIO, TypeAlias

from kiosk.admin.people import wall_time
from kiosk.admin.rules import describe_doors
from kiosk.domain.decision import Outcome
from kiosk.domain.errors import KioskError
from kiosk.domain.events import Event, Filter, Kind, operator_actor
from kiosk.door.health import output_failures
from kiosk.files.private import private_file
from kiosk.files.sheets import Cell, label, write_rows
from kiosk.store.directory import Directory
from kiosk.store.journal import LOCKED_HERE
from kiosk.store.site import Site
from kiosk.store.statistics import Scope
from kiosk.store.transaction import DOOR, GROUP, HOLIDAY, OPERATOR, OUTPUT, SCHEDULE
from kiosk.text.dates import moment_text, parse_moment
from kiosk.text.numbers import parse_number

Row: TypeAlias = dict[str, Cell]
Listing: TypeAlias = Callable[[Site], list[Row]]

EVENT_COLUMNS = ("id", "time", "kind", "what", "outcome", "door", "member", "name", "actor", "note")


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


@dataclass(frozen=True)
class Search:
    """A filter for the log, as typed. Dates and times are this machine's unless they give a zone. Both ends count."""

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
            since=_bound(self.since, is_end=False),
            until=_bound(self.until, is_end=True),
        )

    def of_attempts(self, site: Directory) -> Filter:
        """A person's include those in which only their face was known."""
        wanted = self.parsed(site)
        return replace(wanted, member=None, subject=wanted.member)

    def scope(self, site: Directory) -> Scope:
        """For trends, which are added up by the day, so a time of day is refused."""
        wanted = self.parsed(site)
        return Scope(_whole_day(self.since), _whole_day(self.until), wanted.door, wanted.member, wanted.outcome)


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


def _bound(text: str, is_end: bool) -> datetime | None:
    """The first moment of what the text names, or for an end the first after it: after its day, or its second."""
    if not text.strip():
        return None
    day, time_of_day = parse_moment(text)
    length = timedelta(days=1) if time_of_day is None else timedelta(seconds=1)
    try:
        start = datetime.combine(day, time_of_day or time.min)
        return (start + length if is_end else start).astimezone()
    except (OverflowError, ValueError, OSError) as error:
        raise KioskError(f"{text!r} is out of range") from error


def _whole_day(text: str) -> date | None:
    if not text.strip():
        return None
    day, time_of_day = parse_moment(text)
    if time_of_day is not None:
        raise KioskError(f"{text!r} has a time, and trends and advice go by whole days; write it like 2027-01-31")
    return day
