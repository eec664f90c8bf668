"""A whole site as one encrypted file, and back.

The file is a line that names its format, a salt, and then a tar archive in sealed pieces. Each piece is bound to its
place and to whether it is the last, so a file that was cut short or shuffled is refused.
"""

import io
import secrets
import shutil
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import IO

import tomlkit
from sqlalchemy import select

from kiosk.domain.assets import ASSETS
from kiosk.domain.errors import KioskError
from kiosk.domain.events import Event, Kind
from kiosk.domain.settings import Settings
from kiosk.files.private import private_file, private_folder, write_private
from kiosk.files.settings import SETTINGS_FILE
from kiosk.models.network_files import installed_files
from kiosk.store import audit, tables
from kiosk.store.chain import TamperedError
from kiosk.store.database import DATABASE_FILE, Database, is_blank
from kiosk.store.door_lock import claim_door
from kiosk.store.drafts import draft_folder
from kiosk.store.envelopes import SALT_BYTES, new_salt, passphrase_key
from kiosk.store.integrity import damage_in
from kiosk.store.journal import SPOOL_FOLDER
from kiosk.store.keys import KEY_FILE, Keys
from kiosk.store.replica import DOOR_NUMBER, LINK
from kiosk.store.sharing import copy_site
from kiosk.store.site_file import FIRST_DRAFT, UNFINISHED_RESTORE
from kiosk.store.store import Store
from kiosk.store.transaction import BIOMETRICS, DOOR, LAST, PERSON, Transaction
from kiosk.store.vault import SealError, seal, unseal

_FORMAT = b"Kiosk backup 1\n"
_PIECE_BYTES = 1 << 20
_SEAL_BYTES = 28
_OF_THIS_MACHINE = {"home", "models", "fitted", "key"}
_FITTED = "fitted"
_TRIES = 3
# What belongs to the site that a restore replaces, whether or not the backup has its like.
_OF_THE_OLD_SITE = (
    f"{DATABASE_FILE}-wal",
    f"{DATABASE_FILE}-shm",
    FIRST_DRAFT,
    "corrections.json",
    SPOOL_FOLDER,
    "orders",
)


class _ErasedMeanwhileError(Exception):
    """The backup that is being written holds someone who has been erased since it began."""


def back_up(store: Store, settings: Settings, file: Path, passphrase: str, actor: str) -> str:
    """The door goes on working meanwhile. An earlier backup under that name stays until this one is whole.

    If someone is erased meanwhile it starts again, twice at most. A site that is damaged is backed up only under a new
    name. Returns a warning for either case, or "".
    """
    salt = new_salt(passphrase)
    if file.exists() and _read(file, len(_FORMAT)) != _FORMAT:
        raise KioskError(f"{file}: it is there already, and is not a backup")
    store.sync()
    store.copy.scrub()
    key = passphrase_key(passphrase, salt)
    for tries_left in reversed(range(_TRIES)):
        with suppress(_ErasedMeanwhileError), draft_folder(settings.home, "backup") as draft, private_file(file) as out:
            site_key, version, damaged = _snapshot(store, draft / DATABASE_FILE)
            if damaged and file.exists():
                raise KioskError(f"{file}: it is kept, since the site is damaged; give a new name. {damaged[0]}")
            out.write(_FORMAT + salt)
            _pack(out, key, site_key, draft / DATABASE_FILE, settings)
            if (outdated := _erased_since(store, version)) and tries_left:
                raise _ErasedMeanwhileError
        if not outdated:
            break
    warning = "It holds someone who was erased while it was being written; back up again." if outdated else ""
    if damaged:
        warning = f"The site is damaged, so keep your earlier backups. {damaged[0]}. {warning}".rstrip()
    with store.change(actor) as change:
        change.records.put(LAST, "backup", datetime.now(UTC))
        change.log("back up", note=warning)
    return warning


def restore(file: Path, home: Path, passphrase: str, replace: bool, actor: str) -> Path | None:
    """Into `home`, where no app may be running. With `replace`, what was there is kept in the folder that is returned.

    One that is killed leaves the old site, the new one, or a folder that opens for nothing but another restore.
    """
    home = home.resolve()
    if _read(file, len(_FORMAT)) != _FORMAT:
        raise KioskError(f"{file}: not a Kiosk backup, or one from a newer version")
    claim = claim_door(home)
    try:
        if not (replace or (home / UNFINISHED_RESTORE).exists()) and holds_site(home):
            raise KioskError(f"{home} holds a site already; add --replace to set it aside and restore in its place")
        with draft_folder(home, "restore") as draft, file.open("rb") as source:
            _unpack(source, passphrase, draft, file)
            with suppress(TamperedError), Database.at(draft / DATABASE_FILE, Keys(draft)).write() as transaction:
                transaction.put(LAST, "backup", datetime.now(UTC))
                audit.append(transaction, [Event(Kind.ACTION, "restore", transaction.local(DOOR_NUMBER), actor=actor)])
            if (draft / _FITTED).is_dir():
                document = tomlkit.parse((draft / SETTINGS_FILE).read_text("utf-8"))
                settings = tomlkit.dumps({**document, "fitted": str(home / _FITTED)})
                write_private(draft / SETTINGS_FILE, settings.encode())
            return _exchange_files(draft, home)
    finally:
        claim.release()


def holds_site(home: Path) -> bool:
    """Unless it is one that no operator has touched, as `kiosk people list` leaves on a new machine."""
    if is_blank(home / DATABASE_FILE):
        return False
    try:
        with Database.at(home / DATABASE_FILE, Keys(home)).read() as transaction:
            return audit.ends_of(transaction).last > 0 or bool(transaction.keys(PERSON) or transaction.local(LINK))
    except KioskError:
        return True


