"""What the attempts of a period show, and what an operator might do about it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

from kiosk.store.site import Site
from kiosk.store.statistics import Day, Hour, Scope
from kiosk.store.transaction import DOOR

_FEWEST_ATTEMPTS = 5  # on which any advice rests
_POOR_BELOW = 0.6
_DROPS_TO = 0.75  # of the door's best hour
_DIM_BELOW = 65
_RECOGNISED_AT_MOST = 0.7
_MOST_NAMED = 5


@dataclass(frozen=True)
class Trends:
    days: Sequence[Day]
    hours: Sequence[Hour]
    advice: Sequence[str]


def trends(site: Site, scope: Scope) -> Trends:
    directory = site.store.directory()
    days, hours, tries = site.log.totals(scope, _FEWEST_ATTEMPTS, _RECOGNISED_AT_MOST)
    advice: list[str] = []
    for number, own in groupby(sorted(hours), attrgetter("door")):
        door = directory.get(DOOR, number)
        # A chosen outcome or person is no fair sample of a door.
        if door and not (scope.outcome or scope.person):
            advice += door_advice(door.name, list(own))
    names = directory.members.names
    troubled = sorted((t for t in tries if t.member in names), key=lambda t: t.recognised - t.attempts)
    advice += [
        f"{names[t.member]} is often asked again: re-enrol ({t.attempts - t.recognised} of {t.attempts} attempts)."
        for t in troubled[:_MOST_NAMED]
    ]
    if len(troubled) > _MOST_NAMED:
        advice.append(f"So are {len(troubled) - _MOST_NAMED} more people.")
    return Trends(days, hours, advice)


def door_advice(door: str, hours: Sequence[Hour]) -> Iterator[str]:
    """`hours` are one door's, in order."""
    for modality in ("face", "voice"):
        reliability = attrgetter(modality)
        best = max((reliability(hour) for hour in hours if hour.attempts >= _FEWEST_ATTEMPTS), default=1)
        poor_below = _POOR_BELOW if best < _POOR_BELOW else max(_DROPS_TO * best, _POOR_BELOW)
        for poor, group in groupby(hours, lambda hour: reliability(hour) < poor_below):  # noqa: B023
            run = list(group)
            if poor and (attempts := sum(hour.attempts for hour in run)) >= _FEWEST_ATTEMPTS:
                dim = sum(hour.light * hour.attempts for hour in run) / attempts < _DIM_BELOW
                cure = "add light" if dim else "check the camera's focus, and how far off people stand"
                if modality == "voice":
                    cure = "quieten the room, or bring the microphone nearer"
                what = f"{modality.capitalize()} reliability at {door} {_when(run, hours)}"
                yield f"{what}: {cure} ({attempts:,} attempts)."


def _when(run: Sequence[Hour], hours: Sequence[Hour]) -> str:
    start, end = f"{run[0].hour:02}:00", f"{run[-1].hour + 1:02}:00"
    if len(run) == len(hours):
        return "is low at all hours"
    if run[-1] is hours[-1]:
        return f"drops after {start}"
    return f"is low before {end}" if run[0] is hours[0] else f"drops between {start} and {end}"
