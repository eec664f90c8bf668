"""Dates and times as people and spreadsheets write them. Nothing is guessed, and nothing that was typed is dropped."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from enum import StrEnum

from dateutil import parser

from kiosk.domain.errors import InvalidValueError

_SLASHED = re.compile(r"(\d{1,2}) ?[-/.] ?(\d{1,2}) ?[-/.] ?(\d{4}|\d\d)(?!\d)")
_SERIAL = re.compile(r"(\d{5})(?:[.,](\d+))?")
_TIME_OF_DAY = re.compile(
    r"(?:,? at |,? |(?<=\d)T)(\d{1,2}(?::\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?| ?[ap]m))"
    r"(?: ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?))?$",
    re.IGNORECASE,
)
_ENDS_LIKE_A_DATE = re.compile(r"(\d(st|nd|rd|th)?|[^\W\d]{3}(?<!and))\.?$", re.IGNORECASE)
LONGEST_RANGE_DAYS = 366
_LAST_SHORT_YEAR = 68
_DAY_S = 24 * 60 * 60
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


def parse_moment(text: str, order: DateOrder | None = None) -> tuple[date, time | None]:
    """A date, and the time of day if one follows it. The time has a zone only if the text gives one."""
    text = " ".join(text.split()).removeprefix("'")
    try:
        if (serial := _SERIAL.fullmatch(text)) and int(serial[1]) in _SERIAL_DAYS:
            seconds = round(float(f"0.{serial[2] or 0}") * _DAY_S)
            moment = datetime.combine(_SERIAL_ZERO, time()) + timedelta(int(serial[1]), seconds)
            return moment.date(), moment.time() if seconds else None
        if clock := _TIME_OF_DAY.search(text):
            return _day(text[: clock.start()], order), parser.parse(f"{clock[1]} {clock[2] or ''}".upper()).timetz()
        return _day(text, order), None
    except (ValueError, OverflowError) as error:
        raise InvalidValueError(
            f"{text!r} is not a whole date, like 2027-01-31, or one with a time like 19:00"
        ) from error


def parse_date(text: str, order: DateOrder | None = None) -> date:
    """A whole day. Spreadsheets write midnight after one; any other time is refused."""
    day, time_of_day = parse_moment(text, order)
    if time_of_day not in (None, time.min):
        raise InvalidValueError(
            f"{text.strip()!r} has a time, and only whole days count here; write it like 2027-01-31"
        )
    return day


def parse_days(text: str) -> list[date]:
    """One day, or every day of a range like 2027-12-24..2027-12-31, of which both ends count."""
    ends = text.split("..")
    if len(ends) > 2 or not all(map(str.strip, ends)):
        raise InvalidValueError(f"{text!r} is neither a day nor a range, like 2027-12-24..2027-12-31")
    first, last = (parse_date(end, order_of(ends)) for end in (ends[0], ends[-1]))
    if last < first:
        raise InvalidValueError(f"{text!r} ends before it begins")
    if (count := (last - first).days + 1) > LONGEST_RANGE_DAYS:
        raise InvalidValueError(f"{text!r} has {count:,} days; a range may have up to {LONGEST_RANGE_DAYS}")
    return [first + timedelta(step) for step in range(count)]


def moment_text(day: date | None, time_of_day: time | None) -> str:
    """A day and any time of day, written so that `parse_moment` reads them back."""
    if day is None or time_of_day is None:
        return str(day or "")
    return f"{day} {time_of_day.isoformat('auto' if time_of_day.second or time_of_day.microsecond else 'minutes')}"


def _day(text: str, order: DateOrder | None) -> date:
    """Raises ValueError unless all of the text is one date."""
    year_in_doubt = InvalidValueError(f"{text!r} leaves its year in doubt; write it like 2027-01-31")
    if found := _SLASHED.fullmatch(text.removesuffix(".")):
        first, second, year = map(int, found.groups())
        if year < 100 and ("-" in found[0] or year > _LAST_SHORT_YEAR):
            raise year_in_doubt
        if (order := order or order_of([text])) is None and first != second and max(first, second) <= 12:
            raise InvalidValueError(f"{text!r} could be day or month first; write it like 2027-01-31")
        day, month = (second, first) if order is DateOrder.MDY else (first, second)
        return date(year if year > 99 else 2000 + year, month, day)
    if _SLASHED.match(text) or not _ENDS_LIKE_A_DATE.search(text) or not re.search(r"[^\W\d]{3}|^\d{4}", text):
        raise ValueError(text)
    # With two defaults, a part of the date that is missing shows, and so does a number that was taken for a time.
    defaults = [datetime(2000 + n, n, n, n, n, n, tzinfo=UTC) for n in (1, 3)]
    one, other = parsed = [parser.parse(text, default=default, ignoretz=True) for default in defaults]
    if one.date() != other.date() or [moment.time() for moment in parsed] != [moment.time() for moment in defaults]:
        raise ValueError(text)
    if str(one.year) not in text and one.year % 100 > _LAST_SHORT_YEAR:
        raise year_in_doubt
    return one.date()
