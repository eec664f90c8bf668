from dataclasses import replace
from datetime import timedelta

import pytest

from kiosk.admin import people, rules
from kiosk.admin.lockdown import begin_lockdown
from kiosk.domain.access import Role
from kiosk.domain.changes import Details
from kiosk.domain.decision import Decision, Outcome, Reason
from kiosk.domain.errors import KioskError
from kiosk.door.events import Credential, Instruction, PersonLeft
from kiosk.door.health import troubles
from kiosk.store.log import Detail
from kiosk.store.transaction import PERSON
from kiosk.text.changes import parse_details
from kiosk.text.dates import parse_days
from tests.damage import damage
from tests.doors import MONDAY
from tests.servers import until

MATCH = Detail(Decision(Outcome.GRANTED, Reason.MATCH, 1))


def match(door):
    return door.present_biometrics(MATCH).decision.reason


def pin(door, typed, number=1):
    return door.enter_pin(number, typed).decision.reason


@pytest.mark.parametrize(
    ("details", "reason"),
    [
        ({"starts": "2027-01-04", "expires": "2027-01-04"}, "match"),
        ({"suspended": "yes"}, "suspended"),
        ({"starts": "2027-01-05"}, "not_yet"),
        ({"expires": "2027-01-03"}, "expired"),
        ({"expires": "2027-01-04 06:59"}, "expired"),
        ({"visitor": "yes", "groups": "staff", "starts": "2027-01-03"}, "expired"),
        ({"groups": "nowhere"}, "not_this_door"),
        ({"groups": "Cleaners"}, "outside_hours"),
        ({"groups": "cleaners; staff"}, "match"),
    ],
)
def test_the_rules_hold_for_biometrics_and_for_the_pin_alike(site, door, ada_pin, details, reason):
    store = site.store
    rules.set_door(store, "test", None, time_zone="america/new york")  # where it is seven in the morning
    for name, hours in (("Cleaners", "mon-fri 11:00-13:00"), ("Staff", "mon-fri 7:00-18:00")):
        rules.set_schedule(store, "test", name, hours)
        rules.set_group(store, "test", name, doors=(1,), schedule=name)
    rules.set_group(store, "test", "Nowhere", doors=())
    people.edit(store, "test", 1, parse_details(**details))
    assert (match(door), pin(door, ada_pin)) == (reason, reason.replace("match", "pin"))


@pytest.fixture
def office_hours(site):
    rules.set_door(site.store, "test", None, time_zone="UTC")
    rules.set_schedule(site.store, "test", "Office", "mon-fri 0:00-24:00")
    rules.set_group(site.store, "test", "everyone", schedule="office")


def test_a_holiday_shuts_a_schedule_and_what_is_in_use_cannot_be_removed(site, office_hours, door):
    rules.add_holiday(site.store, "test", parse_days("4 Jan 2027"), "")
    assert match(door) is Reason.OUTSIDE_HOURS
    with pytest.raises(KioskError, match="in use by everyone"):
        rules.remove_schedule(site.store, "test", "Office")


@pytest.mark.parametrize("kind", ["holiday", "schedule", "group", "door", "person", "pin", "guesses", "output"])
def test_a_damaged_record_keeps_the_door_shut_and_is_named(site, office_hours, relay, start_door, ada_pin, kind):
    rules.add_holiday(site.store, "test", parse_days("4 Jan 2027" if kind == "holiday" else "25 Dec 2027"), "")
    damage(site, kind)
    assert pin(start_door(), ada_pin) is Reason.DAMAGED_RECORD
    assert "on" not in relay.commands()
    if kind not in ("pin", "guesses"):  # which only the check of the whole database reads
        assert any(kind in trouble.words for trouble in troubles(site.store, MONDAY))


