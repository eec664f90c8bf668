"""Wrong tries against each member, counted across doors without any door waiting for the shared database.

A door notes each try in a local list. Its sync later adds them to the member's record. The count at a door is always
that record with the door's own list applied to it.
"""

import secrets
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from kiosk.domain.access import Guesses
from kiosk.store.journal import Journal
from kiosk.store.transaction import FAILED_MATCHES, GUESSES, PERSON, RecordKind, Transaction
from kiosk.store.vault import SealError

COUNTERS = {kind.name: kind for kind in (GUESSES, FAILED_MATCHES)}
_REMEMBERED_TRIES = 32


@dataclass(frozen=True)
class Try:
    counter: str  # the name of one of `COUNTERS`
    member: int
    right: bool
    at: datetime
    epoch: str  # of the member's record at the time
    id: str = field(default_factory=lambda: secrets.token_hex(4))


UNSHARED_TRIES = RecordKind("unshared tries", list[Try])
_UNSENT_GUESSES = RecordKind("unsent guesses", dict[str, Guesses])


def so_far(journal: Journal, counter: RecordKind[Guesses], member: int) -> Guesses:
    """The count as this door knows it. The list is read first, since a try leaves it only once the record holds it."""
    noted = unshared(journal)
    with journal.view() as transaction:
        return _counted(transaction, counter, member, noted)


def unshared(journal: Journal) -> list[Try]:
    """A damaged list is given up. It is seconds old at a door that syncs, and the door's own limits still hold."""
    try:
        return journal.read(UNSHARED_TRIES) or []
    except SealError:
        return []


def _counted(transaction: Transaction, counter: RecordKind[Guesses], member: int, tries: Iterable[Try]) -> Guesses:
    """The member's record with those of `tries` applied that concern it, and that it does not hold yet."""
    guesses = transaction.get(counter, member) or Guesses()
    for tried in tries:
        concerns_it = (tried.counter, tried.member, tried.epoch) == (counter.name, member, guesses.epoch)
        if concerns_it and tried.id not in guesses.latest_tries:
            guesses = replace(
                guesses,
                count=0 if tried.right else guesses.count + 1,
                last_at=tried.at,
                latest_tries=(*guesses.latest_tries, tried.id)[-_REMEMBERED_TRIES:],
            )
    return guesses


def share(transaction: Transaction, tries: Sequence[Try]) -> None:
    """Add a door's tries to the members' records. A damaged record stays so, and goes on refusing."""
    for counter, member in {(COUNTERS[tried.counter], tried.member) for tried in tries}:
        with suppress(SealError):
            if transaction.get(PERSON, member):
                transaction.put(counter, member, _counted(transaction, counter, member, tries))


def migrate_unsent_guesses(journal: Journal) -> None:
    """Release 0.2 kept the whole count of a door that was cut off. What the record lacks of it becomes tries."""
    with journal.turn(), suppress(SealError):
        if unsent := journal.read(_UNSENT_GUESSES):
            noted = unshared(journal)
            for member, guesses in unsent.items():
                known = so_far(journal, GUESSES, int(member))
                at = guesses.last_at or datetime.now(UTC)
                noted += [
                    Try(GUESSES.name, int(member), False, at, known.epoch) for _ in range(known.count, guesses.count)
                ]
            journal.write(values={UNSHARED_TRIES: noted, _UNSENT_GUESSES: None})


def clear(transaction: Transaction, member: int) -> None:
    """End any pause. The new epoch voids the tries that doors have noted and not yet shared."""
    for counter in COUNTERS.values():
        transaction.put(counter, member, Guesses(epoch=secrets.token_hex(4)))
