"""Someone who is enrolled."""

import unicodedata
from dataclasses import dataclass
from datetime import datetime

from kiosk.domain.errors import KioskError

LONGEST_NAME = 200
GUIDED_TAKES = 5  # in the app, as in Erzin et al.
CONSENT_TEXT = (
    "I agree that this site keeps measurements of my face, voice and lip motion, encrypted, in order to "
    "recognise me at its door, and that it logs my attempts to enter. No picture or sound is kept. "
    "I can ask the operator to remove me at any time."
)


@dataclass(frozen=True)
class Person:
    number: int
    name: str
    enrolled_at: datetime
    takes: int
    same_phrase: bool
    with_digits: bool
    networks: str  # the names of those that the person was enrolled with, if any

    @property
    def with_networks(self) -> bool:
        return bool(self.networks)

    def lacks(self, networks: str, digits_asked: bool) -> list[str]:
        """What enrolling again would add, at a site that has these networks."""
        wanted = {"digits": digits_asked and not self.with_digits, "networks": networks not in ("", self.networks)}
        return [part for part, lacking in wanted.items() if lacking]


def clean_name(name: str) -> str:
    """The name as it is stored: composed, with single spaces."""
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not name:
        raise KioskError("the name is empty")
    if len(name) > LONGEST_NAME:
        raise KioskError(f"the name is longer than {LONGEST_NAME} characters")
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise KioskError("the name holds a control character, or bytes that are not text")
    if name.isdecimal():
        raise KioskError("a name cannot be just digits: it would pass for a member number")
    return name
