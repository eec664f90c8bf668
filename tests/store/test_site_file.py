"""A lost database, and a first start or a restore that is killed, never pass for a new site."""

import shutil
import subprocess
import sys

import pytest

from kiosk.admin import people
from kiosk.domain.changes import Details
from kiosk.domain.errors import KioskError
from kiosk.domain.settings import Settings
from kiosk.store.backup import restore
from kiosk.store.door_lock import claim_door
from kiosk.store.site import Site
from tests.servers import PASSPHRASE

pytestmark = pytest.mark.slow

# For n = 0, 1, ...: does the work in a copy of the folder, and is killed at its nth rename or connection to SQLite.
KILLER = """
import itertools, os, shutil, signal, sys
from pathlib import Path
import alembic.command
from kiosk.domain.settings import Settings
from kiosk.store.backup import restore
from kiosk.store.store import Store

original, copies, *backup = sys.argv[1:]
for n in itertools.count():
    home = shutil.copytree(original, Path(copies, str(n)))
    if not os.fork():
        steps = itertools.count()
        def kill(event, _):
            if event in ("os.rename", "sqlite3.connect") and next(steps) == n:
                os.kill(os.getpid(), signal.SIGKILL)
        sys.addaudithook(kill)
        restore(Path(backup[0]), home, backup[1], True, "test") if backup else Store(Settings(home=home))
        os._exit(0)
    if not os.WIFSIGNALED(status := os.wait()[1]):
        sys.exit(os.waitstatus_to_exitcode(status))
"""


def killed_at_each_step(home, copies, *backup):
    subprocess.run([sys.executable, "-c", KILLER, home, copies, *backup], check=True)
    return list(copies.iterdir())


def names_at(home):
    return list(Site(Settings(home=home)).roster.names().values())


LOSSES = pytest.mark.parametrize("lose", [lambda f: f.unlink(), lambda f: f.write_bytes(b"")], ids=["gone", "empty"])


@LOSSES
def test_a_lost_database_beside_its_key_is_an_error_until_a_backup_is_restored(kiosk, site, home, tmp_path, lose):
    kiosk("backup", tmp_path / "backup")
    lose(home / "kiosk.db")
    for _ in range(2):
        assert "missing or empty" in kiosk("people", "list").err
    assert "FAULT  store" in kiosk("doctor", "--camera", "97", "--microphone", "None Such").out
    assert kiosk("restore", tmp_path / "backup", "--replace").status == 0
    assert names_at(home) == ["Ada"]


@LOSSES
def test_a_running_program_does_not_make_its_lost_database_again(site, home, lose):
    lose(home / "kiosk.db")
    with pytest.raises(KioskError, match="missing or empty"):
        site.store.directory()
    assert not any(file.stat().st_size for file in home.glob("kiosk.db*"))


def test_a_folder_may_have_any_name(tmp_path):
    home = tmp_path / "Tür? 100%20 #1 &mode=ro"
    people.add(Site(Settings(home=home)).store, "test", Details("Ben"))
    assert (names_at(home), list(tmp_path.iterdir())) == (["Ben"], [home])


def test_a_first_start_that_is_killed_at_any_step_is_finished_by_the_next(home, tmp_path):
    home.mkdir()
    folders = killed_at_each_step(home, tmp_path / "copies")
    assert any((folder / "site.key").exists() and not (folder / "kiosk.db").exists() for folder in folders)
    for folder in folders:
        people.add(Site(Settings(home=folder)).store, "test", Details("Ben"))
        assert names_at(folder) == ["Ben"]


def test_a_restore_that_is_killed_at_any_step_leaves_a_whole_site_or_says_to_run_it_again(kiosk, site, home, tmp_path):
    backup, seen = tmp_path / "backup", set()
    kiosk("backup", backup)
    kiosk("people", "add", "Since")
    kiosk("key", "rotate")
    for folder in killed_at_each_step(home, tmp_path / "copies", backup, PASSPHRASE):
        try:
            seen.add(", ".join(names_at(folder)))
        except KioskError as error:
            seen.add(str(error).removeprefix(f"{folder}: "))
            aside = restore(backup, folder, PASSPHRASE, True, "test")
            assert (names_at(folder), names_at(aside)) == (["Ada"], ["Ada", "Since"])
        shutil.rmtree(folder)
    assert seen == {"Ada", "Ada, Since", "a restore has not finished; run it again: kiosk restore FILE --replace"}


def test_a_restore_refuses_while_the_app_runs_and_sets_the_spool_and_the_orders_aside(kiosk, site, home, tmp_path):
    kiosk("backup", tmp_path / "backup")
    kiosk("people", "add", "Since")
    with_app = claim_door(home)
    assert "close it first" in kiosk("restore", tmp_path / "backup", "--replace").err
    assert names_at(home) == ["Ada", "Since"]
    with_app.release()
    for name in ("spool", "orders"):
        (home / name).mkdir(exist_ok=True)
        (home / name / "waiting").touch()
    assert kiosk("restore", tmp_path / "backup", "--replace").status == 0
    assert [file.parent.parent.name[:9] for file in home.rglob("waiting")] == ["replaced-"] * 2
