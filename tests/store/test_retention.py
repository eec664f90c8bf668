import time
from datetime import UTC, datetime, timedelta

import pytest

from kiosk.admin import people, rules
from kiosk.domain.changes import Details
from kiosk.domain.errors import KioskError
from kiosk.domain.events import Filter
from kiosk.store import retention
from kiosk.store.custody import rotate_key
from kiosk.store.retention import enforce_retention
from kiosk.text.changes import parse_details
from tests.store.test_store import run_sql


@pytest.fixture
def now():
    return datetime.now(UTC)


def day(now, days):
    return now.astimezone().date() + timedelta(days)


def erased_after(site, now, days):
    return enforce_retention(site.store, now + timedelta(days), trust_clock=True)[0]


def test_retention_erases_old_events_and_people_long_expired_but_little_when_the_clock_jumps(either, now):
    for name, days in (("Gone", 0), ("Just left", 9)):
        people.add(either.store, "test", parse_details(name, expires=str(day(now, days))))
    rules.set_policy(either.store, "test", {"erase_after_days": 2, "log_days": 3})
    assert enforce_retention(either.store, now + timedelta(3650)) == (0, 0)
    erased, pruned = enforce_retention(either.store, now + timedelta(3650))
    assert (erased, pruned > 5, list(either.roster.names().values())) == (1, True, ["Ada", "Just left"])
    assert f"deleted the {pruned} before" in either.log.verify()


def test_a_mistyped_year_erases_nobody_until_the_site_has_known_it_for_the_whole_time(kiosk, either, now):
    people.edit(either.store, "test", 1, parse_details(expires="2017-03-01"))
    assert enforce_retention(either.store, now) == (0, 0)
    warning = f"Ada (member 1), expiry 2017-03-01, will be erased on {day(now, 91)}."
    assert (warning in kiosk("site", "status").out, warning in kiosk("site", "tidy").out) == (True, True)
    assert [erased_after(either, now, days) for days in (89, 92)] == [0, 1]


def test_neither_an_edit_nor_a_new_key_puts_erasure_off_but_a_new_expiry_does(site, now, monkeypatch):
    for name in ("Ben", "Cy"):
        people.add(site.store, "test", parse_details(name, expires="2017-03-01"))
    enforce_retention(site.store, now)
    later_ns = time.time_ns() + 50 * 86_400 * 10**9
    monkeypatch.setattr("time.time_ns", lambda: later_ns)
    people.edit(site.store, "test", site.roster.find("Ben").number, Details("Benjamin"))
    people.edit(site.store, "test", site.roster.find("Cy").number, parse_details(expires="2018-03-01"))
    rotate_key(site.store, "test")
    assert erased_after(site, now, 92) == 1
    assert list(site.roster.names().values()) == ["Ada", "Cy"]


def test_an_expiry_that_is_known_in_advance_counts_from_its_day(kiosk, site, now):
    people.edit(site.store, "test", 1, parse_details(expires=str(day(now, 30))))
    people.add(site.store, "test", parse_details("Ben", expires=str(day(now, 2))))
    rules.set_policy(site.store, "test", {"erase_after_days": 5})
    assert retention.erasure_dates(site.store, now) == {1: day(now, 36), 2: day(now, 8)}
    status = kiosk("site", "status")
    assert (status.status, "Ben" in status.out, "Ada" in status.out) == (0, True, False)


def test_a_damaged_policy_erases_and_prunes_nothing(site, now):
    people.edit(site.store, "test", 1, parse_details(expires=str(day(now, 0))))
    rules.set_policy(site.store, "test", {"erase_after_days": 9000, "log_days": 9000})
    run_sql(site.store.copy, "UPDATE records SET sealed = zeroblob(99) WHERE kind = 'policy'")
    events = list(site.log.every(Filter()))
    with pytest.raises(KioskError, match="policy is damaged"):
        erased_after(site, now, 400)
    assert (site.roster.names(), list(site.log.every(Filter()))) == ({1: "Ada"}, events)
