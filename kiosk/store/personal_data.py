"""The records that the site holds on one member, besides their details and their events."""

from collections.abc import Mapping
from dataclasses import dataclass

from kiosk.domain.access import Guesses, Pin
from kiosk.store.store import Store
from kiosk.store.transaction import BIOMETRICS, GUESSES, PIN


@dataclass(frozen=True)
class PersonalData:
    pin: Pin | None
    wrong_pins: Guesses
    biometrics: Mapping[str, bytes]  # unsealed, by the kind of record


def held_on(store: Store, member: int) -> PersonalData:
    """A member's records, as the site's database holds them at one moment."""
    with store.master.read() as transaction:
        biometrics = {kind: data for kind in BIOMETRICS if (data := transaction.get_bytes(kind, member))}
        return PersonalData(transaction.get(PIN, member), transaction.get(GUESSES, member) or Guesses(), biometrics)
