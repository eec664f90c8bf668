"""A whole site as one encrypted file, and back.

The file is a line that names its format, a salt, and then a tar archive in sealed pieces. Each piece is bound to its
place and to whether it is the last, so a file that was cut short or shuffled is refused.
"""

import io
import shutil
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import IO

import tomlkit

from kiosk.domain.assets import ASSETS
from kiosk.domain.errors import KioskError
from kiosk.domain.events import Event, Kind
from kiosk.domain.files import private_file, private_folder, write_private
from kiosk.domain.settings import SETTINGS_FILE, Settings
from kiosk.models.network_files import find_networks
from kiosk.store import audit, tables
from kiosk.store.chain import TamperedError
from kiosk.store.database import DATABASE_FILE, Database
from kiosk.store.envelopes import SALT_BYTES, new_salt, passphrase_key
from kiosk.store.keys import KEY_FILE, Keys
from kiosk.store.replica import DOOR_NUMBER, LINK
from kiosk.store.sharing import copy_site
from kiosk.store.store import Store
from kiosk.store.transaction import LAST, PERSON
from kiosk.store.vault import SealError, seal, unseal

_FORMAT = b"Kiosk backup 1\n"
_PIECE_BYTES = 1 << 20
_SEAL_BYTES = 28
_OF_THIS_MACHINE = {"home", "models", "fitted", "key"}
_FITTED = "fitted"


def back_up(store: Store, settings: Settings, file: Path, passphrase: str, actor: str) -> None:
    """The door goes on working meanwhile. An earlier backup under that name stays until this one is whole."""
    salt = new_salt(passphrase)
    if file.exists() and _read(file, len(_FORMAT)) != _FORMAT:
        raise KioskError(f"{file}: it is there already, and is not a backup")
    store.sync()
    store.copy.scrub()
    with tempfile.TemporaryDirectory(".part", "backup-", settings.home) as folder:
        key = _snapshot(store, Path(folder) / DATABASE_FILE)
        with private_file(file) as out:
            out.write(_FORMAT + salt)
            with (
                _Sealer(out, passphrase_key(passphrase, salt)) as sealer,
                tarfile.open(fileobj=sealer, mode="w|", dereference=True) as tar,
            ):
                for name, data in ((KEY_FILE, key), (SETTINGS_FILE, _portable(settings))):
                    entry = tarfile.TarInfo(name)
                    entry.size, entry.mode = len(data), 0o600
                    tar.addfile(entry, io.BytesIO(data))
                for name, path in ((DATABASE_FILE, Path(folder) / DATABASE_FILE), *_other_files(settings)):
                    tar.add(path, name)
    with store.change(actor) as change:
        change.records.put(LAST, "backup", datetime.now(UTC))
        change.log("back up")


def restore(file: Path, home: Path, passphrase: str, replace: bool, actor: str) -> Path | None:
    """Into `home`, all or nothing. With `replace`, what was there is kept in the folder that is returned."""
    home = home.resolve()
    if _read(file, len(_FORMAT)) != _FORMAT:
        raise KioskError(f"{file}: not a Kiosk backup, or one from a newer version")
    if holds_site(home) and not replace:
        raise KioskError(f"{home} holds a site already; add --replace to set it aside and restore in its place")
    private_folder(home)
    aside = None
    with tempfile.TemporaryDirectory(".part", "restore-", home) as drafts, file.open("rb") as source:
        draft = Path(drafts)
        _unpack(source, passphrase, draft, file)
        with suppress(TamperedError), Database.at(draft / DATABASE_FILE, Keys(draft)).write() as transaction:
            transaction.put(LAST, "backup", datetime.now(UTC))
            audit.append(transaction, [Event(Kind.ACTION, "restore", transaction.local(DOOR_NUMBER), actor=actor)])
        if (draft / _FITTED).is_dir():
            document = tomlkit.parse((draft / SETTINGS_FILE).read_text("utf-8"))
            write_private(draft / SETTINGS_FILE, tomlkit.dumps({**document, "fitted": str(home / _FITTED)}).encode())
        # The database leaves first and comes last, so the folder never holds one beside the wrong key.
        coming = sorted((path.name for path in draft.iterdir()), key=DATABASE_FILE.__eq__)
        leaving = [f"{DATABASE_FILE}-wal", f"{DATABASE_FILE}-shm", "corrections.json", *coming][::-1]
        for name in dict.fromkeys(name for name in leaving if (home / name).exists()):
            aside = aside or Path(tempfile.mkdtemp(prefix=f"replaced-{datetime.now(UTC):%Y-%m-%d}-", dir=home))
            (home / name).rename(aside / name)
        for name in coming:
            (draft / name).rename(home / name)
    return aside


def holds_site(home: Path) -> bool:
    """Unless it is one that no operator has touched, as `kiosk people list` leaves on a new machine."""
    if not (home / DATABASE_FILE).exists():
        return False
    try:
        with Database.at(home / DATABASE_FILE, Keys(home)).read() as transaction:
            return audit.ends_of(transaction).last > 0 or bool(transaction.keys(PERSON) or transaction.local(LINK))
    except KioskError:
        return True


def _snapshot(store: Store, path: Path) -> bytes:
    """The site's key, and at `path` the site as it was at one moment, for one machine with this one's door."""
    target = Database.at(path, store.copy.keys, empty=True)
    with store.master.read() as source, target.connected(writing=True) as connection:
        copy_site(source, connection)
    with target.write() as transaction:
        transaction.connection.execute(tables.notes.delete())
        transaction.put_local(DOOR_NUMBER, store.door)
    return source.vault.key


def _portable(settings: Settings) -> bytes:
    chosen = settings.model_dump(mode="json", exclude=_OF_THIS_MACHINE, exclude_defaults=True, exclude_none=True)
    return tomlkit.dumps(chosen).encode()


def _other_files(settings: Settings) -> Iterator[tuple[str, Path]]:
    if (corrections := settings.home / "corrections.json").exists():
        yield corrections.name, corrections
    if networks := find_networks(settings.networks_folder):
        yield from ((f"models/{path.name}", path) for path in vars(networks).values())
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
    return f"{'last ' * last}piece {index}"


def _read(file: Path, size: int) -> bytes:
    with file.open("rb") as source:
        return source.read(size)
