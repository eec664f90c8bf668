"""Normalised scores and their reliability (Erzin et al., II-B and III-B)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kiosk.domain.signals import Array


@dataclass(frozen=True)
class Opinion:
    """One classifier's scores, each in 0 to 1."""

    name: str
    gallery: Array  # (N,)
    cohort: Array  # (C,)

    @property
    def candidate(self) -> int:
        """The position of the person with the best score (eq. 2)."""
        return int(self.gallery.argmax())

    @cached_property
    def best(self) -> float:
        return float(self.gallery.max())

    @cached_property
    def margin(self) -> float:
        """Δ of eq. 10. The cohort competes for second place, so there is one even in a gallery of one."""
        rivals = np.concatenate([np.sort(self.gallery)[-2:-1], self.cohort])
        return max(self.best - float(rivals.max(initial=0)), 0.0)

    def gamma(self, kappa: float) -> float:
        """γ, the reliability before normalising (eq. 12). It is high for a clear accept, and for a clear reject."""
        return math.expm1(self.best + self.margin) + math.expm1(kappa - self.best - self.margin)


def sigmoid(scores: Array, mean: float, spread: float) -> Array:
    """Raw scores mapped to 0 to 1 (eq. 5), given the mean and standard deviation of mated scores."""
    return np.asarray(np.exp(-np.logaddexp(0, -((scores.astype(np.float64) - mean) / spread + 1))))


def reliabilities(opinions: Sequence[Opinion], kappa: float) -> Array:
    """(P,) the reliability R of each of P classifiers, adding up to 1 (eq. 11)."""
    gammas = np.array([opinion.gamma(kappa) for opinion in opinions])
    return np.asarray(gammas / gammas.sum())


def weighted_sum(name: str, opinions: Sequence[Opinion], weights: Array) -> Opinion:
    """The classifier whose scores are the sum of P others' under (P,) weights (eq. 6)."""
    return Opinion(name, weights @ [o.gallery for o in opinions], weights @ [o.cohort for o in opinions])


def then_verify(name: str, identifier: Opinion, verifier: Opinion) -> Opinion:
    """The verifier's score for the identifier's candidate, and none for anyone else (Chaudhari et al., 6)."""
    named = np.arange(len(verifier.gallery)) == identifier.candidate
    return Opinion(name, verifier.gallery * named, verifier.cohort)
