from datetime import UTC, datetime, timedelta

import pytest

from kiosk.admin import people
from kiosk.domain.changes import Details
from kiosk.domain.decision import Reason
from kiosk.domain.errors import KioskError
from kiosk.domain.events import Filter, Kind
from kiosk.domain.settings import Settings
from kiosk.recognition.recogniser import Recogniser
from kiosk.recognition.recordings import read_sample
from kiosk.store.sharing import join_site, move_site, parse_url, revoke_door
from kiosk.store.site import Site
from tests.doors import running, try_pin
from tests.media import persona
from tests.servers import PASSPHRASE
from tests.store.test_store import run_sql, stored_bytes


def attempts_at(site, door):
    return [event.uid for event in site.log.every(Filter((Kind.ATTEMPT,), door=door))]


def test_someone_enrolled_at_one_door_enters_at_another(site, join, vision):
    back = join("Back")
    assert Recogniser(back).identify(read_sample(persona("ada", 6), vision)).person == 1


def test_erasure_reaches_another_doors_own_copy(site, join):
    back = join("Back")
    [(sealed,)] = run_sql(back.store.copy, "SELECT sealed FROM records WHERE kind = 'templates'")
    assert any(sealed[at : at + 20] in stored_bytes(back.settings.home) for at in (5000, 5020))
    people.remove(site.store, "test", 1)
    back.store.sync()
    assert not any(sealed[at : at + 20] in stored_bytes(back.settings.home) for at in (5000, 5020))
    assert back.roster.is_empty()


def test_cut_off_a_door_works_for_72_hours_and_then_uploads_each_event_once(site, join, postgres, ada_pin, monkeypatch):
    home, now = join("Back").settings.home, datetime.now(UTC)
    postgres.stop()
    try:
        back = Site(Settings(home=home))
        back.store.sync()
        tried = [try_pin(back, 1, ada_pin, now + timedelta(hours=hours)) for hours in (0, 71.9, 72.1, -1)]
        with pytest.raises(KioskError, match="shared database"):
            people.add(back.store, "test", Details("Ben"))
    finally:
        postgres.start()
    assert [attempt.decision.reason for attempt in tried] == ["pin", "pin", "cut_off_too_long", "cut_off_too_long"]
    with monkeypatch.context() as killed:  # between the upload and its being noted
        killed.setattr("kiosk.store.audit.prune", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            back.store.sync()
    back.store.sync()
    assert sorted(attempts_at(site, 2)) == sorted(attempt.event.uid for attempt in tried)
    assert run_sql(back.store.copy, "SELECT id FROM events") == []
    assert "events verify" in site.log.verify()
    back.close()


def test_events_that_were_tampered_with_at_a_door_are_reported_once(site, join, ada_pin):
    back = join("Back")
    for _ in range(3):
        try_pin(back, 1, ada_pin)
    run_sql(back.store.copy, "DELETE FROM events WHERE id = 2")
    for _ in range(2):
        back.store.sync()
    assert [event.what for event in site.log.find(Filter((Kind.SYSTEM,)), 9)] == ["tampering"]


def test_a_revoked_door_erases_its_copy_and_the_others_take_the_new_key(site, join, ada_pin):
    back, side = join("Back"), join("Side")
    old_key = back.store.copy.keys.read()
    revoke_door(site.store, "back", "test")
    for door in (back, side):
        door.store.sync()
    assert (back.roster.is_empty(), try_pin(back, 1, ada_pin).decision.person) == (True, None)
    with running(back) as door:
        assert door.view.shut is Reason.REVOKED
    assert side.store.copy.keys.read() == site.store.copy.keys.read() != old_key
    assert [try_pin(door, 1, ada_pin).decision.person for door in (side, join("New"))] == [1, 1]
    with pytest.raises(KioskError, match="only the machine that moved"):
        revoke_door(side.store, "new", "test")


def test_a_door_that_meets_a_newer_schema_says_so_and_keeps_its_events(site, join, ada_pin):
    back = join("Back")
    run_sql(site.store.master, "UPDATE alembic_version SET version_num = '9999'")
    before = [run_sql(site.store.master, f"SELECT * FROM {table}") for table in ("site", "records", "notes", "events")]
    assert try_pin(back, 1, ada_pin).decision.person == 1
    back.store.sync()
    assert "upgrade Kiosk" in str(back.store.trouble)
    assert [
        run_sql(site.store.master, f"SELECT * FROM {table}") for table in ("site", "records", "notes", "events")
    ] == before
    assert len(run_sql(back.store.copy, "SELECT id FROM events")) == 1


def test_joining_and_moving_refuse_what_would_lose_or_expose_a_site(site, address, tmp_path):
    other = Site(Settings(home=tmp_path / "other"))
    refusals = {
        "not the passphrase": lambda: join_site(
            other.store, parse_url(address), "a wrong guess", "Back", "door", "test"
        ),
        "holds a site, which joining": lambda: join_site(
            site.store, parse_url(address), PASSPHRASE, "Back", "door", "test"
        ),
        "holds a site already": lambda: move_site(other.store, parse_url(address), PASSPHRASE, "test"),
        "without TLS": lambda: parse_url(f"{address}&sslmode=prefer"),
        "certificate": lambda: move_site(other.store, parse_url(address.partition("?")[0]), PASSPHRASE, "test"),
    }
    for cause, attempt in refusals.items():
        with pytest.raises(KioskError, match=cause):
            attempt()
    assert not other.store.master.is_shared


def test_the_first_door_can_be_revoked_too(site, join, ada_pin):
    revoke_door(join("Back").store, "1", "test")
    site.store.sync()
    assert (site.roster.is_empty(), try_pin(site, 1, ada_pin).decision.person) == (True, None)


def test_a_door_follows_a_database_that_was_restored_from_an_earlier_state(site, join):
    back, shared = join("Back"), ("site", "records", "events")
    for table in shared:
        run_sql(site.store.master, f"CREATE TABLE saved_{table} AS SELECT * FROM {table}")
    for name in ("Lost", "Lost too"):
        people.add(site.store, "test", Details(name))
    back.store.sync()
    assert len(back.roster.names()) == 3  # and so they are in its memory, as in a running door's
    for table in shared:
        run_sql(site.store.master, f"DELETE FROM {table}; INSERT INTO {table} SELECT * FROM saved_{table}")
    people.add(site.store, "test", Details("Since"))
    back.store.sync()
    assert back.roster.names() == site.roster.names() == {1: "Ada", 2: "Since"}
