"""Deleting what the site's policy no longer allows it to keep."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from sqlalchemy import select

from kiosk.domain.person import Person
from kiosk.store import audit, tables
from kiosk.store.directory import Directory
from kiosk.store.store import Change, Store
from kiosk.store.transaction import LAST, PERSON, RecordKind, Transaction, label
from kiosk.store.vault import SealError

_EVENTS_AT_ONCE = 20_000
LONGEST_STEP = timedelta(days=2)
_SOON = timedelta(days=14)


@dataclass(frozen=True)
class _KnownExpiry:
    """An expiry that has passed, and the day since which the site has known it."""

    expires: date
    since: date


# By member number. A person's record tells when it was last written, but any edit or change of key moves that on.
_KNOWN_EXPIRY = RecordKind("known expiry", _KnownExpiry)


def erasure_dates(store: Store, now: datetime) -> dict[int, date]:
    """For each member who has an expiry, the first day on which retention erases them. Raises on a damaged policy."""
    site = store.directory()
    with store.copy.read() as transaction:
        expiries = _expiries(transaction, site, _noted(transaction), now)
    return {number: _erasure_date(expiry, site.policy.erase_after_days) for number, expiry in expiries.items()}


def about_to_go(store: Store, now: datetime) -> list[tuple[Person, date]]:
    """The members whom retention will soon erase, with the dates, the soonest first.

    Those who go within two weeks, and those whose expiry is so far back that it may have been mistyped.
    """
    site, today, dates = store.directory(), now.astimezone().date(), erasure_dates(store, now)
    long_ago = today - timedelta(site.policy.erase_after_days)
    going = [
        (person, dates[person.number])
        for person in site.people
        if person.expires and person.number in dates
        if dates[person.number] <= today + _SOON or person.expires < long_ago
    ]
    return sorted(going, key=lambda pair: pair[1])


def enforce_retention(
    store: Store, now: datetime, trust_clock: bool = False, longest_step: timedelta = LONGEST_STEP
) -> tuple[int, int]:
    """How many people and events were erased.

    Unless an operator vouches for the time, a run moves on by at most `longest_step`, so a wrong clock erases little.
    """
    with store.change(None) as change:
        policy = change.site.policy  # which raises if it is damaged
        expiries = _note_expiries(change, now)
        if not trust_clock and (last := change.records.get(LAST, "retention")):
            now = min(now, last + longest_step)
        change.records.put(LAST, "retention", now)
        today = now.astimezone().date()
        expired = [n for n, expiry in expiries.items() if _erasure_date(expiry, policy.erase_after_days) <= today]
        for number in expired:
            change.erase_person(number)
            change.records.erase([_KNOWN_EXPIRY.name], number)
    events = 0
    while pruned := _prune_some(store, now - timedelta(policy.log_days)):
        events += pruned
    if events:
        with store.change(None) as change:
            change.log("prune log", note=f"{events} events older than {policy.log_days} days")
    if expired or events:
        store.copy.scrub()
    return len(expired), events


def _erasure_date(expiry: _KnownExpiry, erase_after_days: int) -> date:
    last_kept = max(expiry.expires, expiry.since).toordinal() + erase_after_days
    return date.fromordinal(min(last_kept + 1, date.max.toordinal()))


def _note_expiries(change: Change, now: datetime) -> dict[int, _KnownExpiry]:
    """The expiries that have passed. Each is noted, and the note on any other is dropped."""
    noted, today = _noted(change.records), now.astimezone().date()
    passed = {n: e for n, e in _expiries(change.records, change.site, noted, now).items() if e.expires < today}
    change.records.put_all(_KNOWN_EXPIRY, {n: expiry for n, expiry in passed.items() if expiry != noted.get(n)})
    for number in noted.keys() - passed.keys():
        change.records.erase([_KNOWN_EXPIRY.name], number)
    return passed


def _expiries(
    transaction: Transaction, site: Directory, noted: dict[int, _KnownExpiry | None], now: datetime
) -> dict[int, _KnownExpiry]:
    """One without a note counts as known since its person's record was last written, which is never too early."""
    records, expiries = tables.records.c, {}
    for key, version in transaction.connection.execute(
        select(records["key"], records.version).filter_by(kind=PERSON.name)
    ):
        if (person := site.get(PERSON, key)) and person.expires:
            expiry = noted.get(person.number)
            if expiry is None or expiry.expires != person.expires:
                written = datetime.fromtimestamp(
                    min(version / 1e6, now.timestamp()), UTC
                )  # versions count microseconds
                expiry = _KnownExpiry(person.expires, written.astimezone().date())
            expiries[person.number] = expiry
    return expiries


def _noted(transaction: Transaction) -> dict[int, _KnownExpiry | None]:
    """The expiries that retention has noted, by member; None for a note that is damaged."""
    records, noted = tables.records.c, dict[int, _KnownExpiry | None]()
    query = select(records["key"], records.sealed).where(
        records.kind == _KNOWN_EXPIRY.name, records.sealed.is_not(None)
    )
    for key, sealed in transaction.connection.execute(query):
        noted[int(key)] = None
        with suppress(SealError):
            data = transaction.vault.open(sealed, label(_KNOWN_EXPIRY.name, key))
            noted[int(key)] = _KNOWN_EXPIRY.json.validate_json(data)
    return noted


def _prune_some(store: Store, cutoff: datetime) -> int:
    """Few at a time, so that no door waits long. They are verified first, or pruning would hide tampering."""
    with store.master.read() as transaction:
        if (through := audit.last_before(transaction, cutoff, _EVENTS_AT_ONCE)) is None:
            return 0
        ends = audit.verify(transaction, through)
    with store.master.write() as transaction:
        audit.prune(transaction, through)
    return through - ends.pruned