def _exchange_files(draft: Path, home: Path) -> Path | None:
    """Put the restored files in place, and set the old ones aside.

    Nothing is deleted. The folder for the old files marks the restore as unfinished until it is renamed.
    """
    aside = home / UNFINISHED_RESTORE
    private_folder(aside)
    # The database leaves first and comes last, so the folder never holds one beside the wrong key.
    coming = sorted((path.name for path in draft.iterdir()), key=DATABASE_FILE.__eq__)
    for name in dict.fromkeys([DATABASE_FILE, *_OF_THE_OLD_SITE, *coming]):
        if (home / name).exists():
            folder = Path(tempfile.mkdtemp(prefix="earlier-try-", dir=aside)) if (aside / name).exists() else aside
            (home / name).rename(folder / name)
    for name in coming:
        (draft / name).rename(home / name)
    if not any(aside.iterdir()):
        aside.rmdir()
        return None
    return aside.rename(home / f"replaced-{datetime.now(UTC):%Y-%m-%d}-{secrets.token_hex(4)}")


def _snapshot(store: Store, path: Path) -> tuple[bytes, int, list[str]]:
    """Write the site as it is at one moment, for one machine with this one's door.

    Returns its key, its version, and what is damaged in it.
    """
    target = Database.create(path, store.copy.keys)
    with store.master.read() as source, target.connected(writing=True) as connection:
        if not source.keys(DOOR):
            raise KioskError(f"{store.master.name}: it holds only part of a site")
        copy_site(source, connection)
        connection.execute(tables.notes.delete())
    with target.connected(writing=True) as connection:
        copied = Transaction(connection, source.vault, source.version)
        copied.put_local(DOOR_NUMBER, store.door)
        return source.vault.key, source.version, damage_in(lambda: nullcontext(copied))


def _erased_since(store: Store, version: int) -> bool:
    """Whether a person, or anyone's biometrics, have been erased since the site had that version."""
    records = tables.records.c
    erased = select(records.kind).where(
        records.version > version, records.sealed.is_(None), records.kind.in_([PERSON.name, *BIOMETRICS])
    )
    with store.master.read() as transaction:
        return transaction.connection.scalar(erased.limit(1)) is not None


def _pack(out: IO[bytes], key: bytes, site_key: bytes, database: Path, settings: Settings) -> None:
    with _Sealer(out, key) as sealer, tarfile.open(fileobj=sealer, mode="w|", dereference=True) as tar:
        for name, data in ((KEY_FILE, site_key), (SETTINGS_FILE, _portable(settings))):
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(data), 0o600
            tar.addfile(entry, io.BytesIO(data))
        for name, path in ((DATABASE_FILE, database), *_other_files(settings)):
            tar.add(path, name)


def _portable(settings: Settings) -> bytes:
    chosen = settings.model_dump(mode="json", exclude=_OF_THIS_MACHINE, exclude_defaults=True, exclude_none=True)
    return tomlkit.dumps(chosen).encode()


def _other_files(settings: Settings) -> Iterator[tuple[str, Path]]:
    if (corrections := settings.home / "corrections.json").exists():
        yield corrections.name, corrections
    yield from ((f"models/{path.name}", path) for path in installed_files(settings.networks_folder))
    if settings.fitted != ASSETS:
        yield from ((f"{_FITTED}/{name}", settings.fitted / name) for name in ("background.npz", "calibration.json"))


def _unpack(source: IO[bytes], passphrase: str, folder: Path, file: Path) -> None:
    salt = source.read(len(_FORMAT) + SALT_BYTES)[len(_FORMAT) :].ljust(SALT_BYTES)
    key, size = passphrase_key(passphrase, salt), _PIECE_BYTES + _SEAL_BYTES
    with tempfile.TemporaryFile(dir=folder) as archive:
        for index in count():
            piece = source.read(size)
            try:
                archive.write(unseal(key, piece, _label(index, len(piece) < size)))
            except SealError as error:
                cause = "it is damaged or cut short" if index else "the passphrase is wrong, or the file is damaged"
                raise KioskError(f"{file}: {cause}") from error
            if len(piece) < size:
                break
        archive.seek(0)
        with tarfile.open(fileobj=archive, mode="r:") as tar:
            for entry in tar:
                path, data = (folder / entry.name).resolve(), tar.extractfile(entry) if entry.isfile() else None
                if data is None or not path.is_relative_to(folder):
                    raise KioskError(f"{file}: it holds something that no backup does")
                with private_file(path) as out:
                    shutil.copyfileobj(data, out)


class _Sealer(io.RawIOBase):
    def __init__(self, out: IO[bytes], key: bytes) -> None:
        self._out, self._key, self._pending, self._index = out, key, bytearray(), 0

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._pending += data
        while len(self._pending) >= _PIECE_BYTES:
            self._flush(last=False)
        return len(data)

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is None:
            self._flush(last=True)

    def _flush(self, last: bool) -> None:
        self._out.write(seal(self._key, bytes(self._pending[:_PIECE_BYTES]), _label(self._index, last)))
        del self._pending[:_PIECE_BYTES]
        self._index += 1


def _label(index: int, last: bool) -> str:
    return f"last piece {index}" if last else f"piece {index}"


def _read(file: Path, size: int) -> bytes:
    with file.open("rb") as source:
        return source.read(size)
