"""The people who are enrolled, with their encrypted features and templates."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import UTC, datetime

from sqlalchemy import Connection, delete, insert, select, update

from kiosk.domain.arrays import from_bytes, grouped, rebuild, to_bytes
from kiosk.domain.errors import KioskError
from kiosk.domain.person import CONSENT_TEXT, Person, clean_name
from kiosk.domain.signals import Array
from kiosk.domain.utterance import Enrolment, Reading, Utterance
from kiosk.store.database import Database
from kiosk.store.tables import enrolments, people

_PERSON = select(*(people.c[field.name] for field in fields(Person))).order_by(people.c.number)


@dataclass(frozen=True)
class StoredTemplates:
    recipe: str  # what they were made with; under another recipe they are made again from the features
    by_expert: Mapping[str, Mapping[str, Array]]


class Roster:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, name: str, enrolment: Enrolment, templates: StoredTemplates, pin_hash: str) -> Person:
        """All or nothing."""
        row = insert(people).values(name=clean_name(name), pin_hash=pin_hash, pin_failures=0, **_described(enrolment))
        archives = _archives(enrolment, templates)
        with self._database.transaction() as connection:
            person = Person(*connection.execute(row.returning(*_PERSON.selected_columns)).one())
            connection.execute(insert(enrolments).values(number=person.number, **self._sealed(archives, person.number)))
        return person

    def renew(self, number: int, enrolment: Enrolment, templates: StoredTemplates) -> Person:
        """A new enrolment in place of the old, all or nothing. The name, the number and the PIN stay."""
        row = update(people).where(people.c.number == number).values(**_described(enrolment))
        sealed = self._sealed(_archives(enrolment, templates), number)
        with self._database.transaction() as connection:
            found = connection.execute(row.returning(*_PERSON.selected_columns)).first()
            if found is None:
                raise KioskError(f"nobody is enrolled as {number}")
            connection.execute(update(enrolments).where(enrolments.c.number == number).values(**sealed))
        return Person(*found)

    def everyone(self) -> list[Person]:
        with self._database.transaction() as connection:
            return [Person(*row) for row in connection.execute(_PERSON)]

    def is_empty(self) -> bool:
        with self._database.transaction() as connection:
            return connection.execute(_PERSON.limit(1)).first() is None

    def names(self) -> dict[int, str]:
        return {person.number: person.name for person in self.everyone()}

    def find(self, who: str) -> Person:
        """By member number, or by a name that only one person has, in any letter case."""
        who = who.strip()
        if who.isdecimal():
            found = [person for person in self.everyone() if str(person.number) == who.lstrip("0")]
        else:
            name = clean_name(who)
            alike = [person for person in self.everyone() if person.name.casefold() == name.casefold()]
            found = [person for person in alike if person.name == name] or alike
        if not found:
            raise KioskError(f"nobody is enrolled as {who}")
        if len(found) > 1:
            numbers = ", ".join(str(person.number) for person in found)
            raise KioskError(f"{len(found)} people are called {who}; give a member number: {numbers}")
        return found[0]

    def remove(self, number: int) -> None:
        with self._database.transaction() as connection:
            connection.execute(delete(people).where(people.c.number == number))

    def enrolment(self, person: Person) -> Enrolment:
        with self._database.transaction() as connection:
            takes = grouped(self._open(connection, "features", person.number))
            readings = grouped(self._open(connection, "readings", person.number)) if person.with_digits else {}
        return Enrolment(
            [rebuild(Utterance, take) for take in takes.values()],
            [rebuild(Reading, reading) for reading in readings.values()],
            person.same_phrase,
        )

    def templates(self, number: int) -> StoredTemplates:
        with self._database.transaction() as connection:
            arrays = self._open(connection, "templates", number)
        return StoredTemplates(arrays["recipe"].item(), grouped(grouped(arrays)["by_expert"]))

    def replace_templates(self, person: Person, templates: StoredTemplates) -> None:
        """Unless the person has enrolled again since they were read."""
        sealed = self._sealed({"templates": to_bytes(templates)}, person.number)
        same = select(people.c.number).filter_by(number=person.number, enrolled_at=person.enrolled_at)
        with self._database.transaction() as connection:
            connection.execute(update(enrolments).where(enrolments.c.number.in_(same)).values(**sealed))

    def _sealed(self, archives: Mapping[str, bytes], number: int) -> dict[str, bytes]:
        return {column: self._database.vault.seal(data, _label(column, number)) for column, data in archives.items()}

    def _open(self, connection: Connection, column: str, number: int) -> dict[str, Array]:
        sealed = connection.scalar(select(enrolments.c[column]).where(enrolments.c.number == number))
        return from_bytes(self._database.vault.open(sealed or b"", _label(column, number)))


def _described(enrolment: Enrolment) -> dict[str, object]:
    return {
        "enrolled_at": datetime.now(UTC),
        "consent": CONSENT_TEXT,
        "takes": len(enrolment.takes),
        "same_phrase": enrolment.same_phrase,
        "with_digits": bool(enrolment.readings),
        "networks": next((take.networks for take in enrolment.takes if len(take.face_embeddings)), ""),
    }


def _archives(enrolment: Enrolment, templates: StoredTemplates) -> dict[str, bytes]:
    return {
        "features": to_bytes(dict(enumerate(enrolment.takes))),
        "readings": to_bytes(dict(enumerate(enrolment.readings))),
        "templates": to_bytes(templates),
    }


def _label(column: str, number: int) -> str:
    return f"{column} of member {number}"
