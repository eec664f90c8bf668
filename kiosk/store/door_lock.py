"""The claim on a site's folder by the one program that runs its door. The system drops it when that program dies."""

from pathlib import Path

from filelock import FileLock, Timeout

from kiosk.domain.errors import ConflictError
from kiosk.files.private import private_folder

_FILE = "door.lock"
_PATIENCE_S = 0.3  # longer than `is_door_running` holds it


class DoorRunningError(ConflictError):
    """Another program runs this site's door."""


def claim_door(home: Path, patience_s: float = _PATIENCE_S) -> FileLock:
    """Take the claim. The caller holds it until it calls `release`, from any thread."""
    private_folder(home)
    lock = FileLock(home / _FILE, mode=0o600, thread_local=False)
    try:
        lock.acquire(timeout=patience_s)
    except Timeout as error:
        raise DoorRunningError(f"{home}: Kiosk is running on this site already; close it first") from error
    return lock


def is_door_running(home: Path) -> bool:
    try:
        claim_door(home, patience_s=0.1).release()
    except DoorRunningError:
        return True
    return False
