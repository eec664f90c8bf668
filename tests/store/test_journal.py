import sqlite3
from contextlib import closing

from kiosk.domain.settings import Settings
from kiosk.store.journal import LOCKED_HERE
from kiosk.store.store import Store


def test_a_spool_file_that_a_power_cut_brings_back_does_not_undo_a_later_lockdown(home):
    journal = Store(Settings(home=home)).journal
    with closing(sqlite3.connect(home / "kiosk.db", isolation_level=None)) as importer:
        importer.execute("BEGIN IMMEDIATE")
        journal.write(values={LOCKED_HERE: None})
    [file] = home.glob("spool/*")
    sealed = file.read_bytes()
    journal.write(values={LOCKED_HERE: True})
    file.write_bytes(sealed)
    assert journal.read(LOCKED_HERE)
    journal.flush()
    assert (journal.read(LOCKED_HERE), file.exists()) == (True, False)
