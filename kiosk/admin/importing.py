"""People from a CSV file: all of them or none."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from kiosk.admin.details import with_details
from kiosk.admin.records import differences
from kiosk.domain.errors import InvalidValueError, KioskError, StaleError
from kiosk.domain.events import Event, Kind
from kiosk.domain.person import Person
from kiosk.files.people_sheet import PeopleSheet, detail_cells, read_people
from kiosk.store.bulk import Snapshot, log_in_batches, snapshot_of, write_people
from kiosk.store.store import Store
from kiosk.store.transaction import PERSON
from kiosk.text.changes import parse_details
from kiosk.text.dates import DateOrder
from kiosk.text.names import label
from kiosk.text.numbers import parse_number

_MOST_ERRORS = 50
_MOST_PLANS = 5


class RowsError(InvalidValueError):
    def __init__(self, file: Path, errors: list[str]) -> None:
        self.lines = [f"{file}, {error}" for error in errors[:_MOST_ERRORS]]
        super().__init__(
            f"{file}: {len(errors)} {'row is' if len(errors) == 1 else 'rows are'} wrong, so nothing was imported"
        )


@dataclass
class Plan:
    added: list[Person] = field(default_factory=list)
    changed: list[tuple[Person, Person]] = field(default_factory=list)
    suspended: list[Person] = field(default_factory=list)  # for being missing from the file
    unchanged: int = 0
    notices: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        return [
            *(
                f"add {p.number} {p.name}: {differences(Person(p.number, p.name, p.enrolled_at), p)}".rstrip(": ")
                for p in self.added
            ),
            *(f"change {new.number} {new.name}: {differences(old, new)}" for old, new in self.changed),
            *(f"suspend {person.number} {person.name}" for person in self.suspended),
        ]

    def summary(self) -> str:
        counts = {"added": len(self.added), "changed": len(self.changed), "suspended": len(self.suspended)}
        return ", ".join(f"{count} {what}" for what, count in {**counts, "unchanged": self.unchanged}.items())


def import_people(
    store: Store, actor: str, file: Path, dry_run: bool, suspend_missing: bool, order: DateOrder | None = None
) -> Plan:
    """Add and update people by member number. Newcomers have no PIN yet."""
    sheet = read_people(file, order)
    for _ in range(_MOST_PLANS):
        snapshot = snapshot_of(store)
        plan = _plan(sheet, snapshot, store.door, suspend_missing)
        with suppress(StaleError):  # it is planned again
            if not dry_run:
                _carry_out(store, actor, plan, snapshot)
            return plan
    raise StaleError(f"{file}: people or groups kept changing while it was read, so nothing was imported; try again")


def _carry_out(store: Store, actor: str, plan: Plan, snapshot: Snapshot) -> None:
    """Raises `StaleError`, with nothing changed, if the site is no longer the one that was planned for.

    Other writers wait only while the records and the summary are written, which happens wholly or not at all. A large
    import's events for each person follow in short batches.
    """

    def event(what: str, member: int | None, note: str) -> Event:
        return Event(Kind.ACTION, what, store.door, member, actor=actor, note=note)

    edits = [*plan.changed, *((person, replace(person, suspended=True)) for person in plan.suspended)]
    people = {person.number: person for person in (*plan.added, *(new for _, new in edits))}
    events = [event("add person", person.number, "imported") for person in plan.added]
    events += [event("edit person", new.number, f"imported; {differences(old, new)}") for old, new in edits]
    later = write_people(store, snapshot, people, events, event("import people", None, plan.summary()))
    try:
        log_in_batches(store, later)
    except KioskError as error:
        plan.notices.append(f"everyone was imported, but the log has no event of their own for some: {error}")
    store.sync()


def _plan(sheet: PeopleSheet, snapshot: Snapshot, here: int, suspend_missing: bool) -> Plan:
    site, plan, errors, now = snapshot.site, Plan(), [], datetime.now(UTC)
    if unused := sheet.unused_columns:
        plan.notices.append(f"these columns are not used: {', '.join(unused)}")
    seen = dict[int, tuple[int, Person]]()
    for line, row in sheet.rows:
        try:
            number = parse_number(row["number"])
            old = site.get(PERSON, number)
            cells = detail_cells(row, is_known=old is not None)
            if site.is_damaged(PERSON, number):
                plan.notices.append(f"line {line} is left out: the record of member {number} is damaged")
                continue
            if old is None and str(number) in snapshot.numbers_given:
                plan.notices.append(
                    f"line {line} is left out: member {number} was erased, and no number is given twice"
                )
                continue
            if old is None and cells["name"] is None:
                raise InvalidValueError(f"member {number} is new, and the file has no column for the name")
            if old and _is_someone_else(old, cells["name"]) and str(number) in snapshot.numbers_with_pin:
                raise InvalidValueError(
                    f"member {number} is known here as {old.name}; if it is the same person, rename them first"
                )
            details = parse_details(**cells, style=sheet.style)
            person = with_details(old or Person(number, "", now), details, site, here)
            first, earlier = seen.setdefault(number, (line, person))
            if earlier != person:
                raise InvalidValueError(f"member {number} is on line {first} too, with other details")
        except KioskError as error:
            errors.append(f"line {line}: {error}")
            continue
        if first == line and old is None:
            plan.added.append(person)
        elif first == line and old and old != person:
            plan.changed.append((old, person))
    if errors:
        raise RowsError(sheet.file, errors)
    plan.unchanged = len(seen) - len(plan.added) - len(plan.changed)
    if suspend_missing:
        plan.suspended = [p for p in site.people if p.number not in seen and not (p.suspended or p.visitor)]
    return plan


def _is_someone_else(person: Person, name: str | None) -> bool:
    """A number that was given out here may be another person's in the file, whose rights this one must not get."""
    return bool(name and not set(label(name).split()) & set(label(person.name).split()))
