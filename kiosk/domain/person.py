"""A member: who they are, what they have enrolled, and when they may come."""

from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Annotated

from annotated_types import Interval

LONGEST_NAME = 200
LONGEST_NUMBER = 9  # digits
GUIDED_TAKES = 5  # in the app, as in Erzin et al.
SECOND_LOOK_TAKES = 3
EVERYONE = "everyone"  # the group of a person who is given no other


@dataclass(frozen=True, slots=True)
class Person:
    number: int
    name: str
    enrolled_at: datetime  # when they gave their biometrics and their consent; without any, when they were added
    consent: str = ""  # the text that they agreed to
    takes: int = 0  # how many samples of the phrase they enrolled; none for someone who uses the PIN alone
    same_phrase: bool = False
    with_digits: bool = False
    networks: str = ""  # the names of those that the person was enrolled with, if any
    groups: tuple[str, ...] = (EVERYONE,)
    starts: date | None = None
    expires: date | None = None  # the last day on which they may come
    suspended: bool = False
    visitor: bool = False
    second_look: bool = False
    more_time: bool = False  # to answer at the door
    unlock_s: Annotated[float, Interval(ge=0.5, le=60)] | None = None  # where that is longer than the door's own
    # By the clock on each door's wall. Without one, the whole of that day counts.
    start_time: time | None = None  # on the day `starts`
    expiry_time: time | None = None  # on the day `expires`: the first moment at which they are refused
    learning_consent: str = ""  # the text on learning from later days that they agreed to, if they did

    @property
    def may_be_learnt_from(self) -> bool:
        return bool(self.takes and self.learning_consent)

    @property
    def with_networks(self) -> bool:
        return bool(self.networks)

    def lacks(self, networks: str, digits_asked: bool) -> list[str]:
        """What enrolling again would add, at a site that has these networks."""
        wanted = {"digits": digits_asked and not self.with_digits, "networks": networks not in ("", self.networks)}
        return [part for part, lacking in wanted.items() if lacking and self.takes]

    def standing(self, local: datetime) -> str:
        """Whether they may come at the moment `local`, which is by the clock on the door's wall."""
        now = local.date(), local.time()
        if self.suspended:
            return "suspended"
        if self.has_expired(*now):
            return "expired"
        if self.starts and now < (self.starts, self.start_time or time.min):
            return "waiting"
        return "visitor" if self.visitor else "active"

    def has_expired(self, day: date, time_of_day: time) -> bool:
        if self.expires is None:
            return False
        if self.expiry_time is None:
            return day > self.expires
        return (day, time_of_day) >= (self.expires, self.expiry_time)
