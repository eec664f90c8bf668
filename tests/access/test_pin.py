from datetime import UTC, datetime, timedelta

import pytest

from kiosk.domain.decision import Reason
from kiosk.engine.office import people
from kiosk.engine.site import Site


@pytest.fixture
def reason():
    """Time runs from the present, since a door compares it with its last contact with the database."""
    start = datetime.now(UTC)

    def tried(site, pin, seconds=0, number=1):
        return site.doorway.try_pin(number, pin, start + timedelta(seconds=seconds)).decision.reason

    return tried


def test_a_pin_opens_for_its_own_member_alone_and_is_not_stored(site, home, ada_pin, reason):
    people.add(site.store, "test", people.Details("Ben"))
    assert [reason(site, ada_pin, number=number) for number in (1, 2, 3)] == [Reason.PIN, *[Reason.WRONG_PIN] * 2]
    assert reason(site, "") is Reason.WRONG_PIN
    assert ada_pin.encode() not in (home / "kiosk.db").read_bytes()


def test_guessing_is_paused_for_longer_each_time_and_across_restarts(either, ada_pin, reason):
    for _ in range(5):
        assert reason(either, "wrong") is Reason.WRONG_PIN
    restarted = Site(either.settings)
    tries = [(ada_pin, 59), ("wrong", 60), (ada_pin, 120), (ada_pin, 180), ("wrong", 181)]
    assert [reason(restarted, *attempt) for attempt in tries] == [
        "pin_paused",
        "wrong_pin",
        "pin_paused",
        "pin",
        "wrong_pin",
    ]
    restarted.close()


def test_a_new_pin_replaces_the_old_and_ends_a_pause(site, ada_pin, reason):
    for _ in range(5):
        reason(site, "wrong")
    assert [reason(site, pin) for pin in (people.renew_pin(site.store, "test", "Ada"), ada_pin)] == ["pin", "wrong_pin"]


def test_guesses_at_several_doors_count_together_even_those_made_while_cut_off(site, join, postgres, ada_pin, reason):
    back = join("Back")
    assert [reason(door, "wrong") for door in (site, back, site)] == [Reason.WRONG_PIN] * 3
    back.store.sync()
    postgres.stop()
    try:
        assert [reason(back, pin) for pin in ("wrong", "wrong", ada_pin)] == ["wrong_pin", "wrong_pin", "pin_paused"]
    finally:
        postgres.start()
    back.store.sync()
    assert reason(site, ada_pin) is Reason.PIN_PAUSED


@pytest.mark.parametrize("days", [-400, 400])
def test_a_clock_that_jumps_does_not_pause_a_pin_for_good(site, ada_pin, reason, days):
    for _ in range(5):
        reason(site, "wrong")
    assert reason(site, ada_pin, days * 86400) is Reason.PIN
