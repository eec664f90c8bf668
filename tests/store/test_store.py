import stat
from datetime import UTC, datetime, timedelta

import keyring
import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from keyring.backend import KeyringBackend
from sqlalchemy import text

from kiosk.admin import people
from kiosk.admin.settings import load_settings
from kiosk.domain.changes import Details
from kiosk.domain.decision import Decision, Outcome, Reason, Trace, Vote
from kiosk.domain.errors import KioskError
from kiosk.domain.events import Event, Filter, Kind
from kiosk.domain.settings import Settings
from kiosk.files.arrays import flatten
from kiosk.store import audit, tables
from kiosk.store.chain import TamperedError
from kiosk.store.custody import move_key, rotate_key
from kiosk.store.log import Detail
from kiosk.store.roster import Biometrics, Learnt
from kiosk.store.site import Site
from kiosk.store.vault import SealError
from tests.doors import log_attempt, try_pin


def add(site, name):
    """With Ada's biometrics."""
    biometrics = Biometrics.of(
        site.roster.enrolment(site.roster.find("1")), Learnt(*site.roster.templates(1), bytes(99)), "I agree"
    )
    return people.add(site.store, "test", Details(name), biometrics)


def run_sql(database, statement):
    with database.connected(writing=True) as connection:
        result = connection.execute(text(statement))
        return result.all() if result.returns_rows else None


def stored_bytes(home):
    return b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file())


def test_the_migrations_build_the_schema_that_the_code_uses(either):
    with either.store.master.read() as transaction:
        context = MigrationContext.configure(transaction.connection)
        assert context.get_current_revision() == tables.REVISION
        assert compare_metadata(context, tables.metadata) == []


def test_files_are_private_to_their_owner(home):
    with Site(Settings()).store.copy.write():
        modes = {stat.S_IMODE(path.stat().st_mode) for path in home.iterdir()}
    assert (stat.S_IMODE(home.stat().st_mode), modes) == (0o700, {0o600})


def test_features_come_back_whole_and_neither_they_nor_names_can_be_read_in_the_file(either, home, ada_takes):
    person, _ = add(either, "Zebediah Quux")
    for stored, (_, take) in zip(either.roster.enrolment(person).takes, ada_takes, strict=True):
        for back, given in zip(flatten(stored).values(), flatten(take.feature_set).values(), strict=True):
            assert np.allclose(back, given, 2.5e-4, 0) if given.dtype == np.float32 else np.array_equal(back, given)
    assert not any(clear in stored_bytes(home) for clear in (b".npy", b"Zebediah", b"argon2"))


@pytest.mark.parametrize("kind", ["templates", "pin", "person"])
def test_a_row_moved_to_another_person_opens_nothing(either, kind):
    _, mallorys = add(either, "Mallory")
    moved = f"(SELECT sealed FROM records WHERE kind = '{kind}' AND key = '2'), version = (SELECT version FROM site)"
    run_sql(either.store.master, "UPDATE site SET version = version + 1")
    run_sql(either.store.master, f"UPDATE records SET sealed = {moved} WHERE kind = '{kind}' AND key = '1'")
    either.store.sync()
    if kind == "person":
        assert either.roster.names() == {2: "Mallory"}
        return
    if kind == "pin":
        assert try_pin(either, 1, mallorys).decision.reason is Reason.DAMAGED_RECORD
        return
    with pytest.raises(SealError, match="member 1"):
        either.roster.templates(1)


def test_a_missing_or_wrong_key_is_an_error_and_never_a_fresh_start(either, home):
    (home / "site.key").unlink()
    with pytest.raises(KioskError, match="key is missing"):
        Site(either.settings)
    assert not (home / "site.key").exists()
    (home / "site.key").write_bytes(bytes(32))
    with pytest.raises(KioskError, match="not the key"):
        Site(either.settings)


def test_a_newer_database_is_refused_and_nothing_is_written_to_it(either):
    run_sql(either.store.master, "UPDATE alembic_version SET version_num = '9999'")
    before = run_sql(either.store.master, "SELECT * FROM site")
    with pytest.raises(KioskError, match="newer version"):
        people.add(either.store, "test", Details("Ben"))
    assert run_sql(either.store.master, "SELECT * FROM site") == before


def test_a_damaged_database_is_named(home):
    home.mkdir()
    (home / "kiosk.db").write_bytes(b"not a database" * 100)
    with pytest.raises(KioskError, match=r"kiosk\.db: file is not a database"):
        Site(Settings())


