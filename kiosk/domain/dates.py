"""Dates as people and spreadsheets write them. One that could be two dates is never guessed."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from enum import StrEnum

from dateutil import parser

from kiosk.domain.errors import KioskError

_SLASHED = re.compile(r"(\d{1,2}) ?[-/.] ?(\d{1,2}) ?[-/.] ?(\d{4}|\d\d)(?!\d)")
_LAST_SHORT_YEAR = 68
_SERIAL_DAYS = range(36_526, 73_051)  # 2000 to 2099, as a spreadsheet counts them
_SERIAL_ZERO = date(1899, 12, 30)


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"


def order_of(texts: Iterable[str]) -> DateOrder | None:
    """The order that these dates show, if they show just one."""
    pairs = [(int(found[1]), int(found[2])) for text in texts if (found := _SLASHED.match(text.strip()))]
    day_first, month_first = any(a > 12 for a, _ in pairs), any(b > 12 for _, b in pairs)
    return None if day_first == month_first else DateOrder.DMY if day_first else DateOrder.MDY


def parse_date(text: str, order: DateOrder | None = None) -> date:
    text = " ".join(text.split()).removeprefix("'")
    try:
        if re.fullmatch(r"\d{5}([.,]\d+)?", text) and int(text[:5]) in _SERIAL_DAYS:
            return _SERIAL_ZERO + timedelta(int(text[:5]))
        if found := _SLASHED.match(text):
            first, second, year = map(int, found.groups())
            if year < 100 and ("-" in found[0] or year > _LAST_SHORT_YEAR):
                raise KioskError(f"{text!r} leaves its year in doubt; write it like 2027-01-31")
            if (order := order or order_of([text])) is None and first != second and max(first, second) <= 12:
                raise KioskError(f"{text!r} could be day or month first; write it like 2027-01-31")
            day, month = (second, first) if order is DateOrder.MDY else (first, second)
            return date(year if year > 99 else 2000 + year, month, day)
        # With two defaults, a part that is missing shows as a difference.
        defaults = (datetime(2000 + n, n, n, tzinfo=UTC) for n in (1, 3))
        one, other = (parser.parse(text, default=default, ignoretz=True).date() for default in defaults)
        if one == other and (re.search(r"[^\W\d]{3}", text) or re.match(r"\d{4}", text)):
            return one
    except (ValueError, OverflowError):
        pass
    raise KioskError(f"{text!r} is not a whole date, like 2027-01-31")
