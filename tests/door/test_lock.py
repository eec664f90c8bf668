"""The lock under faults: a real keeper, on a pseudo-terminal that can be unplugged."""

import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from datetime import timedelta
from pathlib import Path

import psutil
import pytest

from kiosk.admin import rules
from kiosk.admin.lockdown import begin_lockdown, end_lockdown
from kiosk.admin.outputs import add_output
from kiosk.cli import doors
from kiosk.domain.decision import Reason
from kiosk.domain.errors import KioskError
from kiosk.domain.events import Filter, Kind
from kiosk.domain.outputs import Means, Message, Output
from kiosk.door.events import Instruction
from kiosk.door.health import troubles
from kiosk.door.outputs.lines import Lines
from kiosk.door.service import DoorService, give_order
from kiosk.store.door_lock import DoorRunningError
from kiosk.store.store import Store
from tests.doors import MONDAY, running
from tests.servers import Board, until

pytestmark = pytest.mark.slow


class UsbBoard:
    """A board behind a stable name, as under /dev/serial/by-id."""

    def __init__(self, name):
        self.name, self.board = name, None

    def plug(self):
        self.board = Board()
        self.name.symlink_to(self.board.port)

    def unplug(self):
        self.name.unlink()
        for end in self.board.ends:
            os.close(end)


@pytest.fixture
def usb(site, tmp_path):
    board = UsbBoard(tmp_path / "usb-relay")
    board.plug()
    add_output(site.store, "test", Output("Strike", Means.RELAY, str(board.name), 1))
    rules.set_door(site.store, "test", None, unlock_s=60)
    yield board
    with suppress(FileNotFoundError):
        board.unplug()


def keeper(of=None):
    [found] = [child for child in psutil.Process(of).children() if "relay_keeper" in " ".join(child.cmdline())]
    return found


def trouble_words(site):
    return " ".join(trouble.words for trouble in troubles(site.store, MONDAY) if "backup" not in trouble.words)


def test_commands_to_one_relay_arrive_in_the_order_in_which_they_were_given(board):
    lines, relay = Lines(lambda _: None), Output("Strike", Means.RELAY, board.port, 1)
    for event in ("unlock", "release") * 150:
        lines.send(relay, Message(event, 1, "Main door", 60), time.monotonic() + 60)
    until(lambda: len(board.commands()) == 300)
    lines.close()
    assert board.commands() == ["on", "off"] * 150


@pytest.mark.parametrize("how", ["kill", "kill its group", "stop its service"])
def test_a_relay_is_released_when_the_program_is_killed_in_mid_pulse(usb, how):
    program = subprocess.Popen([sys.executable, "-m", "kiosk", "doors", "unlock"], start_new_session=True)
    until(lambda: usb.board.commands() == ["on"])
    if how == "stop its service":
        keeper(program.pid).terminate()
    else:
        (os.kill if how == "kill" else os.killpg)(program.pid, signal.SIGKILL)
    until(lambda: usb.board.commands()[:2] == ["on", "off"])
    program.kill()
    program.wait()


def test_a_relay_that_was_on_when_both_programs_died_is_reported_and_released_at_the_next_start(site, usb, start_door):
    program = subprocess.Popen([sys.executable, "-m", "kiosk", "doors", "unlock"])
    until(lambda: usb.board.commands() == ["on"])
    program.send_signal(signal.SIGSTOP)
    keeper(program.pid).kill()
    program.kill()
    program.wait()
    assert "may be unlocked" in trouble_words(site)
    start_door()
    until(lambda: usb.board.commands() == ["on", "off"] and "unlocked" not in trouble_words(site))


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_a_relay_is_released_and_an_alert_raised_when_its_keeper_dies_or_hangs(usb, alerts, door, ada_pin, fate):
    assert door.enter_pin(1, ada_pin).decision.person == 1
    keeper().send_signal(fate)
    until(lambda: usb.board.commands() == ["off", "on", "off"] and ("stuck_lock", None) in alerts())


def test_a_relay_that_vanishes_during_an_unlock_raises_an_alert_and_is_released_when_it_is_back(
    site, usb, alerts, door, ada_pin
):
    door.enter_pin(1, ada_pin)
    usb.unplug()
    until(lambda: ("stuck_lock", None) in alerts() and "may be unlocked" in trouble_words(site))
    assert not any("/dev/pts" in str(path.readlink()) for path in Path(f"/proc/{keeper().pid}/fd").iterdir())
    usb.plug()
    until(lambda: usb.board.commands() == ["off"] and not trouble_words(site))


def test_the_first_unlock_after_a_replug_arrives(usb, door, ada_pin):
    until(usb.board.commands)
    usb.unplug()
    usb.plug()
    assert door.enter_pin(1, ada_pin).decision.person == 1
    assert usb.board.commands() == ["on"]


def test_with_a_dead_relay_nobody_is_told_to_come_in_and_an_alert_is_raised(site, usb, alerts, hook, door, ada_pin):
    add_output(site.store, "test", Output("Script", Means.COMMAND, "true", 1))
    until(usb.board.commands)
    usb.unplug()
    assert door.enter_pin(1, ada_pin).decision.reason is Reason.LOCK_FAILED
    assert [(e.what, e.outcome) for e in site.log.find(Filter((Kind.ATTEMPT,)), 9)] == [("lock_failed", "inconclusive")]
    until(lambda: alerts() == [("output_failed", None)] and "Strike failed" in trouble_words(site))


