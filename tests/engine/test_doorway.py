import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from kiosk.access.outputs.outbox import Outbox
from kiosk.domain.decision import Decision, Outcome, Reason
from kiosk.domain.errors import KioskError
from kiosk.domain.events import Filter, Kind
from kiosk.domain.outputs import Alert, Means, Output
from kiosk.engine.office import people, rules
from kiosk.engine.office.outputs import add_output, remove_output
from kiosk.engine.site import Site
from kiosk.engine.watch import Watch
from kiosk.store.log import Detail
from kiosk.store.transaction import PERSON
from tests.servers import until

MONDAY = datetime(2027, 1, 4, 12, tzinfo=UTC)
MATCH = Decision(Outcome.GRANTED, Reason.MATCH, 1)
STRANGER = Decision(Outcome.DENIED, Reason.NO_MATCH, 1)


def conclude(site, decision, seconds=0):
    return site.doorway.conclude(Detail(decision), now=MONDAY + timedelta(seconds=seconds)).decision.reason


def pin(site, typed, seconds=0, number=1):
    return site.doorway.try_pin(number, typed, MONDAY + timedelta(seconds=seconds)).decision.reason


@pytest.fixture
def relay(site, board):
    add_output(site.store, "test", Output("Strike", Means.RELAY, board.port, 1))
    rules.set_door(site.store, "test", None, unlock_s="0.5")
    return board


@pytest.fixture
def alerts(site, hook, certificate):
    add_output(site.store, "test", Output("Guard", Means.WEBHOOK, hook.url, None), certificate[0])
    return lambda: [(told["event_type"], told["member"]) for told in (json.loads(body) for _, body in hook.heard)]


@pytest.mark.parametrize(
    ("details", "reason"),
    [
        ({"starts": "2027-01-04", "expires": "2027-01-04"}, "match"),
        ({"suspended": "yes"}, "suspended"),
        ({"starts": "2027-01-05"}, "not_yet"),
        ({"expires": "2027-01-03"}, "expired"),
        ({"visitor": "yes", "groups": "everyone", "starts": "2027-01-03"}, "expired"),
        ({"groups": "nowhere"}, "not_this_door"),
        ({"groups": "Cleaners"}, "outside_hours"),
        ({"groups": "cleaners; staff"}, "match"),
    ],
)
def test_the_rules_hold_for_biometrics_and_for_the_pin_alike(site, ada_pin, details, reason):
    store = site.store
    rules.set_door(store, "test", None, time_zone="america/new york")  # where it is seven in the morning
    for name, hours in (("Cleaners", "mon-fri 11:00-13:00"), ("Staff", "mon-fri 7:00-18:00")):
        rules.set_schedule(store, "test", name, hours)
        rules.set_group(store, "test", name, "main door", name)
    rules.set_group(store, "test", "Nowhere", "none", None)
    people.edit(store, "test", "Ada", people.Details(**details))
    assert (conclude(site, MATCH), pin(site, ada_pin)) == (reason, reason.replace("match", "pin"))


def test_a_holiday_shuts_a_schedule_and_what_is_in_use_cannot_be_removed(site):
    rules.set_schedule(site.store, "test", "Office", "mon-fri 0:00-24:00")
    rules.set_group(site.store, "test", "everyone", None, "office")
    rules.add_holiday(site.store, "test", "4 Jan 2027", "")
    assert conclude(site, MATCH) is Reason.OUTSIDE_HOURS
    with pytest.raises(KioskError, match="in use by everyone"):
        rules.remove_schedule(site.store, "test", "Office")


def test_without_the_networks_a_lock_takes_the_pin_too(site, relay, ada_pin):
    assert conclude(site, MATCH) is Reason.PIN_NEEDED
    assert relay.commands() == []
    assert pin(site, ada_pin, 5) is Reason.MATCH_AND_PIN
    until(lambda: relay.commands() == ["on", "off"])
    with site.store.change("test") as change:
        change.records.put(PERSON, 1, replace(change.site.person("1"), networks="a pair"))
    assert conclude(site, MATCH) is Reason.MATCH


def test_a_door_that_demands_both_takes_them_in_either_order_from_one_person_in_good_time(site, ada_pin):
    rules.set_door(site.store, "test", None, with_pin="yes")
    _, bens = people.add(site.store, "test", people.Details("Ben"))
    assert [pin(site, ada_pin), conclude(site, MATCH, 10), conclude(site, MATCH, 11)] == [
        "biometrics_needed",
        "match_and_pin",
        "pin_needed",
    ]
    assert [pin(site, bens, 12, number=2), conclude(site, MATCH, 13)] == ["biometrics_needed", "pin_needed"]
    assert [pin(site, ada_pin, 100), pin(site, ada_pin, 101)] == ["biometrics_needed"] * 2


@pytest.mark.parametrize("setting", ["desk", "lockdown"])
def test_a_desk_and_a_door_in_lockdown_move_no_lock(site, relay, ada_pin, setting):
    if setting == "desk":
        rules.set_door(site.store, "test", None, role="Desk")
        with pytest.raises(KioskError, match="never unlocks"):
            site.doorway.unlock("test")
    else:
        rules.lock_down(site.store, "test", None, True)
    assert pin(site, ada_pin) in (Reason.DESK, Reason.LOCKED_DOWN)
    site.doorway.release()[0].result()
    assert relay.commands() == ["off"]


