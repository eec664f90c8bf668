"""People's biometrics: their encrypted features and templates."""

import hashlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

import numpy as np
from sqlalchemy import select, update

from kiosk.domain.feature_set import Enrolment, FeatureSet, Reading
from kiosk.domain.person import Person
from kiosk.domain.signals import Array
from kiosk.files.arrays import flatten, from_bytes, grouped, rebuild, to_bytes
from kiosk.store import tables
from kiosk.store.store import Store
from kiosk.store.transaction import INDEX_ENTRY, LATER_SAMPLES, PERSON, Transaction, label
from kiosk.store.vault import SealError

_ASKED_BY_NUMBER = 500  # for more sketches than this, all are read
_DROPPED_BITS = 12  # of a 32-bit number's 23, which leaves an error of one part in 4,000 and compresses by a third
_ROUNDED_FROM_SIZE = 1000


@dataclass(frozen=True)
class Learnt:
    recipe: str  # what they were made with; under another recipe they are made again from the features
    by_expert: Mapping[str, Mapping[str, Array]]
    index_entry: bytes  # what the gallery searches

    @property
    def records(self) -> dict[str, bytes]:
        archive = _archive({"recipe": self.recipe, "by_expert": self.by_expert})
        return {"templates": archive, INDEX_ENTRY: stamp(self.recipe) + self.index_entry}


def stamp(recipe: str) -> bytes:
    return hashlib.sha256(recipe.encode()).digest()[:8]


@dataclass(frozen=True)
class Biometrics:
    """One person's enrolment and templates, packed as the records that the store keeps."""

    enrolment: Enrolment
    records: Mapping[str, bytes]
    consent: str  # the text that was agreed to
    note: str  # for the log
    learning_consent: str = ""  # the text on learning from later days, if that was agreed to as well

    @classmethod
    def of(
        cls, enrolment: Enrolment, learnt: Learnt, consent: str, note: str = "", learning_consent: str = ""
    ) -> "Biometrics":
        parts = {"features": dict(enumerate(enrolment.takes)), "readings": dict(enumerate(enrolment.readings))}
        records = {kind: _archive(part) for kind, part in parts.items()} | learnt.records
        return cls(enrolment, records, consent, note, learning_consent)

    def store(self, transaction: Transaction, person: Person) -> Person:
        """In place of all that they had, with what was learnt since and the consent that they gave before."""
        takes = self.enrolment.takes
        transaction.erase([LATER_SAMPLES], person.number)
        for kind, data in self.records.items():
            transaction.put_bytes(kind, {person.number: data})
        return replace(
            person,
            enrolled_at=datetime.now(UTC),
            consent=self.consent,
            learning_consent=self.learning_consent,
            takes=len(takes),
            same_phrase=self.enrolment.same_phrase,
            with_digits=bool(self.enrolment.readings),
            second_look=any(take.second_look for take in takes),
            networks=next((take.networks for take in takes if len(take.face_embeddings)), ""),
        )


class Roster:
    """The members and their biometrics, read from this machine's copy of the site."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def everyone(self) -> list[Person]:
        return self._store.directory().people

    def is_empty(self) -> bool:
        return not self._store.directory().members.by_key

    def names(self) -> Mapping[int, str]:
        return self._store.directory().members.names

    def find(self, who: str) -> Person:
        return self._store.directory().person(who)

    def enrolment(self, person: Person) -> Enrolment:
        with self._store.copy.read() as transaction:
            takes = grouped(_open(transaction, "features", person.number))
            readings = grouped(_open(transaction, "readings", person.number)) if person.with_digits else {}
        return Enrolment(
            [rebuild(FeatureSet, take) for take in takes.values()],
            [rebuild(Reading, reading) for reading in readings.values()],
            person.same_phrase,
        )

    def templates(self, number: int) -> tuple[str, Mapping[str, Mapping[str, Array]]]:
        """The recipe that made this member's templates, and the templates by expert."""
        with self._store.copy.read() as transaction:
            arrays = _open(transaction, "templates", number)
        return arrays["recipe"].item(), grouped(grouped(arrays)["by_expert"])

    def index_entries(self, numbers: Collection[int], recipe: str) -> Iterator[tuple[int, bytes]]:
        """Each member's number and index entry, less those that are damaged or that another recipe made."""
        records, made_by = tables.records, stamp(recipe)
        query = select(records.c["key"], records.c.sealed).where(
            records.c.kind == INDEX_ENTRY, records.c.sealed.is_not(None)
        )
        if len(numbers) <= _ASKED_BY_NUMBER:
            query = query.where(records.c["key"].in_(map(str, numbers)))
        with self._store.copy.read() as transaction:
            for key, sealed in transaction.connection.execute(query):
                with suppress(SealError):
                    data = transaction.vault.open(sealed, label(INDEX_ENTRY, key))
                    if int(key) in numbers and data.startswith(made_by):
                        yield int(key), data[len(made_by) :]

    def replace_templates(self, person: Person, learnt: Learnt) -> None:
        """On this machine alone, whose rule may differ from another's; and not if they have since enrolled again."""
        records, key = learnt.records, str(person.number)
        with self._store.copy.write() as transaction:
            if (now := transaction.get(PERSON, key)) and now.takes and now.enrolled_at == person.enrolled_at:
                for kind, data in records.items():
                    row = update(tables.records).filter_by(kind=kind, key=key)
                    transaction.connection.execute(row.values(sealed=transaction.vault.seal(data, label(kind, key))))


def _archive(value: Any) -> bytes:
    return to_bytes({key: _rounded(array) for key, array in flatten(value).items()})


def _rounded(array: Array) -> Array:
    if array.dtype != np.float32 or array.size < _ROUNDED_FROM_SIZE:
        return array
    bits = np.ascontiguousarray(array).view(np.uint32) + np.uint32(1 << _DROPPED_BITS - 1)
    return np.asarray((bits >> _DROPPED_BITS << _DROPPED_BITS).view(np.float32))


def _open(transaction: Transaction, kind: str, number: int) -> dict[str, Array]:
    if (archive := transaction.get_bytes(kind, number)) is None:
        raise SealError(f"the stored {label(kind, str(number))} are missing")
    return from_bytes(archive)
