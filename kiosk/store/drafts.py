"""The folders in which a backup or a restore keeps its working copy of the whole site."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout


@contextmanager
def draft_folder(home: Path, purpose: str) -> Iterator[Path]:
    """A working folder for a `backup` or a `restore`. There is one at a time, so this waits for any other to end."""
    with _lock(home):
        _delete_drafts(home)
        with tempfile.TemporaryDirectory(".part", f"{purpose}-", home) as folder:
            yield Path(folder)


def delete_abandoned_drafts(home: Path) -> None:
    """Delete the working folders that a killed program left. One that is in use stays."""
    if _drafts(home):
        with suppress(Timeout), _lock(home).acquire(blocking=False):
            _delete_drafts(home)


def _lock(home: Path) -> FileLock:
    return FileLock(home / "drafts.lock", mode=0o600)


def _drafts(home: Path) -> list[Path]:
    return [*home.glob("backup-*.part"), *home.glob("restore-*.part")]


def _delete_drafts(home: Path) -> None:
    for draft in _drafts(home):
        shutil.rmtree(draft, ignore_errors=True)
