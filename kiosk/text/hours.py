"""Weekly hours, written like `mon-fri 8:00-18:00; sat 22:00-6:00; holiday 10:00-12:00`."""

import re
from collections.abc import Container
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cache

from kiosk.domain.errors import InvalidValueError

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", "holidays")
_HOLIDAY = 7
_DAY_MINUTES = 24 * 60
_LONGEST_TEXT = 2000
_TIME = r"(\d{1,2})(?:[:.h](\d\d))? ?([ap]m)?"
_SPAN = re.compile(f"{_TIME} ?- ?{_TIME}")


@dataclass(frozen=True)
class Period:
    day: int  # Monday is 0
    start: int  # minutes after that day's midnight
    end: int  # past a day's minutes, it runs into the next day


def covers(hours: str, local: datetime, holidays: Container[date]) -> bool:
    """Whether the hours include this moment. They go by the wall clock, so summer time moves nothing.

    A holiday has only the hours marked `holiday`. A night belongs to the day on which it starts.
    """
    for days_ago in (0, 1):
        day = local.date() - timedelta(days_ago)
        kind, minute = _HOLIDAY if day in holidays else day.weekday(), local.hour * 60 + local.minute
        if any(p.day == kind and p.start <= minute + days_ago * _DAY_MINUTES < p.end for p in parse_hours(hours)):
            return True
    return False


@cache
def parse_hours(text: str) -> tuple[Period, ...]:
    if len(text) > _LONGEST_TEXT:
        raise InvalidValueError(f"the hours are longer than {_LONGEST_TEXT} characters")
    plain = re.sub(r"[\u2010-\u2015]| to ", "-", " ".join(text.casefold().replace("\n", ";").split()))
    periods = [period for part in plain.split(";") if part.strip() for period in _periods(part.strip())]
    if not periods:
        raise InvalidValueError("no hours are given: write them like 'mon-fri 8:00-18:00; sat 9:00-12:00'")
    return tuple(periods)


def _periods(part: str) -> list[Period]:
    days, times = re.split(r"(?=\d)|$", part, maxsplit=1)
    spans = [_SPAN.fullmatch(span.strip()) for span in times.split(",")]
    if not days.strip() or not all(spans):
        raise InvalidValueError(
            f"{part!r} is not days and then times, like 'mon-fri 8:00-18:00'; put ';' between such parts"
        )
    periods = []
    for span in filter(None, spans):
        start, end = _minutes(*span.groups()[:3]), _minutes(*span.groups()[3:])
        if start in (end, _DAY_MINUTES):
            raise InvalidValueError(f"{span[0]!r} has no length; a whole day is 0:00-24:00")
        if _is_unclear(span, start, end):
            raise InvalidValueError(f"{span[0]!r} might mean the day or the night: write hours like 05:00 and 17:00")
        periods += [Period(day, start, end if end > start else end + _DAY_MINUTES) for day in _days(days)]
    return periods


def _is_unclear(span: re.Match[str], start: int, end: int) -> bool:
    """An hour from 1 to 12, with no leading nought, may be meant by a twelve-hour clock."""
    first, last = (
        not half and hour[0] != "0" and int(hour) <= 12 for hour, _, half in (span.groups()[:3], span.groups()[3:])
    )
    if span[3] or span[6]:
        return first or last
    return (last and end < start < end + 12 * 60) or (first and start < 6 * 60)


def _days(text: str) -> list[int]:
    found: list[int] = []
    for word in re.sub(r" ?- ?", "-", text).replace(",", " ").replace(":", " ").split():
        first, _, last = word.partition("-")
        if word == "daily":
            found += range(len(_DAYS))
        elif not last:
            found.append(_day(first))
        elif _HOLIDAY in (_day(first), _day(last)):
            raise InvalidValueError(
                f"{word!r}: a range cannot hold holidays; list them after it, like 'sat-sun, holiday'"
            )
        else:
            found += [(_day(first) + step) % 7 for step in range((_day(last) - _day(first)) % 7 + 1)]
    return found


def _day(word: str) -> int:
    named = [index for index, day in enumerate(_DAYS) if len(word) > 1 and day.startswith(word)]
    if not named:
        raise InvalidValueError(f"{word!r} is not a day: mon to sun, holiday or daily")
    return named[0]


def _minutes(hour: str, minute: str | None, half: str | None) -> int:
    total = 60 * (int(hour) % 12 + 12 * (half == "pm") if half else int(hour)) + int(minute or 0)
    if total > _DAY_MINUTES or int(minute or 0) > 59 or (half and not 1 <= int(hour) <= 12):
        raise InvalidValueError(f"{hour}:{minute or '00'}{half or ''} is not a time of day")
    return total
