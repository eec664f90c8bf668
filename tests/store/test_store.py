import sqlite3
import stat
from contextlib import closing

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from kiosk.domain.arrays import flatten
from kiosk.domain.decision import Decision, Outcome, Reason, Trace, Vote
from kiosk.domain.errors import KioskError
from kiosk.store import tables
from kiosk.store.database import Database
from kiosk.store.vault import SealError


def add(site, name):
    return site.roster.add(name, site.roster.enrolment(site.roster.find("1")), site.roster.templates(1), "no PIN")


def run_sql(home, statement):
    with closing(sqlite3.connect(home / "kiosk.db")) as connection, connection:
        return connection.execute(statement).fetchall()


def stored_bytes(home):
    return b"".join(file.read_bytes() for file in home.iterdir())


def test_the_migrations_build_the_schema_that_the_code_uses(home):
    with Database(home).transaction() as connection:
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == tables.REVISION
        assert compare_metadata(context, tables.metadata) == []


def test_files_are_private_to_their_owner(home):
    Database(home)
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in (home, *home.iterdir())}
    assert modes == {"home": 0o700, "kiosk.db": 0o600, "site.key": 0o600}


def test_features_come_back_whole_and_are_unreadable_in_the_file(site, home, ada_takes):
    np.testing.assert_equal(
        [flatten(take) for take in site.roster.enrolment(site.roster.find("1")).takes],
        [flatten(take.utterance) for _, take in ada_takes],
    )
    assert b".npy" not in stored_bytes(home)  # the archive's table of contents, were it in the clear


def test_a_template_moved_to_another_person_does_not_open(site, home):
    add(site, "Mallory")
    run_sql(
        home, "UPDATE enrolments SET templates = (SELECT templates FROM enrolments WHERE number = 2) WHERE number = 1"
    )
    with pytest.raises(SealError, match="member 1"):
        site.roster.templates(1)


def test_a_missing_or_wrong_key_is_an_error_and_never_a_fresh_start(site, home):
    (home / "site.key").unlink()
    with pytest.raises(KioskError, match="key is missing"):
        Database(home)
    assert not (home / "site.key").exists()
    (home / "site.key").write_bytes(bytes(32))
    with pytest.raises(KioskError, match="not the key"):
        Database(home)


def test_a_newer_database_is_refused_untouched(site, home):
    run_sql(home, "UPDATE alembic_version SET version_num = '9999'")
    before = stored_bytes(home)
    with pytest.raises(KioskError, match="newer version"):
        Database(home)
    assert stored_bytes(home) == before


def test_a_damaged_database_is_named(home):
    home.mkdir()
    (home / "kiosk.db").write_bytes(b"not a database" * 100)
    with pytest.raises(KioskError, match=r"kiosk\.db: file is not a database"):
        Database(home)


def test_removal_leaves_no_name_or_template_and_the_number_is_never_given_again(site, home):
    person = add(site, "Zebediah Quux")
    site.log.record(Decision(Outcome.GRANTED, Reason.MATCH, person.number), Trace(), {})
    [(sealed,)] = run_sql(home, "SELECT templates FROM enrolments WHERE number = 2")
    assert sealed[5000:5020] in stored_bytes(home) or sealed[5020:5040] in stored_bytes(home)
    site.roster.remove(person.number)
    left = stored_bytes(home)
    assert not any(trace in left for trace in (b"Zebediah", sealed[5000:5020], sealed[5020:5040]))
    assert add(site, "Newcomer").number == 3


def test_a_name_serves_only_where_one_person_has_it(site):
    assert site.roster.find(" aDA ").number == site.roster.find("1").number == 1
    add(site, "Ada")
    with pytest.raises(KioskError, match="give a member number: 1, 2"):
        site.roster.find("Ada")
    with pytest.raises(KioskError, match="nobody"):
        site.roster.find("A%")


def test_attempts_come_back_as_they_were_logged_newest_first(site):
    decision = Decision(
        Outcome.DENIED, Reason.NO_MATCH, 1, -3.5, path=("F",), votes={"F": Vote(1, 0.1, 1.0, 0.2, False)}
    )
    logged = [site.log.record(decision, Trace(t_s=(0.0, float(n))), {"frames": n}) for n in range(3)]
    assert site.log.latest(2) == logged[:0:-1]
    assert site.log.latest(2, before=logged[1].id) == logged[:1]
