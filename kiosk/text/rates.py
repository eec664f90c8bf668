"""False-accept rates, as they are typed."""

import re
from contextlib import suppress

from kiosk.domain.errors import InvalidValueError
from kiosk.domain.settings import HIGHEST_FALSE_ACCEPT_RATE, LOWEST_FALSE_ACCEPT_RATE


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
