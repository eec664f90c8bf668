"""Changing the site's key, and where it is kept."""

import os

from kiosk.domain.errors import KioskError
from kiosk.files.settings import save_setting
from kiosk.store.keys import KEYRING, Keys
from kiosk.store.rotation import reseal
from kiosk.store.store import Store
from kiosk.store.vault import KEY_BYTES, Vault


def rotate_key(store: Store, actor: str) -> None:
    """The new key is stored before anything is sealed with it, and the old is dropped only when nothing is."""
    keys = store.copy.keys
    with store.change(actor) as change:
        if change.records.vault.key not in keys.read():
            raise KioskError(f"the key is no longer in {keys}; start Kiosk again")
        vault = Vault.new(os.urandom(KEY_BYTES), change.records.vault.lasting)
        keys.write([*keys.read(), vault.key])
        reseal(change.records, change.site, vault)
        change.log("rotate key")
    with store.copy.write() as transaction:
        if transaction.vault.key == vault.key:
            keys.write([vault.key])
    store.copy.scrub()


def move_key(store: Store, place: str, actor: str) -> Keys:
    """Move the key to the keyring or a file. Another program that is running must then be started again."""
    old = store.copy.keys
    new = Keys(old.home, KEYRING if place.strip().lower() == KEYRING else os.path.abspath(os.path.expanduser(place)))  # noqa: PTH100, PTH111
    if str(new) == str(old):
        raise KioskError(f"the key is in {old} already")
    if new.read() not in ([], old.read()):
        raise KioskError(f"{new}: it holds another key, which would be lost")
    with store.change(actor) as change:
        new.write(old.read())
        change.log("move key", note=str(new))
        save_setting(old.home, "key", new.place)
    store.copy.keys = store.master.keys = new
    old.delete()
    return new
