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
    with_networks: bool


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
