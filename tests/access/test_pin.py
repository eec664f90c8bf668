from datetime import UTC, datetime, timedelta

from kiosk.domain.decision import Reason
from kiosk.engine.site import Site

NOON = datetime(2027, 1, 4, 12, tzinfo=UTC)


def test_a_pin_opens_for_its_own_member_alone_and_is_not_stored(site, home, ada_pin):
    assert site.pins.check(1, ada_pin, NOON).person == 1
    assert site.pins.check(2, ada_pin, NOON).person is None
    assert site.pins.check(1, "", NOON).reason is Reason.WRONG_PIN
    assert ada_pin.encode() not in (home / "kiosk.db").read_bytes()


def test_guessing_is_paused_for_longer_each_time_and_across_restarts(site, ada_pin):
    for _ in range(5):
        assert site.pins.check(1, "wrong", NOON).reason is Reason.WRONG_PIN
    pins = Site(site.settings).pins
    assert pins.check(1, ada_pin, NOON + timedelta(seconds=59)).reason is Reason.PIN_PAUSED
    assert pins.check(1, "wrong", NOON + timedelta(minutes=1)).reason is Reason.WRONG_PIN
    assert pins.check(1, ada_pin, NOON + timedelta(minutes=2)).reason is Reason.PIN_PAUSED
    assert pins.check(1, ada_pin, NOON + timedelta(minutes=3)).person == 1


def test_a_new_pin_replaces_the_old_and_ends_a_pause(site, ada_pin):
    for _ in range(5):
        site.pins.check(1, "wrong", NOON)
    assert site.pins.check(1, site.pins.renew(1), NOON).person == 1
    assert site.pins.check(1, ada_pin, NOON).person is None
