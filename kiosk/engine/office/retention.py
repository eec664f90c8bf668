"""Deleting what the site's policy no longer allows it to keep."""

from datetime import datetime, timedelta

from kiosk.engine.office.people import erase
from kiosk.store import audit
from kiosk.store.store import Store
from kiosk.store.transaction import LAST

_EVENTS_AT_ONCE = 20_000
_LONGEST_STEP = timedelta(days=2)


def enforce_retention(store: Store, now: datetime, trust_clock: bool = False) -> tuple[int, int]:
    """How many people and events were erased.

    Unless an operator vouches for the time, its own moves at most two days a run: a clock that jumps erases little.
    """
    with store.change(None) as change:
        policy, last = change.site.policy, change.records.get(LAST, "retention")
        now = min(now, last + _LONGEST_STEP) if last and not trust_clock else now
        change.records.put(LAST, "retention", now)
        cutoff = now.astimezone().date() - timedelta(policy.erase_after_days)
        expired = [person for person in change.site.people if person.expires and person.expires < cutoff]
        for person in expired:
            erase(change, person.number)
    events = 0
    while pruned := _prune_some(store, now - timedelta(policy.log_days)):
        events += pruned
    if events:
        with store.change(None) as change:
            change.log("prune log", note=f"{events} events older than {policy.log_days} days")
    if expired or events:
        store.copy.scrub()
    return len(expired), events


def _prune_some(store: Store, cutoff: datetime) -> int:
    """Few at a time, so that no door waits long. They are verified first, or pruning would hide tampering."""
    with store.master.read() as transaction:
        if (through := audit.last_before(transaction, cutoff, _EVENTS_AT_ONCE)) is None:
            return 0
        ends = audit.verify(transaction, through)
    with store.master.write() as transaction:
        audit.prune(transaction, through)
    return through - ends.pruned
