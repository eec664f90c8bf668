import pytest

from kiosk.admin import people
from kiosk.domain.changes import Details
from kiosk.domain.settings import Settings
from kiosk.store import backup
from kiosk.store.custody import rotate_key
from kiosk.store.site import Site
from tests.servers import PASSPHRASE
from tests.store.test_store import run_sql


@pytest.fixture
def meanwhile(monkeypatch):
    """Jobs, of which one is done each time that a backup has taken its snapshot."""
    jobs, portable = [], backup._portable

    def interrupted(settings):
        if jobs:
            jobs.pop(0)()
        return portable(settings)

    monkeypatch.setattr(backup, "_portable", interrupted)
    return jobs


def restored(file):
    backup.restore(file, file.with_name("restored"), PASSPHRASE, False, "test")
    return Site(Settings(home=file.with_name("restored"))).roster.everyone()


def test_someone_who_is_removed_during_a_backup_is_in_neither_it_nor_a_draft(kiosk, either, home, tmp_path, meanwhile):
    people.add(either.store, "test", Details("Ben"))
    meanwhile.append(lambda: people.remove(either.store, "test", either.roster.find("Ben").number))
    assert kiosk("backup", tmp_path / "backup").status == 0
    assert [person.name for person in restored(tmp_path / "backup")] == ["Ada"]
    assert list(tmp_path.rglob("*.part")) == []


def test_a_backup_outlasts_a_withdrawal_and_a_change_of_key(kiosk, site, tmp_path, meanwhile):
    meanwhile += [lambda: people.withdraw_consent(site.store, "test", 1), lambda: rotate_key(site.store, "test")]
    assert kiosk("backup", tmp_path / "backup").status == 0
    assert [person.takes for person in restored(tmp_path / "backup")] == [0]


def test_a_backup_finishes_however_many_are_removed_and_says_if_it_holds_one(kiosk, site, tmp_path, meanwhile):
    for name in "BCDE":
        people.add(site.store, "test", Details(name))
        meanwhile.append(lambda name=name: people.remove(site.store, "test", site.roster.find(name).number))
    assert "back up again" in kiosk("backup", tmp_path / "backup").out
    assert [person.name for person in restored(tmp_path / "backup")] == ["Ada", "D", "E"]


def test_a_damaged_site_never_takes_the_place_of_an_earlier_backup(kiosk, site, tmp_path):
    kiosk("backup", tmp_path / "backup")
    run_sql(site.store.copy, "UPDATE records SET sealed = zeroblob(99) WHERE kind = 'person'")
    assert "the site is damaged" in kiosk("backup", tmp_path / "backup").err
    assert "keep your earlier backups" in kiosk("backup", tmp_path / "another").out
    assert [person.name for person in restored(tmp_path / "backup")] == ["Ada"]


def test_an_erasure_deletes_the_draft_of_a_backup_that_was_killed(site, home):
    (home / "backup-killed.part").mkdir()
    (home / "backup-killed.part" / "kiosk.db").touch()
    people.remove(site.store, "test", 1)
    assert list(home.glob("*.part")) == []
