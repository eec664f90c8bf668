"""Opening the database in a site's folder, and telling a first start from a site whose database is lost."""

from pathlib import Path

from filelock import FileLock

from kiosk.domain.errors import KioskError
from kiosk.files.private import private_folder
from kiosk.store.database import DATABASE_FILE, Database, is_blank
from kiosk.store.keys import Keys
from kiosk.text.messages import file_problem

UNFINISHED_RESTORE = "restore-unfinished"  # a folder, which is there while a restore exchanges the site's files
FIRST_DRAFT = f"{DATABASE_FILE}.first"


def open_site_file(keys: Keys) -> Database:
    """A new site is made only where there is neither a database nor a key."""
    path = keys.home / DATABASE_FILE
    try:
        blank = is_blank(path)  # first, since a restore that begins meanwhile takes the file away
        if (keys.home / UNFINISHED_RESTORE).exists():
            raise KioskError(f"{keys.home}: a restore has not finished; run it again: kiosk restore FILE --replace")
        if blank:
            _start_site(path, keys)
    except OSError as error:
        raise KioskError(file_problem(error, keys.home)) from error
    return Database.at(path, keys)


def has_begun(keys: Keys) -> bool:
    """Whether the folder holds a site, or anything that shows that it did."""
    return any((keys.home / name).exists() for name in (DATABASE_FILE, UNFINISHED_RESTORE)) or bool(keys.read())


def _start_site(path: Path, keys: Keys) -> None:
    """The draft is there before the key, and takes the database's name last. So a key without either is a loss."""
    private_folder(keys.home)
    draft = keys.home / FIRST_DRAFT
    with FileLock(keys.home / "first-start.lock", mode=0o600):
        if not is_blank(path):  # another program has been quicker
            return
        if keys.read() and not draft.exists():
            raise KioskError(
                f"{path}: the site's database is missing or empty, though its key is in {keys}. Put the file back, "
                "or run: kiosk restore FILE --replace. To start a new site instead, delete that key"
            )
        Database.create(draft, keys).begin_site()
        for journal in (f"{path}-wal", f"{path}-shm"):  # SQLite would apply an earlier site's to the new one
            Path(journal).unlink(missing_ok=True)
        draft.replace(path)
