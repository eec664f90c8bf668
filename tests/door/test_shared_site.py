"""Doors of a site in a real PostgreSQL."""

import json
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import psutil
import pytest

from kiosk.admin import listings, people, rules
from kiosk.admin.lockdown import begin_lockdown, end_lockdown
from kiosk.admin.outputs import add_output
from kiosk.domain.changes import Details
from kiosk.domain.decision import Reason
from kiosk.domain.errors import KioskError
from kiosk.domain.events import Filter, Kind
from kiosk.domain.outputs import Means, Output
from kiosk.door.health import troubles
from kiosk.runtime.supervisor import Supervisor
from kiosk.store.database import StoreError
from kiosk.text.changes import parse_details
from tests.doors import running, try_pin
from tests.servers import until
from tests.store.test_store import run_sql


@contextmanager
def supervised(site, door):
    supervisor = Supervisor(site.store, door)
    supervisor.start()
    try:
        yield supervisor
    finally:
        supervisor.stop()


def words(machine):
    machine.store.sync()
    return [trouble.words for trouble in troubles(machine.store, datetime.now(UTC))]


def test_with_the_server_frozen_a_duress_pin_opens_and_alerts_and_the_door_reports_its_silence(
    site, address, postgres, relay, alerts, start_door, clock
):
    duress, clock.now = people.set_duress_pin(site.store, "test", 1), datetime.now(UTC)
    door = start_door()
    server = psutil.Process(int(postgres.sql("postgres", "SELECT pg_read_file('postmaster.pid')")[0][0].split()[0]))
    with supervised(site, door):
        server.suspend()
        processes = [server, *server.children()]
        try:
            for process in processes:
                process.suspend()
            assert door.enter_pin(1, duress).decision.person == 1
            until(lambda: ("duress", 1) in alerts() and relay.commands() == ["off", "on", "off"])
            clock.now += timedelta(minutes=6)
            until(lambda: ("silent_door", None) in alerts())
        finally:
            for process in processes:
                process.resume()
        until(lambda: site.log.find(Filter((Kind.ATTEMPT,)), 1))
    assert relay.commands().count("on") == 1


def test_a_connected_door_whose_clock_is_two_days_slow_admits_no_expired_member(
    site, address, alerts, start_door, clock, ada_pin
):
    now = datetime.now(UTC)
    people.edit(site.store, "test", 1, parse_details(expires=str(now.astimezone().date() - timedelta(1))))
    clock.now = now - timedelta(days=2)
    site.store.clock = lambda: clock.now
    site.store.sync()
    door = start_door()
    assert door.enter_pin(1, ada_pin).decision.reason is Reason.WRONG_CLOCK
    with supervised(site, door):
        until(lambda: ("wrong_clock", None) in alerts())
    clock.now = datetime.now(UTC)
    assert (words(site), door.enter_pin(1, ada_pin).decision.reason) == ([], Reason.EXPIRED)


def test_a_door_that_locked_itself_down_shows_at_the_desk_and_is_freed_from_there(site, join, postgres, ada_pin):
    desk = join("Desk", "desk")
    postgres.stop()
    try:
        with pytest.raises(KioskError, match="only this door's own lockdown has begun"):
            begin_lockdown(site.store, "test", None)
        assert try_pin(site, 1, ada_pin).decision.reason is Reason.LOCKED_DOWN
    finally:
        postgres.start()
    site.store.sync()
    assert words(desk) == ["Main door is locked down"]
    assert listings.doors(desk)[0]["state"] == "locked down"
    assert end_lockdown(desk.store, "test", None).unheard == []
    site.store.sync()
    assert try_pin(site, 1, ada_pin).decision.person == 1


@pytest.mark.parametrize("change", [begin_lockdown, end_lockdown])
def test_a_lockdown_names_the_doors_that_it_has_not_reached(site, join, change):
    join("Back")
    run_sql(site.store.master, "UPDATE notes SET at = at - interval '2 minutes' WHERE name = 'door 2 is alive'")
    assert [door.name for door in change(site.store, "test", None).unheard] == ["Back"]


def test_a_desk_sees_another_doors_dead_relay(site, join, tmp_path):
    desk = join("Desk", "desk")
    add_output(site.store, "test", Output("Strike", Means.RELAY, str(tmp_path / "unplugged"), 1))
    with running(site) as door, supervised(site, door):
        assert until(lambda: words(desk))[0].startswith("Main door: Output Strike failed")


def test_a_suspension_reaches_a_running_door_and_its_events_come_back(site, join, ada_pin):
    back = join("Back")
    rules.set_group(site.store, "test", "everyone", doors=None)
    with running(back) as door, supervised(back, door):
        people.edit(site.store, "test", 1, Details(suspended=True))
        until(lambda: back.roster.find("Ada").suspended)
        assert door.enter_pin(1, ada_pin).decision.reason is Reason.SUSPENDED
        until(lambda: site.log.find(Filter((Kind.ATTEMPT,), door=2), 1))


def test_one_machine_alone_raises_the_alert_on_a_silent_door(site, join, alerts, hook):
    join("Back")
    desk = join("Desk", "desk")
    run_sql(site.store.master, "UPDATE notes SET at = at - interval '1 hour' WHERE name = 'door 2 is alive'")
    for machine in (site, desk):
        machine.store.sync()
        with running(machine) as door:
            Supervisor(machine.store, door).check_the_site()
    [told] = [json.loads(body) for _, body in until(lambda: hook.heard)]
    assert (told["event_type"], told["detail"][:20]) == ("silent_door", "Back has been silent")
    desk.store.sync()
    site.store.sync()
    assert len(site.log.find(Filter((Kind.ALERT,)), 9)) == 1


def test_a_desk_with_a_full_disk_still_locks_the_doors_down(site, join, ada_pin, monkeypatch):
    def refuse(**_):
        raise StoreError("the disk is full")

    desk = join("Desk", "desk")
    monkeypatch.setattr(desk.store.copy, "write", refuse)
    begin_lockdown(desk.store, "test", None)
    site.store.sync()
    assert try_pin(site, 1, ada_pin).decision.reason is Reason.LOCKED_DOWN
