"""Names of people, doors, groups and the like, as they are typed."""

import unicodedata

from kiosk.domain.errors import InvalidValueError
from kiosk.domain.person import LONGEST_NAME


def clean_label(text: str, what: str = "name") -> str:
    """The text as it is stored: in Unicode's composed form, with single spaces."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if not text:
        raise InvalidValueError(f"the {what} is empty")
    if len(text) > LONGEST_NAME:
        raise InvalidValueError(f"the {what} is longer than {LONGEST_NAME} characters")
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in text):
        raise InvalidValueError(f"the {what} holds a control character, or bytes that are not text")
    return text


def clean_name(name: str) -> str:
    name = clean_label(name)
    if name.isdecimal():
        raise InvalidValueError("a name cannot be just digits: it would pass for a member number")
    return name


def label(cell: str) -> str:
    """The text in a form for comparing, in which letter case and spacing make no difference."""
    return " ".join(unicodedata.normalize("NFKC", cell).replace("\0", "").casefold().split())
