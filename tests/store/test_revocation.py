"""A door erases its copy on a signed notice, and on nothing else."""

import subprocess
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import make_url

from kiosk.admin import people
from kiosk.domain.access import Role
from kiosk.domain.changes import Details
from kiosk.domain.errors import KioskError
from kiosk.domain.events import Event, Filter, Kind
from kiosk.store import replica
from kiosk.store.custody import rotate_key
from kiosk.store.sharing import join_site, parse_url, revoke_door
from kiosk.store.transaction import DOOR
from tests.servers import PASSPHRASE
from tests.store.test_store import run_sql


@pytest.fixture
def dump(postgres, address, tmp_path):
    """Runs pg_dump, and returns a function that runs pg_restore --clean on that dump."""

    def run(program, *options):
        server = ["-h", "127.0.0.1", "-p", str(postgres.port), "-U", "admin", "-d", make_url(address).database]
        subprocess.run([postgres._programs / program, *server, *options], check=True)

    def take():
        run("pg_dump", "-Fc", "-f", tmp_path / "dump")
        return lambda *options, clean=True: run("pg_restore", *["--clean"] * clean, *options, tmp_path / "dump")

    return take


@pytest.fixture
def every_sync_is_due(monkeypatch):
    monkeypatch.setattr(replica, "_NOTED_EVERY", timedelta(0))


def state(door):
    """After a sync: its members, and whether it is level, cut off or revoked."""
    door.store.sync()
    trouble = door.store.trouble
    return list(door.roster.names().values()), trouble and ("revoked" if "revoked" in str(trouble) else "cut off")


def join_again(door, address, name="Back"):
    return join_site(door.store, parse_url(address), PASSPHRASE, name, Role.DOOR, "test")


def revoke_as_release_0_2_did(site, which):
    with site.store.change("test") as change:
        door = change.site.door(which)
        change.records.put(DOOR, door.number, replace(door, revoked=True))
        if door.login:
            tables = "site, records, notes, events, alembic_version"
            change.records.connection.exec_driver_sql(f"REVOKE ALL ON {tables} FROM {door.login}")
    rotate_key(site.store, "test")


def test_a_door_keeps_its_copy_through_each_stage_of_pg_restore_and_then_goes_on(site, join, dump, every_sync_is_due):
    back = join("Back")
    restore = dump()
    back.log.add(waiting := Event(Kind.SYSTEM, "waiting", 2))
    restore("--schema-only", "--no-acl")
    assert [state(site), state(back)] == [(["Ada"], "cut off")] * 2
    for table in ("alembic_version", "site"):  # as a restore with several jobs may
        restore("--data-only", "--table", table, clean=False)
        assert [state(site), state(back)] == [(["Ada"], "cut off")] * 2
    with pytest.raises(KioskError, match="no record of this machine"):
        people.add(site.store, "test", Details("Ben"))
    restore("--no-acl")
    assert [state(site), state(back)] == [(["Ada"], None), (["Ada"], "cut off")]
    assert "run kiosk site join" in str(back.store.trouble)
    assert not back.store.is_stale(datetime.now(UTC))
    restore()
    assert state(back) == (["Ada"], None)
    assert [event.uid for event in site.log.find(Filter((Kind.SYSTEM,)), 9)] == [waiting.uid]


def test_a_door_whose_rights_are_lost_gets_its_place_back_by_joining_again(site, address, join, dump):
    back = join("Back")
    dump()("--no-acl")
    assert state(back) == (["Ada"], "cut off")
    assert (join_again(back, address).number, state(back)) == (2, (["Ada"], None))


def test_a_restore_to_before_the_first_change_of_key_cuts_doors_off_until_they_join_again(site, address, join, dump):
    back = join("Back")
    restore = dump()
    people.add(site.store, "test", Details("Lost"))
    rotate_key(site.store, "test")
    late = join("Late")
    back.store.sync()
    restore()
    for number, door in enumerate((site, back, late), 1):
        assert state(door) == (["Ada", "Lost"], "cut off")
        assert "run kiosk site join" in str(door.store.trouble)
        assert (join_again(door, address, "Late").number, state(door)) == (number, (["Ada"], None))
        assert len(door.store.copy.keys.read()) == 1


def test_a_door_for_which_no_key_was_left_is_only_cut_off(site, join):
    back = join("Back")
    rotate_key(site.store, "test")
    run_sql(site.store.master, "DELETE FROM notes WHERE name = 'key for 2'")
    assert state(back) == (["Ada"], "cut off")
    rotate_key(site.store, "test")
    assert state(back) == (["Ada"], None)


def test_a_door_mends_its_own_damaged_notes_on_its_last_sync(join):
    back = join("Back")
    run_sql(back.store.copy, "UPDATE local SET sealed = x'00' WHERE name IN ('anchor', 'synced at', 'noted at')")
    assert (state(back), back.store.is_stale(datetime.now(UTC))) == ((["Ada"], None), False)


def test_a_notice_does_not_serve_against_a_machine_that_has_joined_again(site, address, join):
    back = join("Back")
    old_login = revoke_door(site.store, "Back", "test").login
    assert state(back) == ([], "revoked")
    [(notice,)] = run_sql(site.store.master, f"SELECT shobj_description('{old_login}'::regrole, 'pg_authid')")
    login = join_again(back, address, "Back again").login
    run_sql(site.store.master, f"COMMENT ON ROLE {login} IS '{notice}'")
    assert state(back) == (["Ada"], None)


def test_a_restore_to_before_a_revocation_does_not_undo_it(site, join, dump):
    back, away = join("Back"), join("Away")
    rotate_key(site.store, "test")
    restore = dump()
    logins = [revoke_door(site.store, name, "test").login for name in ("Back", "Away")]
    assert state(back) == ([], "revoked")
    restore()
    assert [state(back), state(away)] == [([], "revoked")] * 2
    for _ in range(2):
        assert state(site) == (["Ada"], None)
    assert [door.revoked for door in site.store.directory().all(DOOR)] == [False, True, True]
    for login in logins:
        assert run_sql(site.store.master, f"SELECT has_table_privilege('{login}', 'records', 'SELECT')") == [(False,)]


def test_a_door_that_release_0_2_revoked_is_shut_at_once_and_erased_once_it_has_a_notice(site, join, monkeypatch):
    back = join("Back")
    revoke_as_release_0_2_did(site, "Back")
    back.store.sync()
    assert back.store.is_stale(datetime.now(UTC))
    monkeypatch.setattr(replica, "_NOTED_EVERY", timedelta(0))
    site.store.sync()
    assert state(back) == ([], "revoked")


def test_a_first_door_that_release_0_2_revoked_gets_its_notice_from_any_other(site, join, every_sync_is_due):
    revoke_as_release_0_2_did(join("Back"), "1")
    assert state(site) == ([], "revoked")
