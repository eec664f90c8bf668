"""The experts' names, and what they say of one utterance."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from kiosk.domain.quality import FAULTS, Faults
from kiosk.domain.signals import Array

LIP_SYNC = "lip-sync"  # scored like an expert, but it does not say who is there
UNKNOWN = -np.inf  # the score of someone for whom the expert has no template


def _as_lists(numbers: Array) -> list[Any]:
    """To five figures, with null for `UNKNOWN`."""
    if numbers.ndim > 1:
        return list(map(_as_lists, numbers))
    return [float(f"{number:.5g}") if number > UNKNOWN else None for number in numbers.tolist()]


def _from_lists(lists: list[Any]) -> Array:
    numbers = np.array(lists, float)
    return np.where(np.isnan(numbers), UNKNOWN, numbers)


Numbers: TypeAlias = Annotated[Array, PlainValidator(_from_lists), PlainSerializer(_as_lists)]


class Crowd(NamedTuple):
    """The members who were not listed, by a sample of them."""

    mean_score: float
    size: float


@dataclass(frozen=True)
class Scores:
    """Raw scores by expert. An expert that abstains has a reason instead."""

    gallery: Mapping[str, Numbers]  # (N,)
    cohort: Mapping[str, Numbers]  # (C,)
    abstentions: Mapping[str, str] = field(default_factory=dict)
    # (N, faults) how much worse this signal is than each person's enrolment. Only that moves the scores: a room that
    # was as noisy then as now lowers nobody's.
    worse: Numbers = field(default_factory=lambda: np.zeros((0, len(FAULTS))))
    # Of a large gallery, the N are a shortlist.
    rivals: int = 0  # so many at its end are there for their voice alone, and cannot be named
    unlisted: int = 0
    crowd: Mapping[str, Crowd] = field(default_factory=dict)

    def among(self, people: Array) -> "Scores":
        """As if only these positions of the gallery were enrolled."""
        gallery = {name: scores[people] for name, scores in self.gallery.items()}
        return replace(self, gallery=gallery, worse=self.worse[people] if len(self.worse) else self.worse)

    def worse_for(self, size: int) -> Array:
        """`worse`, or no faults where nothing was measured."""
        return self.worse if len(self.worse) else np.zeros((size, len(FAULTS)))

    def faults(self, person: int | None = None) -> Faults:
        """Against one person's enrolment, or against the gallery's typical one."""
        if not len(self.worse):
            return {}
        row = np.median(self.worse, axis=0) if person is None else self.worse[person]
        return dict(zip(FAULTS, row.tolist(), strict=True))
