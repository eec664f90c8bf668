"""The raw comparison scores of one probe against a gallery. Attempts are logged with these field names."""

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
    """An array as JSON lists, rounded to five significant figures, with null for `UNKNOWN`."""
    if numbers.ndim > 1:
        return list(map(_as_lists, numbers))
    return [float(f"{number:.5g}") if number > UNKNOWN else None for number in numbers.tolist()]


def _from_lists(lists: list[Any]) -> Array:
    numbers = np.array(lists, float)
    return np.where(np.isnan(numbers), UNKNOWN, numbers)


Numbers: TypeAlias = Annotated[Array, PlainValidator(_from_lists), PlainSerializer(_as_lists)]


class Crowd(NamedTuple):
    """An estimate, from a sample, of one expert's scores for the members outside the shortlist."""

    mean_score: float
    size: float


@dataclass(frozen=True)
class Scores:
    """Raw scores by expert. An expert that abstains has a reason instead."""

    gallery: Mapping[str, Numbers]  # (N,) one for each person
    cohort: Mapping[str, Numbers]  # (C,) one for each synthetic person drawn from the background
    abstentions: Mapping[str, str] = field(default_factory=dict)
    # (N, 8) the quality loss: how much worse the probe is than each person's enrolment, in each quality measure. Scores
    # depend on this difference, since a room that was as noisy at enrolment lowers nobody's.
    worse: Numbers = field(default_factory=lambda: np.zeros((0, len(FAULTS))))
    # In a large gallery the N people are a shortlist, and the rest describes it.
    rivals: int = 0  # the last so many were listed for their voice alone, and cannot be the candidate
    unlisted: int = 0  # members outside the shortlist
    crowd: Mapping[str, Crowd] = field(default_factory=dict)  # by expert

    def among(self, people: Array) -> "Scores":
        """As if only these positions of the gallery were enrolled."""
        gallery = {name: scores[people] for name, scores in self.gallery.items()}
        return replace(self, gallery=gallery, worse=self.worse[people] if len(self.worse) else self.worse)

    def worse_for(self, size: int) -> Array:
        """(size, 8) the quality loss against each person's enrolment; zeros if none was measured."""
        return self.worse if len(self.worse) else np.zeros((size, len(FAULTS)))

    def faults(self, person: int | None = None) -> Faults:
        """The quality loss against the enrolment at one position of the gallery, or by default the median of all."""
        if not len(self.worse):
            return {}
        row = np.median(self.worse, axis=0) if person is None else self.worse[person]
        return dict(zip(FAULTS, row.tolist(), strict=True))
