"""A door's signal from moment to moment, for an operator at this machine or at another. It names nobody."""

from collections.abc import Sequence
from typing import NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import select

from kiosk.store import tables
from kiosk.store.store import Store
from kiosk.store.transaction import Transaction
from kiosk.store.vault import SealError


class Pulse(NamedTuple):
    at_s: float  # by the door's own clock
    face: float
    voice: float
    lips: float
    phi: float | None  # the audio's share, while there is speech
    psi: float | None
    snr_db: float | None
    light: float  # 0 to 255
    fps: float
    lost: int  # frames and blocks of sound, since the app started


_PULSES = TypeAdapter(list[Pulse])


def publish(store: Store, pulses: Sequence[Pulse]) -> None:
    """In place of this door's last ones. It touches no other row, so it need not wait for the site's lock."""
    with store.copy.read() as ours:
        vault, name = ours.vault, _note(store.door)
    with store.master.connected(writing=True) as connection:
        Transaction(connection, vault, 0).leave_note(name, vault.seal(_PULSES.dump_json(list(pulses)), name))


def published(store: Store, door: int) -> list[Pulse]:
    with store.master.read() as transaction:
        sealed = transaction.connection.scalar(select(tables.notes.c.body).filter_by(name=_note(door)))
    try:
        return _PULSES.validate_json(transaction.vault.open(sealed, _note(door))) if sealed else []
    except SealError:  # the key has just changed
        return []


def _note(door: int) -> str:
    return f"signal at door {door}"
