"""Lip sync as evidence that the voice is that of the face in view."""

import numpy as np

from kiosk.domain.scores import LIP_SYNC, UNKNOWN, Scores
from kiosk.domain.signals import Array
from kiosk.models.normal import Fitted, Normal

# Both are set by hand. The cap lets the lips settle a doubtful voice, and never overrule a clear one.
_MOST_EVIDENCE = 4.0
_LEAST_SEPARATION = 0.02  # keeps the live mean above the dubbed one in any signal, so the ratio never changes sign


class Synchrony(Fitted):
    """Lip-sync scores of live and of dubbed speech, from `kiosk fit background`. The defaults give no evidence."""

    live: Normal = Normal(mean=1, spread=100)
    dubbed: Normal = Normal(mean=1, spread=100)


def sync_evidence(scores: Scores, size: int, fitted: Synchrony) -> Array:
    """(N,) log-likelihood ratios of a person's own sound against a dub; UNKNOWN where it could not be judged."""
    seen = scores.gallery.get(LIP_SYNC, np.full(size, UNKNOWN))
    worse = scores.worse_for(size)
    dubbed = fitted.dubbed.means_at(worse)
    live = np.maximum(fitted.live.means_at(worse), dubbed + _LEAST_SEPARATION)
    variance = (fitted.live.spread**2 + fitted.dubbed.spread**2) / 2
    ratios = (live - dubbed) / variance * (seen - (live + dubbed) / 2)
    return np.where(seen > UNKNOWN, ratios.clip(-_MOST_EVIDENCE, _MOST_EVIDENCE), UNKNOWN)
