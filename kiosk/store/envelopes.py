"""Sealing for one machine's eyes, or under a passphrase."""

import os
import unicodedata

from argon2.low_level import Type, hash_secret_raw
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from kiosk.domain.errors import KioskError
from kiosk.store.vault import KEY_BYTES, seal, unseal

SALT_BYTES = 16
SHORTEST_PASSPHRASE = 10
_LABEL = "new key"


def new_key_pair() -> tuple[str, str]:
    """The private key and the public one, in hexadecimal."""
    private = X25519PrivateKey.generate()
    return private.private_bytes_raw().hex(), private.public_key().public_bytes_raw().hex()


def wrap(key: bytes, public_key: str, lasting: bytes) -> bytes:
    """Encrypt the site's key for one door.

    It takes the site's `lasting` secrets to do so, so whoever runs the database cannot plant a key of their own.
    """
    ours = X25519PrivateKey.generate()
    agreed = ours.exchange(X25519PublicKey.from_public_bytes(bytes.fromhex(public_key)))
    return ours.public_key().public_bytes_raw() + seal(_derived(agreed, lasting), key, _LABEL)


def unwrap(wrapped: bytes, private_key: str, lasting: bytes) -> bytes:
    ours = X25519PrivateKey.from_private_bytes(bytes.fromhex(private_key))
    try:
        agreed = ours.exchange(X25519PublicKey.from_public_bytes(wrapped[:KEY_BYTES]))
    except ValueError as error:
        raise KioskError("the new key that was left for this machine is damaged") from error
    return unseal(_derived(agreed, lasting), wrapped[KEY_BYTES:], _LABEL)


def new_salt(passphrase: str) -> bytes:
    """A salt for a passphrase that is being chosen."""
    if len(passphrase) < SHORTEST_PASSPHRASE:
        raise KioskError(f"the passphrase must have at least {SHORTEST_PASSPHRASE} characters")
    return os.urandom(SALT_BYTES)


def passphrase_key(passphrase: str, salt: bytes) -> bytes:
    """Argon2id, with RFC 9106's settings for 64 MiB. They are part of the stored format."""
    secret = unicodedata.normalize("NFKC", passphrase).encode(errors="surrogateescape")
    return hash_secret_raw(
        secret, salt, time_cost=3, memory_cost=65536, parallelism=4, hash_len=KEY_BYTES, type=Type.ID
    )


def _derived(agreed: bytes, lasting: bytes) -> bytes:
    return HKDF(SHA256(), KEY_BYTES, salt=lasting, info=_LABEL.encode()).derive(agreed)
