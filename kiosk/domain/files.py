"""Files that only their owner can read, and that are never left half written."""

import os
import tempfile
from pathlib import Path


def private_folder(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def write_private(path: Path, data: bytes, replace: bool = True) -> None:
    """Without `replace`, a file that is already there stays, and FileExistsError says so."""
    private_folder(path.parent)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, suffix=".part")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        (os.replace if replace else os.link)(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