def test_a_damaged_holiday_ends_open_hours(site, relay, office_hours, door):
    rules.add_holiday(site.store, "test", parse_days("25 Dec 2027"), "")
    rules.set_door(site.store, "test", None, open_hours="office")
    until(lambda: relay.commands() == ["off", "on"])
    damage(site, "holiday")
    until(lambda: relay.commands() == ["off", "on", "off"])


def test_without_the_networks_a_lock_takes_the_pin_too(site, relay, door, ada_pin):
    assert match(door) is Reason.PIN_NEEDED
    assert "on" not in relay.commands()
    assert pin(door, ada_pin) is Reason.MATCH_AND_PIN
    until(lambda: relay.commands() == ["off", "on", "off"])
    with site.store.change("test") as change:
        change.records.put(PERSON, 1, replace(change.site.person("1"), networks="a pair"))
    assert match(door) is Reason.MATCH


def test_a_door_that_demands_both_takes_them_in_either_order_from_one_person(site, door, ada_pin):
    rules.set_door(site.store, "test", None, with_pin=True)
    _, bens = people.add(site.store, "test", Details("Ben"))
    assert [pin(door, ada_pin), match(door), match(door)] == ["biometrics_needed", "match_and_pin", "pin_needed"]
    assert [pin(door, bens, number=2), match(door)] == ["biometrics_needed", "pin_needed"]
    door.post(PersonLeft())
    assert [pin(door, ada_pin), pin(door, ada_pin)] == ["biometrics_needed"] * 2


@pytest.mark.parametrize(
    ("begun_after_s", "ended_after_s", "reason"),
    [(None, 30, "match_and_pin"), (None, 31, "pin_needed"), (29, 75, "match_and_pin"), (31, 35, "pin_needed")],
)
def test_the_second_factor_must_begin_within_30_seconds(
    site, door, clock, ada_pin, begun_after_s, ended_after_s, reason
):
    rules.set_door(site.store, "test", None, with_pin=True)
    pin(door, ada_pin)
    if begun_after_s:
        clock.now = MONDAY + timedelta(seconds=begun_after_s)
        door.begin(Credential.BIOMETRICS)
    clock.now = MONDAY + timedelta(seconds=ended_after_s)
    assert match(door) == reason


def test_starting_the_second_factor_again_and_again_keeps_no_first_one_alive(site, door, clock, ada_pin):
    rules.set_door(site.store, "test", None, with_pin=True)
    pin(door, ada_pin)
    claims = []
    for _ in range(10):
        clock.now += timedelta(seconds=20)
        claims.append(door.begin(Credential.BIOMETRICS).claim)
    assert claims == [1] * 8 + [None] * 2


@pytest.mark.parametrize("setting", ["desk", "lockdown"])
def test_a_desk_and_a_door_in_lockdown_move_no_lock(site, relay, start_door, ada_pin, setting):
    if setting == "desk":
        rules.set_door(site.store, "test", None, role=Role.DESK)
        with pytest.raises(KioskError, match="never unlocks"):
            start_door().order(Instruction.UNLOCK, "test")
    else:
        begin_lockdown(site.store, "test", None)
    assert pin(start_door(), ada_pin) in (Reason.DESK, Reason.LOCKED_DOWN)
    assert set(until(relay.commands)) == {"off"}


def test_a_clock_that_is_set_back_readmits_nobody_until_an_operator_trusts_it(site, start_door, clock, ada_pin):
    _, bens = people.add(site.store, "test", Details("Ben"))
    people.edit(site.store, "test", 1, parse_details(expires="2027-01-02"))
    assert pin(start_door(), ada_pin) is Reason.EXPIRED
    clock.now -= timedelta(days=3)
    door = start_door()
    assert [pin(door, ada_pin), pin(door, bens, number=2)] == [Reason.WRONG_CLOCK, Reason.PIN]
    assert any("trust-clock" in trouble.words for trouble in troubles(site.store, clock.now))
    door.order(Instruction.TRUST_CLOCK, "test")
    assert pin(door, ada_pin) is Reason.PIN
