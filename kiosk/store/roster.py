"""People's biometrics: their encrypted features and templates."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from sqlalchemy import update

from kiosk.domain.arrays import from_bytes, grouped, rebuild, to_bytes
from kiosk.domain.person import CONSENT_TEXT, Person
from kiosk.domain.signals import Array
from kiosk.domain.utterance import Enrolment, Reading, Utterance
from kiosk.store import tables
from kiosk.store.store import Store
from kiosk.store.transaction import PERSON, Transaction, label
from kiosk.store.vault import SealError


@dataclass(frozen=True)
class StoredTemplates:
    recipe: str  # what they were made with; under another recipe they are made again from the features
    by_expert: Mapping[str, Mapping[str, Array]]


@dataclass(frozen=True)
class Biometrics:
    """Ready to be stored."""

    enrolment: Enrolment
    archives: Mapping[str, bytes]
    note: str  # for the log

    @classmethod
    def of(cls, enrolment: Enrolment, templates: StoredTemplates, note: str = "") -> "Biometrics":
        parts = {"features": dict(enumerate(enrolment.takes)), "readings": dict(enumerate(enrolment.readings))}
        return cls(enrolment, {kind: to_bytes(part) for kind, part in {**parts, "templates": templates}.items()}, note)

    def store(self, transaction: Transaction, person: Person) -> Person:
        """With the consent that was given for them."""
        takes = self.enrolment.takes
        for kind, archive in self.archives.items():
            transaction.put_bytes(kind, {person.number: archive})
        return replace(
            person,
            enrolled_at=datetime.now(UTC),
            consent=CONSENT_TEXT,
            takes=len(takes),
            same_phrase=self.enrolment.same_phrase,
            with_digits=bool(self.enrolment.readings),
            networks=next((take.networks for take in takes if len(take.face_embeddings)), ""),
        )


class Roster:
    """As this machine knows them."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def everyone(self) -> list[Person]:
        return self._store.directory().people

    def is_empty(self) -> bool:
        return not self.everyone()

    def names(self) -> dict[int, str]:
        return {person.number: person.name for person in self.everyone()}

    def find(self, who: str) -> Person:
        return self._store.directory().person(who)

    def enrolment(self, person: Person) -> Enrolment:
        with self._store.copy.read() as transaction:
            takes = grouped(_open(transaction, "features", person.number))
            readings = grouped(_open(transaction, "readings", person.number)) if person.with_digits else {}
        return Enrolment(
            [rebuild(Utterance, take) for take in takes.values()],
            [rebuild(Reading, reading) for reading in readings.values()],
            person.same_phrase,
        )

    def templates(self, number: int) -> StoredTemplates:
        with self._store.copy.read() as transaction:
            arrays = _open(transaction, "templates", number)
        return StoredTemplates(arrays["recipe"].item(), grouped(grouped(arrays)["by_expert"]))

    def replace_templates(self, person: Person, templates: StoredTemplates) -> None:
        """On this machine alone, whose rule may differ from another's; and not if the person has since changed."""
        archive, key = to_bytes(templates), str(person.number)
        with self._store.copy.write() as transaction:
            if transaction.get(PERSON, key) == person:
                sealed = transaction.vault.seal(archive, label("templates", key))
                row = update(tables.records).filter_by(kind="templates", key=key)
                transaction.connection.execute(row.values(sealed=sealed))


def _open(transaction: Transaction, kind: str, number: int) -> dict[str, Array]:
    if (archive := transaction.get_bytes(kind, number)) is None:
        raise SealError(f"the stored {label(kind, str(number))} are missing")
    return from_bytes(archive)
