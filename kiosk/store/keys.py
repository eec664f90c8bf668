"""Where the site's key is kept: in a file, or in the system's keyring."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kiosk.domain.errors import KioskError
from kiosk.files.private import write_private
from kiosk.store.vault import KEY_BYTES
from kiosk.text.messages import file_problem

KEY_FILE = "site.key"
KEYRING = "keyring"
_SERVICE = "kiosk"


@dataclass(frozen=True)
class Keys:
    """While the key is being changed it holds two, so that a crash at any moment leaves the one that fits."""

    home: Path
    place: str | None = None  # `keyring`, or a file; by default the one in `home`

    def __str__(self) -> str:
        return "the system keyring" if self.place == KEYRING else str(self._file)

    def read(self) -> list[bytes]:
        """The stored keys; an empty list if there are none."""
        if self.place == KEYRING:
            with _keyring() as keyring:
                data = bytes.fromhex(keyring.get_password(_SERVICE, self._account) or "")
        else:
            try:
                data = self._file.read_bytes()
            except FileNotFoundError:
                return []
            except OSError as error:
                raise KioskError(file_problem(error, self)) from error
            if not data or len(data) % KEY_BYTES:
                raise KioskError(f"{self}: not a site key")
        return [data[start : start + KEY_BYTES] for start in range(0, len(data), KEY_BYTES)]

    def write(self, keys: Sequence[bytes]) -> None:
        if self.place == KEYRING:
            with _keyring() as keyring:
                keyring.set_password(_SERVICE, self._account, b"".join(keys).hex())
        else:
            write_private(self._file, b"".join(keys))
        if self.read() != list(keys):
            raise KioskError(f"{self}: it did not keep the key")

    def delete(self) -> None:
        if self.place == KEYRING:
            with _keyring() as keyring:
                keyring.delete_password(_SERVICE, self._account)
        else:
            self._file.unlink()

    @property
    def _file(self) -> Path:
        return (self.home / Path(self.place or KEY_FILE).expanduser()).resolve()

    @property
    def _account(self) -> str:
        return str(self.home.resolve())


@contextmanager
def _keyring() -> Iterator[Any]:
    import keyring  # slow to import
    from keyring.errors import KeyringError

    try:
        yield keyring
    except (KeyringError, ValueError) as error:
        raise KioskError(f"the system keyring is locked, absent or damaged ({type(error).__name__})") from error
