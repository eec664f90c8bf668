"""Member numbers, prompts and rates, as they are typed."""

import re
import unicodedata
from contextlib import suppress

from kiosk.domain.challenge import LENGTH
from kiosk.domain.errors import InvalidValueError
from kiosk.domain.person import LONGEST_NUMBER
from kiosk.domain.settings import HIGHEST_FALSE_ACCEPT_RATE, LOWEST_FALSE_ACCEPT_RATE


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


def parse_rate(text: str) -> float:
    """A false-accept rate, written like 1/100000, 1 in 100,000, 0.001 % or 1e-5."""
    text = text.strip().lower()
    with suppress(ValueError):
        if odds := re.fullmatch(r"1 *(?:/|in|:) *([1-9]\d{0,11}(?:[ ,._']\d{3}){0,4})", text):
            rate = 1 / int(re.sub(r"\D", "", odds[1]))
        elif "%" in text:
            rate = float(text.rstrip("% ")) / 100
        else:
            rate = float(text)
        if LOWEST_FALSE_ACCEPT_RATE <= rate <= HIGHEST_FALSE_ACCEPT_RATE:
            return rate
    raise InvalidValueError(f"{text!r} is not a rate from 1/100 to 1/1000000000, like 1/100000 or 1e-5")
