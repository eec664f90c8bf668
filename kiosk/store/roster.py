"""The people who are enrolled, with their encrypted features and templates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import UTC, datetime

from sqlalchemy import Connection, delete, insert, select, update

from kiosk.domain.arrays import from_bytes, grouped, rebuild, to_bytes
from kiosk.domain.errors import KioskError
from kiosk.domain.person import CONSENT_TEXT, Person, clean_name
from kiosk.domain.signals import Array
from kiosk.domain.utterance import Utterance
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

    def add(
        self, name: str, takes: Sequence[Utterance], templates: StoredTemplates, same_phrase: bool, pin_hash: str
    ) -> Person:
        """All or nothing."""
        features = to_bytes(dict(enumerate(takes)))
        row = insert(people).values(
            name=clean_name(name),
            enrolled_at=datetime.now(UTC),
            consent=CONSENT_TEXT,
            takes=len(takes),
            same_phrase=same_phrase,
            with_networks=any(len(take.face_embeddings) for take in takes),
            pin_hash=pin_hash,
            pin_failures=0,
        )
        with self._database.transaction() as connection:
            person = Person(*connection.execute(row.returning(*_PERSON.selected_columns)).one())
            connection.execute(
                insert(enrolments).values(
                    number=person.number,
                    features=self._seal(features, "features", person.number),
                    templates=self._seal(to_bytes(templates), "templates", person.number),
                )
            )
        return person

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

    def takes(self, number: int) -> list[Utterance]:
        with self._database.transaction() as connection:
            return [rebuild(Utterance, take) for take in grouped(self._open(connection, "features", number)).values()]

    def templates(self, number: int) -> StoredTemplates:
        with self._database.transaction() as connection:
            arrays = self._open(connection, "templates", number)
        return StoredTemplates(arrays["recipe"].item(), grouped(grouped(arrays)["by_expert"]))

    def replace_templates(self, number: int, templates: StoredTemplates) -> None:
        sealed = self._seal(to_bytes(templates), "templates", number)
        with self._database.transaction() as connection:
            connection.execute(update(enrolments).where(enrolments.c.number == number).values(templates=sealed))

    def _seal(self, data: bytes, column: str, number: int) -> bytes:
        return self._database.vault.seal(data, _label(column, number))

    def _open(self, connection: Connection, column: str, number: int) -> dict[str, Array]:
        sealed = connection.scalar(select(enrolments.c[column]).where(enrolments.c.number == number))
        return from_bytes(self._database.vault.open(sealed or b"", _label(column, number)))


def _label(column: str, number: int) -> str:
    return f"{column} of member {number}"
