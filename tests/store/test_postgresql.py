"""A server that is frozen, or slow, and a door that must go on meanwhile."""

import os
import signal
import subprocess
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import event

from kiosk.admin import people
from kiosk.domain.changes import Details
from kiosk.domain.errors import KioskError
from kiosk.domain.events import Event, Filter, Kind
from tests.store.test_store import run_sql

THAWS_AFTER_S = 40  # so that a call which hangs fails its test, and does not hold up the rest


@contextmanager
def frozen(postgres):
    """SIGSTOP for each of this server's processes. What is inside must end while they are stopped."""
    first = (postgres._data / "postmaster.pid").read_text().split()[0]
    os.kill(int(first), signal.SIGSTOP)
    children = subprocess.run(["pgrep", "-P", first], capture_output=True, text=True).stdout.split()

    def send(number):
        subprocess.run(["kill", f"-{number}", first, *children], capture_output=True)

    send("STOP")
    thaw = threading.Timer(THAWS_AFTER_S, send, ["CONT"])
    thaw.start()
    try:
        yield
        assert thaw.is_alive()
    finally:
        thaw.cancel()
        send("CONT")


def test_with_the_server_frozen_a_sync_and_a_command_fail_and_no_event_is_lost(kiosk, site, address, postgres):
    site.store.sync()
    site.log.add(waiting := Event(Kind.SYSTEM, "waiting", 1))
    with frozen(postgres):
        site.store.sync()
        assert "shared database" in str(site.store.trouble)
        assert kiosk("people", "add", "Ben").status == 2
    site.store.sync()
    assert (site.store.trouble, site.roster.names()) == (None, {1: "Ada"})
    assert [found.uid for found in site.log.find(Filter((Kind.SYSTEM,)), 9)] == [waiting.uid]


def test_a_change_whose_commit_is_not_answered_says_that_it_may_stand(site, address, postgres):
    change = site.store.change("test")
    change.__enter__().log("something")
    with frozen(postgres), pytest.raises(KioskError, match="stopped answering; the change may have been stored"):
        change.__exit__(None, None, None)


def test_a_slow_answer_from_a_live_server_is_waited_for(site, address):
    assert run_sql(site.store.master, "SELECT 1 FROM pg_sleep(5)") == [(1,)]


def test_the_copy_is_free_whenever_a_sync_asks_the_server_anything(site, join):
    back, free = join("Back"), []
    people.add(site.store, "test", Details("Ben"))

    @event.listens_for(back.store.master._engine, "before_cursor_execute")
    def write_to_the_copy(*_):
        with back.store.copy.write(hurried=True):
            free.append(True)

    back.store.sync()
    assert (back.store.trouble, len(back.roster.names()), bool(free)) == (None, 2, True)


def test_a_door_leaves_signs_of_life_while_changes_keep_coming(site, join, monkeypatch):
    class Clock(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.now(zone) + timedelta(seconds=ahead_s)

    back = join("Back")
    run_sql(site.store.master, "UPDATE notes SET at = at - interval '1 hour'")
    monkeypatch.setattr("kiosk.store.store.datetime", Clock)
    for ahead_s in (10, 20, 30):
        people.add(site.store, "test", Details(f"After {ahead_s} s"))
        back.store.sync()
    [(heard,)] = run_sql(site.store.master, "SELECT at FROM notes WHERE name = 'door 2 is alive'")
    assert datetime.now(UTC) - heard.replace(tzinfo=UTC) < timedelta(minutes=30)
