"""What makes the log tamper-evident. This is a stored format: logs that exist must always verify."""

import hmac
import json
import struct
from dataclasses import astuple, dataclass
from datetime import UTC

from kiosk.domain.errors import KioskError
from kiosk.domain.events import Event
from kiosk.store.vault import Vault

_MAC_BYTES = 16
_ENDS = struct.Struct(f">q{_MAC_BYTES}sq{_MAC_BYTES}s")


class TamperedError(KioskError):
    """The log is not as Kiosk wrote it."""


@dataclass(frozen=True)
class Ends:
    """Where the log's chain begins and ends. It is signed, so that cutting events off either end shows."""

    pruned: int = 0  # the last event that retention has deleted
    pruned_mac: bytes = bytes(_MAC_BYTES)
    last: int = 0
    last_mac: bytes = bytes(_MAC_BYTES)

    def signed(self, vault: Vault) -> bytes:
        packed = _ENDS.pack(*astuple(self))
        return packed + vault.sign(b"ends" + packed)

    @classmethod
    def read(cls, signed: bytes | None, vault: Vault) -> "Ends":
        packed, signature = (signed or b"")[: _ENDS.size], (signed or b"")[_ENDS.size :]
        if not hmac.compare_digest(signature, vault.sign(b"ends" + packed)):
            raise TamperedError("the log has been tampered with: the record of its two ends is not genuine")
        return cls(*_ENDS.unpack(packed))


def link(before: bytes, event: Event, vault: Vault) -> bytes:
    """An event's link in the chain: an HMAC over the previous link and everything in the event."""
    at = event.at.astimezone(UTC).isoformat(timespec="microseconds")
    fields = [event.id, event.uid.hex(), at, event.kind, event.what, event.door, event.member, event.outcome]
    summary = [event.day, event.hour, event.subject, event.face, event.voice, event.lips, event.light]
    text = json.dumps([*fields, event.actor, event.note, *summary]).encode()
    return vault.sign(b"event" + before + text + event.detail)[:_MAC_BYTES]
