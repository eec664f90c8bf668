from datetime import UTC, datetime, timedelta

import pytest

from kiosk.admin import operators, people, rules
from kiosk.domain.access import Guesses
from kiosk.domain.changes import Details
from kiosk.domain.decision import Decision, Evidence, Outcome, Reason
from kiosk.domain.errors import KioskError
from kiosk.domain.outputs import Alert
from kiosk.door.events import Credential
from kiosk.store.log import Detail
from kiosk.store.transaction import RecordKind
from tests.doors import MONDAY, running, try_pin
from tests.servers import until

MATCH = Decision(Outcome.GRANTED, Reason.MATCH, 1)
STRANGER = Decision(Outcome.DENIED, Reason.NO_MATCH, 1, evidence=Evidence(-9, -9, 2, 2, 7))
ADAS_FACE = Decision(Outcome.INCONCLUSIVE, Reason.VOICE_DISAGREES, 1, evidence=Evidence(20, -5, 2, 2, 7))


def pin(door, typed, number=1):
    return door.enter_pin(number, typed).decision.reason


def present(door, decision):
    return door.present_biometrics(Detail(decision)).decision.reason


def test_a_pin_opens_for_its_own_member_alone_and_is_not_stored(site, door, home, ada_pin):
    people.add(site.store, "test", Details("Ben"))
    assert [pin(door, ada_pin, number) for number in (1, 2, 3)] == [Reason.PIN, *[Reason.WRONG_PIN] * 2]
    assert pin(door, "") is Reason.WRONG_PIN
    assert not any(ada_pin.encode() in file.read_bytes() for file in home.glob("kiosk.db*"))


def test_guessing_is_paused_for_longer_each_time_and_across_restarts(either, ada_pin):
    start = datetime.now(UTC)  # a door compares the time with its last contact with the database
    tries = [*[("wrong", 0)] * 5, (ada_pin, 59), ("wrong", 60), (ada_pin, 120), (ada_pin, 180), ("wrong", 181)]
    reasons = []
    for typed, seconds in tries:
        reasons.append(try_pin(either, 1, typed, start + timedelta(seconds=seconds)).decision.reason)
        either.store.sync()
    assert reasons == [*["wrong_pin"] * 5, "pin_paused", "wrong_pin", "pin_paused", "pin", "wrong_pin"]


def test_a_new_pin_replaces_the_old_and_ends_a_pause(site, door, ada_pin):
    for _ in range(5):
        pin(door, "wrong")
    assert [pin(door, typed) for typed in (people.renew_pin(site.store, "test", 1), ada_pin)] == [
        "pin",
        "wrong_pin",
    ]


def test_guesses_at_several_doors_add_up_even_those_made_while_cut_off(site, join, ada_pin):
    back = join("Back")
    for machine, count in ((site, 3), (back, 2)):
        with running(machine) as door:
            assert {pin(door, "wrong") for _ in range(count)} == {Reason.WRONG_PIN}
    for machine in (site, back, site):
        machine.store.sync()
    assert [try_pin(machine, 1, ada_pin).decision.reason for machine in (site, back)] == [Reason.PIN_PAUSED] * 2


def test_the_guesses_that_release_0_2_had_not_sent_still_count(site, start_door, ada_pin):
    site.store.journal.write(values={RecordKind("unsent guesses", dict[str, Guesses]): {"1": Guesses(5, MONDAY)}})
    assert pin(start_door(), ada_pin) is Reason.PIN_PAUSED


@pytest.mark.parametrize("days", [-400, 400])
def test_a_clock_that_jumps_does_not_pause_a_pin_for_good(door, clock, ada_pin, days):
    for _ in range(5):
        pin(door, "wrong")
    clock.now += timedelta(days)
    assert pin(door, ada_pin) is Reason.PIN


def test_wrong_pins_at_many_numbers_pause_the_keypad_for_a_minute_and_no_grant_clears_them(
    site, alerts, start_door, clock, ada_pin
):
    door = start_door()
    assert {pin(door, "000000", number) for number in range(2, 11)} == {Reason.WRONG_PIN}
    assert [pin(door, ada_pin), pin(door, "000000", 11)] == [Reason.PIN, Reason.WRONG_PIN]
    until(lambda: alerts() == [("lock_out", None)])
    door = start_door()
    clock.now += timedelta(seconds=59)
    assert [pin(door, ada_pin), pin(door, "000000", 12)] == [Reason.KEYPAD_PAUSED] * 2
    assert present(door, MATCH) is Reason.MATCH
    clock.now += timedelta(seconds=1)
    assert [pin(door, ada_pin), pin(door, "000000", 13), pin(door, ada_pin)] == ["pin", "wrong_pin", "keypad_paused"]
    rules.set_door(site.store, "test", None, with_pin=True)
    assert [present(door, MATCH), pin(door, ada_pin)] == [Reason.PIN_NEEDED, Reason.MATCH_AND_PIN]


def test_five_denials_pause_biometrics_across_a_restart_but_not_the_pin(alerts, start_door, clock, ada_pin):
    door, walked_off = start_door(), Decision(Outcome.INCONCLUSIVE, Reason.ABANDONED)
    for decision in (*[STRANGER] * 4, MATCH, *[STRANGER, walked_off] * 4):
        present(door, decision)
    assert not door.begin(Credential.BIOMETRICS).paused
    present(door, STRANGER)
    door = start_door()
    assert [present(door, MATCH), pin(door, ada_pin)] == [Reason.PAUSED, Reason.PIN]
    pauses = []
    for seconds, denials in ((29, 0), (30, 5), (89, 0), (90, 0)):
        clock.now = MONDAY + timedelta(seconds=seconds)
        pauses.append(door.begin(Credential.BIOMETRICS).paused)
        for _ in range(denials):
            present(door, STRANGER)
    assert pauses == [True, False, True, False]
    until(lambda: alerts() == [("lock_out", None)] * 2)


def test_tries_at_one_member_count_against_them_whoever_else_comes_in_between(site, alerts, door, clock, ada_pin):
    people.add(site.store, "test", Details("Ben"))
    for _ in range(5):
        present(door, ADAS_FACE)
        assert [present(door, Decision(Outcome.GRANTED, Reason.MATCH, 2)), pin(door, ada_pin)] == ["match", "pin"]
    assert present(door, MATCH) is Reason.MEMBER_PAUSED
    until(lambda: alerts() == [("lock_out", 1)])
    clock.now += timedelta(minutes=1)
    assert present(door, MATCH) is Reason.MATCH


def test_a_stolen_pin_buys_no_more_tries_at_the_face_and_voice(site, door, ada_pin):
    rules.set_door(site.store, "test", None, with_pin=True)
    for _ in range(5):
        assert [pin(door, ada_pin), present(door, STRANGER)] == [Reason.BIOMETRICS_NEEDED, Reason.NO_MATCH]
    assert [pin(door, ada_pin), present(door, MATCH)] == [Reason.BIOMETRICS_NEEDED, Reason.MEMBER_PAUSED]


@pytest.mark.parametrize("name", ["Olga", "admin"])
def test_guessing_at_an_operators_password_raises_an_alert(site, name):
    operators.add_operator(site.store, "test", "Olga", "correct horse battery")
    raised = []
    for count in (0, 0, 0, 0, 1, 1):
        with pytest.raises(KioskError, match="wrong"):
            operators.sign_in(site, name, "a guess", lambda alert, _: raised.append(alert), MONDAY)
        assert raised == [Alert.LOCK_OUT] * count
