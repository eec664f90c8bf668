"""How often something happened, with an interval."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.stats import binomtest

from kiosk.evaluation.protocol.metrics import RESAMPLES, interval


@dataclass
class Tally:
    kind: str
    counted: str
    bundle: int = 1  # trials that stand or fall together, and so count as one for the interval
    _hits: Counter[str] = field(default_factory=Counter)
    _trials: Counter[str] = field(default_factory=Counter)

    def add(self, person: str, hits: int, trials: int = 1) -> None:
        self._hits[person] += hits
        self._trials[person] += trials

    @property
    def has_trials(self) -> bool:
        return self._trials.total() > 0

    @property
    def row(self) -> dict[str, Any]:
        """Per cent. The interval is the wider of Clopper and Pearson's and one from resampling people."""
        hits, trials = (np.array([counts[person] for person in self._trials]) for counts in (self._hits, self._trials))
        draws = np.random.default_rng(0).integers(len(trials), size=(RESAMPLES, len(trials)))
        low, high = interval(hits[draws].sum(axis=1) / trials[draws].sum(axis=1))
        exact = binomtest(math.ceil(hits.sum() / self.bundle), math.ceil(trials.sum() / self.bundle)).proportion_ci()
        rates = {"rate": hits.sum() / trials.sum(), "low": min(low, exact.low), "high": max(high, exact.high)}
        counts = {"count": int(hits.sum()), "trials": int(trials.sum())}
        return {
            "kind": self.kind,
            "counted": self.counted,
            **{k: round(100 * v, 3) for k, v in rates.items()},
            **counts,
        }
