"""Searching the log by what an operator has typed."""

from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta

from kiosk.domain.decision import Outcome
from kiosk.domain.errors import InvalidValueError
from kiosk.domain.events import Filter, Kind
from kiosk.store.directory import Directory
from kiosk.store.statistics import Scope
from kiosk.text.dates import parse_moment
from kiosk.text.names import label
from kiosk.text.numbers import parse_number


@dataclass(frozen=True)
class Search:
    """A filter for the log, as typed. Dates and times are this machine's unless they give a zone. Both ends count."""

    person: str = ""
    door: str = ""
    kind: str = ""
    outcome: str = ""
    since: str = ""
    until: str = ""

    def parsed(self, site: Directory) -> Filter:
        for word, choices in ((self.kind, Kind), (self.outcome, Outcome)):
            if label(word) not in ("", *choices):
                raise InvalidValueError(f"{word!r} is none of {', '.join(choices)}")
        who = self.person.strip()  # a number finds the events of someone who has been erased, too
        return Filter(
            kinds=(Kind(label(self.kind)),) if label(self.kind) else (),
            member=None if not who else parse_number(who) if who.isdecimal() else site.person(who).number,
            door=site.door(self.door).number if self.door.strip() else None,
            outcome=label(self.outcome) or None,
            since=_bound(self.since, is_end=False),
            until=_bound(self.until, is_end=True),
        )

    def of_attempts(self, site: Directory) -> Filter:
        """The filter for attempts, where a person's also include those in which only their face was recognised."""
        wanted = self.parsed(site)
        return replace(wanted, member=None, subject=wanted.member)

    def scope(self, site: Directory) -> Scope:
        """The scope of trends, which are added up by the day, so a time of day is refused."""
        wanted = self.parsed(site)
        return Scope(_whole_day(self.since), _whole_day(self.until), wanted.door, wanted.member, wanted.outcome)


def _bound(text: str, is_end: bool) -> datetime | None:
    """The first moment of what the text names, or for an end the first after it: after its day, or its second."""
    if not text.strip():
        return None
    day, time_of_day = parse_moment(text)
    length = timedelta(days=1) if time_of_day is None else timedelta(seconds=1)
    try:
        start = datetime.combine(day, time_of_day or time.min)
        return (start + length if is_end else start).astimezone()
    except (OverflowError, ValueError, OSError) as error:
        raise InvalidValueError(f"{text!r} is out of range") from error


def _whole_day(text: str) -> date | None:
    if not text.strip():
        return None
    day, time_of_day = parse_moment(text)
    if time_of_day is not None:
        raise InvalidValueError(
            f"{text!r} has a time, and trends and advice go by whole days; write it like 2027-01-31"
        )
    return day
