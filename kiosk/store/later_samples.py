"""The samples that the door has added to members' templates on later days. docs/learning.md gives the rules."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import select

from kiosk.domain.events import Filter, Kind
from kiosk.domain.outputs import Alert
from kiosk.domain.person import Person
from kiosk.domain.signals import Array
from kiosk.files.arrays import from_bytes, grouped, to_bytes
from kiosk.store import audit, tables
from kiosk.store.store import Store
from kiosk.store.transaction import LATER_SAMPLES, PERSON, Transaction
from kiosk.store.vault import SealError

# The names of events in the log.
CONSENT, LEARN, UNLEARN, STOP_LEARNING = "consent to learning", "learn", "unlearn", "stop learning"

MOST_SAMPLES = 5  # of one member; a new one pushes out the oldest
LEAST_APART = timedelta(days=1)  # the text of the consent names both limits
_VETOES = (Alert.DURESS.value, UNLEARN, STOP_LEARNING)
_VETO_LASTS = timedelta(days=1)
_MOST_EVENTS_READ = 1000
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LaterSample:
    """The two networks' embeddings of a member reading the digits of one attempt."""

    at: datetime
    enrolled_at: datetime  # of the enrolment that it was judged against, and it serves with no other
    face: Array  # (256,) at unit length
    voice: Array  # (192,) at unit length


def samples_of(store: Store, person: Person) -> list[LaterSample]:
    """The oldest first, as this machine knows them. There are none without consent, or if the record is damaged."""
    if not person.may_be_learnt_from:
        return []
    with store.copy.read() as transaction:
        return _read(transaction, person)


def changed_since(store: Store, version: int) -> list[int]:
    """The members whose samples have been added to or erased since that version of this machine's records."""
    records = tables.records.c
    # Joining text hides the index of kinds from SQLite, so that the index of versions serves.
    query = select(records["key"]).where(records.kind + "" == LATER_SAMPLES, records.version > version)
    with store.copy.read() as transaction:
        return [int(key) for key in transaction.connection.scalars(query)]


def is_due(samples: Sequence[LaterSample], at: datetime) -> bool:
    """Whether a sample from this moment would be at least `LEAST_APART` from all of these."""
    return all(abs(at - sample.at) >= LEAST_APART for sample in samples)


def add(store: Store, member: int, sample: LaterSample) -> None:
    """Store and log the sample, unless the site's records now speak against it. This waits for a shared database."""
    store.sync()  # so that the site's log holds this door's own alerts
    if store.trouble:
        raise store.trouble
    with store.change(None) as change:
        person = change.site.get(PERSON, member)
        if person is None or person.suspended or not person.may_be_learnt_from:
            return
        if person.enrolled_at != sample.enrolled_at or _is_vetoed(change.records, member, sample.at):
            return
        earlier = _read(change.records, person)
        if is_due(earlier, sample.at):
            kept = [*earlier, sample][-MOST_SAMPLES:]
            change.records.put_bytes(LATER_SAMPLES, {member: _archive(kept)})
            when = sample.at.isoformat(timespec="seconds")
            change.log(LEARN, member, f"from the grant at {when}; {len(kept)} of at most {MOST_SAMPLES} samples")


def _is_vetoed(transaction: Transaction, member: int, at: datetime) -> bool:
    """Whether, since the day before `at`, their duress PIN was used or an operator erased what had been learnt."""
    wanted = Filter((Kind.ALERT, Kind.ACTION), member, since=at - _VETO_LASTS)
    events = audit.find(transaction, wanted, _MOST_EVENTS_READ, before=None, detail=False)
    return len(events) == _MOST_EVENTS_READ or any(event.what in _VETOES for event in events)


def _archive(samples: Sequence[LaterSample]) -> bytes:
    return to_bytes(
        {
            place: {"at": s.at.isoformat(), "enrolled_at": s.enrolled_at.isoformat(), "face": s.face, "voice": s.voice}
            for place, s in enumerate(samples)
        }
    )


def _read(transaction: Transaction, person: Person) -> list[LaterSample]:
    try:
        archive = transaction.get_bytes(LATER_SAMPLES, person.number)
    except SealError as error:
        _log.error("%s; their enrolment serves alone", error)
        return []
    if archive is None:
        return []
    samples = [
        LaterSample(
            datetime.fromisoformat(arrays["at"].item()),
            datetime.fromisoformat(arrays["enrolled_at"].item()),
            arrays["face"],
            arrays["voice"],
        )
        for arrays in grouped(from_bytes(archive)).values()
    ]
    return [sample for sample in samples if sample.enrolled_at == person.enrolled_at]
