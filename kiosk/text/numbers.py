"""Member numbers and prompts, as they are typed."""

import re
import unicodedata

from kiosk.domain.challenge import LENGTH
from kiosk.domain.errors import InvalidValueError
from kiosk.domain.person import LONGEST_NUMBER


def parse_number(text: str) -> int:
    """A member number as typed, or as a spreadsheet wrote it: 0042, 42.0, '42 or 1,042."""
    digits = text.strip().removeprefix("'").removesuffix(".0").removesuffix(",0")
    if re.fullmatch(r"[1-9]\d{0,2}([,.'\s]\d{3})+", digits):
        digits = re.sub(r"\D", "", digits)
    if not (digits.isdecimal() and 0 < len(digits.lstrip("0")) <= LONGEST_NUMBER):
        raise InvalidValueError(f"{text!r} is not a member number: a whole number of up to {LONGEST_NUMBER} digits")
    return int(digits.lstrip("0"))


def parse_digits(text: str) -> str:
    """A prompt's digits, in any script, with or without spaces, commas or hyphens between them."""
    letters = [letter for letter in text if not letter.isspace() and letter not in ",-"]
    if len(letters) != LENGTH or not all(letter.isdecimal() for letter in letters):
        raise InvalidValueError(f"{text!r} is not {LENGTH} digits, like 37194")
    return "".join(str(unicodedata.decimal(letter)) for letter in letters)
