"""AES-GCM under the site's key, and the two secrets that outlast a change of that key."""

import hmac
import os
from collections.abc import Sequence

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from kiosk.domain.errors import KioskError

KEY_BYTES = 32
_NONCE_BYTES = 12
_CHECK = "key check"


class SealError(KioskError):
    """Data that was altered, moved to another row, or sealed under another key."""


def seal(key: bytes, data: bytes, label: str) -> bytes:
    """The data opens only under the same label, which binds it to its owner and its purpose."""
    nonce = os.urandom(_NONCE_BYTES)
    return nonce + AESGCM(key).encrypt(nonce, data, label.encode())


def unseal(key: bytes, sealed: bytes, label: str) -> bytes:
    try:
        return AESGCM(key).decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], label.encode())
    except (InvalidTag, ValueError) as error:
        raise SealError(f"the stored {label} cannot be decrypted") from error


class Vault:
    """`check` is stored in the database: it tells a wrong key from damaged data, and holds the lasting secrets."""

    def __init__(self, key: bytes, check: bytes) -> None:
        self.key, self.check = key, check
        # Until the key is first changed, they come from it.
        self.lasting = unseal(key, check, _CHECK) or b"".join(
            hmac.digest(key, purpose, "sha256") for purpose in (b"fingerprints", b"log")
        )

    @classmethod
    def new(cls, key: bytes, lasting: bytes = b"") -> "Vault":
        return cls(key, seal(key, lasting, _CHECK))

    @classmethod
    def unlock(cls, keys: Sequence[bytes], check: bytes) -> "Vault | None":
        for key in keys:
            try:
                return cls(key, check)
            except SealError:
                continue
        return None

    def fingerprint(self, data: bytes) -> bytes:
        """A hash that cannot be computed without the key."""
        return hmac.digest(self.lasting[:KEY_BYTES], data, "sha256")

    def sign(self, data: bytes) -> bytes:
        """A message authentication code, as the log's chain uses."""
        return hmac.digest(self.lasting[KEY_BYTES:], data, "sha256")

    def seal(self, data: bytes, label: str) -> bytes:
        return seal(self.key, data, label)

    def open(self, sealed: bytes, label: str) -> bytes:
        return unseal(self.key, sealed, label)