def test_a_grant_that_cannot_be_logged_moves_no_lock(site, relay, ada_pin, monkeypatch):
    monkeypatch.setattr("kiosk.store.audit.append", lambda *_: (_ for _ in ()).throw(KioskError("disk full")))
    with pytest.raises(KioskError):
        pin(site, ada_pin)
    site.doorway.release()[0].result()
    assert relay.commands() == ["off"]


def test_five_denials_pause_biometrics_across_a_restart_but_not_the_pin(site, ada_pin, alerts):
    advice, walked_off = (Decision(Outcome.INCONCLUSIVE, reason) for reason in (Reason.TOO_DARK, Reason.ABANDONED))
    for decision in (*[STRANGER] * 4, MATCH, *[STRANGER, advice, walked_off] * 4):
        conclude(site, decision)
    assert site.doorway.paused_s(MONDAY) == 0
    conclude(site, STRANGER)
    assert [Site(site.settings).doorway.paused_s(MONDAY + timedelta(seconds=s)) for s in (0, 29, 30)] == [30, 1, 0]
    assert pin(site, ada_pin) is Reason.PIN
    for _ in range(5):
        conclude(site, STRANGER, 40)
    assert site.doorway.paused_s(MONDAY + timedelta(seconds=40)) == 60
    until(lambda: alerts() == [("lock_out", None)] * 2)


def test_a_duress_pin_needs_somewhere_to_alert_then_opens_like_any_other(site, ada_pin, request):
    with pytest.raises(KioskError, match="alert nobody"):
        people.set_duress_pin(site.store, "test", "Ada")
    alerts = request.getfixturevalue("alerts")
    duress = people.set_duress_pin(site.store, "test", "Ada")
    usual, forced = (site.doorway.try_pin(1, typed).decision for typed in (ada_pin, duress))
    assert usual == forced
    assert forced.person == 1
    until(lambda: alerts() == [("duress", 1)])
    with pytest.raises(KioskError, match="would then alert nobody"):
        remove_output(site.store, "test", "guard")


def test_open_hours_hold_the_relay_until_they_end_or_a_lockdown_begins(site, relay):
    rules.set_schedule(site.store, "test", "Shop", "mon 12:00-13:00")
    rules.set_door(site.store, "test", None, open_hours="shop", time_zone="UTC")
    watch = Watch(site, list)
    for seconds, commands in ((-1, 0), (0, 1), (5, 1), (25, 2), (3600, 3), (0, 4)):
        watch.tend_lock(MONDAY + timedelta(seconds=seconds))
        until(lambda commands=commands: len(relay.commands()) == commands)
    rules.lock_down(site.store, "test", None, True)
    watch.tend_lock(MONDAY)
    until(lambda: relay.commands() == ["on", "on", "off", "on", "off"])
    assert len(site.log.find(Filter((Kind.SYSTEM,)), 9)) == 4


def test_a_dead_device_a_full_disk_and_an_overdue_backup_each_alert_once(site, alerts, monkeypatch):
    watch, now = Watch(site, lambda: ["Camera 0 was not found."]), datetime.now(UTC)
    watch.look_around(now)
    assert watch.troubles == []
    monkeypatch.setattr("kiosk.engine.health.LEAST_FREE_BYTES", 10**18)
    for minutes in (0, 1):
        watch.look_around(now + timedelta(days=8, minutes=minutes))
    until(lambda: len(alerts()) == 3)
    logged = sorted(event.what for event in site.log.find(Filter((Kind.ALERT,)), 9))
    assert logged == sorted(alert for alert, _ in alerts()) == ["dead_device", "full_disk", "overdue_backup"]


def test_a_duress_alert_goes_out_though_the_disk_is_full_and_the_door_stays_shut(site, alerts, monkeypatch):
    duress = people.set_duress_pin(site.store, "test", "Ada")
    monkeypatch.setattr(site.store.copy, "write", lambda **_: (_ for _ in ()).throw(KioskError("disk full")))
    with pytest.raises(KioskError):
        site.doorway.try_pin(1, duress)
    until(lambda: alerts() == [("duress", 1)])


def test_an_alert_that_could_not_be_delivered_is_sent_again_even_after_a_restart(site, alerts, hook):
    hook.status = 503
    site.doorway.site()
    assert "503" in site.doorway.alert(Alert.DURESS, "", 1)[0].result()
    hook.status, restarted = 200, Site(site.settings)
    Watch(restarted, list).look_around(datetime.now(UTC) + timedelta(minutes=1))
    until(lambda: len(alerts()) == 2 and not restarted.doorway.failures())
    assert len({json.loads(body)["id"] for _, body in hook.heard}) == 1
    assert Outbox(site.store.copy).due(datetime.now(UTC) + timedelta(minutes=9)) == []


def test_a_lockdown_sends_nothing_to_a_script_that_would_open_on_any_message(site, relay, tmp_path):
    add_output(site.store, "test", Output("Script", Means.COMMAND, f"touch {tmp_path}/opened", 1))
    site.doorway.site()
    assert [sent.result() for sent in site.doorway.release()] == [None]
    assert (relay.commands(), (tmp_path / "opened").exists()) == (["off"], False)
