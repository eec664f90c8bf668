"""The site's key, and AES-GCM under it."""

import hmac
import os
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from kiosk.domain.errors import KioskError
from kiosk.domain.files import write_private

_KEY_BYTES = 32
_NONCE_BYTES = 12


class SealError(KioskError):
    """Data that was altered, moved to another row, or sealed under another key."""


class Vault:
    def __init__(self, key_file: Path, create: bool) -> None:
        if create:
            with suppress(FileExistsError):
                write_private(key_file, os.urandom(_KEY_BYTES), replace=False)
        if not key_file.exists():
            raise KioskError(
                f"{key_file}: the site's key is missing; put it back, as nothing enrolled opens without it"
            )
        key = key_file.read_bytes()
        if len(key) != _KEY_BYTES:
            raise KioskError(f"{key_file}: not a site key")
        self._cipher = AESGCM(key)
        self._fingerprint_key = hmac.digest(key, b"fingerprints", "sha256")

    def fingerprint(self, data: bytes) -> bytes:
        """A hash that cannot be computed without the key."""
        return hmac.digest(self._fingerprint_key, data, "sha256")

    def seal(self, data: bytes, label: str) -> bytes:
        """The data opens only under the same label, which binds it to its owner and its purpose."""
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, data, label.encode())

    def open(self, sealed: bytes, label: str) -> bytes:
        try:
            return self._cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], label.encode())
        except (InvalidTag, ValueError) as error:
            raise SealError(f"the stored {label} cannot be decrypted") from error