def test_removal_leaves_nothing_of_a_person_in_the_files_and_the_log_still_verifies(either, home):
    with either.store.copy.connected(writing=False) as reader:  # so that there is a journal, as in a running app
        reader.execute(text("SELECT * FROM site"))
        person, pin = add(either, "Zebediah Quux")
        people.edit(either.store, "test", 2, Details(name="Zebediah Q. Quux"))
        try_pin(either, 2, pin)
        sealed = run_sql(either.store.copy, "SELECT sealed FROM records WHERE key = '2' AND kind != 'guesses'")
        pieces = [blob[at : at + 16] for (blob,) in sealed for at in (20, 40, len(blob) - 20)]
        assert sum(piece in stored_bytes(home) for piece in pieces) > 10
    people.remove(either.store, "test", person.number)
    left = stored_bytes(home)
    assert not any(trace in left for trace in (b"Zebediah", *pieces))
    assert run_sql(either.store.master, "SELECT sealed FROM records WHERE key = '2' AND sealed IS NOT NULL") == []
    assert not any("Zebediah" in event.note for event in either.log.every(Filter()))
    assert "events verify" in either.log.verify()
    assert add(either, "Newcomer")[0].number == 3


def test_a_name_serves_only_where_one_person_has_it(either):
    assert either.roster.find(" aDA ").number == either.roster.find("1").number == 1
    add(either, "Ada")
    with pytest.raises(KioskError, match="give a member number: 1, 2"):
        either.roster.find("Ada")
    with pytest.raises(KioskError, match="nobody"):
        either.roster.find("A%")


def test_attempts_come_back_as_they_were_logged_newest_first(either):
    decision = Decision(
        Outcome.DENIED, Reason.NO_MATCH, 1, -3.5, path=("F",), votes={"F": Vote(1, 0.1, 1.0, 0.2, False)}
    )
    logged = [
        log_attempt(either, Detail(decision, Trace(*[(0.0, float(n))] * 4), {"frames": n}), None) for n in range(3)
    ]
    either.store.sync()
    first = either.log.latest(2)
    pages = [*first, *either.log.latest(2, before=first[-1].event)]
    assert [(a.at, a.detail) for a in pages] == [(a.at, a.detail) for a in logged[::-1]]


@pytest.mark.parametrize(
    "tampering",
    [
        "UPDATE events SET member = 2 WHERE id = 2",
        "UPDATE events SET at = '2020-01-01 00:00:00.000000' WHERE id = 3",
        "UPDATE events SET kind = 'nonsense' WHERE id = 3",
        "DELETE FROM events WHERE id = 1",
        "DELETE FROM events WHERE id = 3",
        "DELETE FROM events WHERE id = (SELECT max(id) FROM events)",
        "DELETE FROM events",
        "UPDATE site SET chain = NULL",
    ],
)
def test_tampering_with_the_log_shows(either, ada_pin, tampering):
    for _ in range(2):
        try_pin(either, 1, ada_pin)
    either.store.sync()
    assert "events verify" in either.log.verify()
    run_sql(either.store.master, tampering)
    with pytest.raises(TamperedError):
        either.log.verify()


def test_each_filter_finds_just_its_events(either):
    start = datetime(2030, 1, 1, tzinfo=UTC)
    kinds, outcomes = (Kind.ATTEMPT, Kind.ALERT), ("granted", "denied", "inconclusive")
    events = [
        Event(kinds[n % 2], "x", n % 5, n % 7, outcomes[n % 3], at=start + timedelta(hours=n)) for n in range(420)
    ]
    with either.store.master.write() as transaction:
        audit.append(transaction, events)
    for wanted in (
        {"member": 3, "door": 2},
        {"kind": Kind.ALERT, "outcome": "denied"},
        {"door": 4, "outcome": "granted"},
    ):
        fields = {("kinds" if name == "kind" else name): (v,) if name == "kind" else v for name, v in wanted.items()}
        found = either.log.every(Filter(**fields, since=events[10].at, until=events[400].at))
        expected = [e.uid for e in events[10:400] if all(getattr(e, name) == value for name, value in wanted.items())]
        assert [event.uid for event in found] == expected[::-1] != []


def test_after_the_key_is_changed_the_old_opens_nothing_and_a_running_program_goes_on(either, home, ada_pin):
    old, running = (home / "site.key").read_bytes(), Site(either.settings)
    try_pin(running, 1, ada_pin)
    rotate_key(either.store, "test")
    assert len((home / "site.key").read_bytes()) == 32
    assert try_pin(running, 1, ada_pin).decision.person == add(running, "Ben")[0].number - 1 == 1
    assert "events verify" in running.log.verify()
    running.close()
    (home / "site.key").write_bytes(old)
    with pytest.raises(KioskError, match="not the key"):
        Site(either.settings)


@pytest.fixture
def memory_keyring():
    class Memory(KeyringBackend):
        priority, held = -1, {}

        def get_password(self, *where):
            return self.held.get(where)

        def set_password(self, service, name, password):
            self.held[service, name] = password

        def delete_password(self, *where):
            del self.held[where]

    keyring.set_keyring(Memory())
    return Memory.held


def test_the_key_moves_to_the_keyring_and_to_another_file_and_leaves_no_copy(site, home, tmp_path, memory_keyring):
    move_key(site.store, "Keyring", "test")
    rotate_key(Site(load_settings()).store, "test")
    assert ((home / "site.key").exists(), len(memory_keyring)) == (False, 1)
    move_key(Site(load_settings()).store, str(tmp_path / "stick" / "key"), "test")
    assert (Site(load_settings()).roster.names(), memory_keyring) == ({1: "Ada"}, {})
