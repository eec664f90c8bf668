"""How strongly the face and the voice each speak for a person, and how much is enough."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from kiosk.domain.scores import UNKNOWN, Scores
from kiosk.domain.signals import Array
from kiosk.fusion.calibration import Witness

_RIVAL_MARGIN = 2.0  # a likelihood ratio of about 7


@dataclass(frozen=True)
class Testimony:
    """One modality's evidence for everyone, each from the strongest witness that knows them."""

    witnesses: Sequence[Witness]
    ratios: Array  # (W, N), UNKNOWN where a witness does not know a person

    @classmethod
    def hear(cls, witnesses: Sequence[Witness], scores: Scores, size: int) -> "Testimony":
        return cls(witnesses, np.stack([ratios(witness, scores, size) for witness in witnesses]))

    @cached_property
    def strongest(self) -> Array:
        """(N,), with 0 where no witness can speak."""
        known = self.ratios > UNKNOWN
        return np.where(known.any(axis=0), np.take_along_axis(self.ratios, known.argmax(axis=0)[None], 0)[0], 0)

    def witness(self, person: int) -> Witness | None:
        return next((w for w, row in zip(self.witnesses, self.ratios, strict=True) if row[person] > UNKNOWN), None)

    def supports(self, person: int) -> bool:
        """The person passes the bar, and the same witness does not clearly prefer another member."""
        witness = self.witness(person)
        if witness is None:
            return False
        row = self.ratios[self.witnesses.index(witness)]
        return bool(row[person] >= max(witness.bar, row.max() - _RIVAL_MARGIN))


def ratios(witness: Witness, scores: Scores, size: int) -> Array:
    raw = np.stack([scores.gallery.get(name, np.full(size, UNKNOWN)) for name in witness.weights])
    known = (raw > UNKNOWN).all(axis=0)
    return np.where(known, np.array(list(witness.weights.values())) @ np.where(known, raw, 0) + witness.offset, UNKNOWN)


def threshold(face: Witness, voice: Witness, correlation: float, false_accept_rate: float, gallery_size: int) -> float:
    """The summed evidence that a stranger reaches, against anyone in the gallery, at this rate.

    An extrapolation: the impostors' upper tail is taken to be normal.
    """
    a, b = face.impostors, voice.impostors
    spread = math.sqrt(a.spread**2 + b.spread**2 + 2 * correlation * a.spread * b.spread)
    return a.mean + b.mean - spread * NormalDist().inv_cdf(false_accept_rate / gallery_size)