def test_an_unlock_is_in_the_log_before_it_is_sent(site, home, door, ada_pin, tmp_path):
    script = (
        "import sqlite3, sys; _, db, sql, out = sys.argv; print(*sqlite3.connect(db).execute(sql), file=open(out, 'w'))"
    )
    query = "SELECT what, member FROM events ORDER BY id DESC LIMIT 1"
    command = f'{sys.executable} -c "{script}" {home}/kiosk.db "{query}" {tmp_path}/seen'
    add_output(site.store, "test", Output("Script", Means.COMMAND, command, 1))
    door.enter_pin(1, ada_pin)
    assert until(lambda: (tmp_path / "seen").exists() and (tmp_path / "seen").read_text()) == "('unlock', 1)\n"


def test_a_grant_that_cannot_be_logged_moves_no_lock(site, home, relay, door, ada_pin):
    with closing(sqlite3.connect(home / "kiosk.db")) as database, database:
        database.execute("UPDATE site SET chain = x'00'")
    with pytest.raises(KioskError, match="tampered"):
        door.enter_pin(1, ada_pin)
    assert until(relay.commands) == ["off"]
    assert "tampered" in trouble_words(site)


@pytest.fixture
def open_hours(site, usb):
    rules.set_schedule(site.store, "test", "Shop", "mon 12:00-13:00")
    rules.set_door(site.store, "test", None, open_hours="shop", time_zone="UTC")


def test_open_hours_hold_the_relay_until_they_end_or_a_lockdown_begins(site, usb, open_hours, door, clock):
    for seconds, commands in ((0, 2), (25, 3), (3600, 4), (7 * 86400, 5)):
        clock.now = MONDAY + timedelta(seconds=seconds)
        until(lambda commands=commands: len(usb.board.commands()) == commands)
    begin_lockdown(site.store, "test", None)
    until(lambda: usb.board.commands() == ["off", "on", "on", "off", "on", "off"])
    until(lambda: len(site.log.find(Filter((Kind.SYSTEM,)), 9)) == 4)


def test_open_hours_go_on_after_a_replug(usb, open_hours, door):
    until(lambda: door.view.stands_open and usb.board.commands() == ["off", "on"])
    usb.unplug()
    until(lambda: not door.view.stands_open)
    usb.plug()
    until(lambda: door.view.stands_open and usb.board.commands() == ["off", "on"])


def test_no_second_program_takes_the_door_and_its_orders_leave_open_hours_alone(site, usb, open_hours):
    rules.set_schedule(site.store, "test", "Shop", "daily 0:00-24:00")
    rules.set_door(site.store, "test", None, unlock_s=0.5)
    with running(site):
        until(lambda: usb.board.commands() == ["off", "on"])
        with pytest.raises(DoorRunningError, match="running on this site already"):
            DoorService(site.store)
        for command in (["outputs", "test", "Strike"], ["doors", "unlock"]):
            subprocess.run([sys.executable, "-m", "kiosk", *command], check=True)
        time.sleep(1.5)  # past the end of both pulses
        assert usb.board.commands()[:4] == ["off", "on", "on", "on"]
        assert usb.board.commands().count("off") == 1
        with pytest.raises(KioskError, match="no output called Gate"):
            give_order(site.store, Instruction.TEST_OUTPUT, "test", "Gate")


def test_a_lockdown_sends_nothing_to_a_script_that_would_open_on_any_message(site, relay, start_door, tmp_path):
    add_output(site.store, "test", Output("Script", Means.COMMAND, f"touch {tmp_path}/opened", 1))
    door = start_door()
    begin_lockdown(site.store, "test", None)
    until(lambda: door.view.shut and relay.commands() == ["off", "off"])
    start_door()
    assert not (tmp_path / "opened").exists()


def test_pins_and_a_lockdown_work_while_another_program_holds_the_database(site, home, usb, door, ada_pin):
    with closing(sqlite3.connect(home / "kiosk.db", isolation_level=None)) as importer:
        importer.execute("BEGIN IMMEDIATE")
        assert [door.enter_pin(1, typed).decision.reason for typed in ("wrong", ada_pin)] == ["wrong_pin", "pin"]
        begin_lockdown(site.store, "test", None)
        until(lambda: usb.board.commands() == ["off", "on", "off"])
        assert door.enter_pin(1, ada_pin).decision.reason is Reason.LOCKED_DOWN
    site.store.sync()
    logged = [event.what for event in site.log.find(Filter(), 99) if event.id > 4]
    assert {"wrong_pin", "unlock", "pin", "lock down", "locked_down"} <= set(logged)
    assert "events verify" in site.log.verify()
    assert (site.store.rules().door("1").locked_down, list(home.glob("spool/*"))) == (True, [])
    end_lockdown(site.store, "test", None)
    assert door.enter_pin(1, ada_pin).decision.person == 1


def test_an_unlock_for_a_running_door_does_not_wait_for_the_sites_database(site, usb, monkeypatch):
    with running(site):
        until(lambda: usb.board.commands() == ["off"])
        sync, here = Store.sync, threading.current_thread()

        def sync_elsewhere(store):
            assert threading.current_thread() is not here
            sync(store)

        monkeypatch.setattr(Store, "sync", sync_elsewhere)
        doors.unlock()
        assert usb.board.commands()[:2] == ["off", "on"]
