"""Lip sync as evidence that the voice is that of the face in view."""

import numpy as np

from kiosk.decision.calibration import Synchrony
from kiosk.domain.scores import LIP_SYNC, UNKNOWN, Scores
from kiosk.domain.signals import Array

_MOST_EVIDENCE = 4.0  # either way: lips can settle a doubtful voice, and never overrule a clear one


def sync_evidence(scores: Scores, size: int, fitted: Synchrony) -> Array:
    """(N,) log-likelihood ratios of a person's own sound against a dub; UNKNOWN where it could not be judged."""
    seen = scores.gallery.get(LIP_SYNC, np.full(size, UNKNOWN))
    worse = scores.worse_for(size)
    dubbed = fitted.dubbed.means_at(worse)
    live = np.maximum(fitted.live.means_at(worse), dubbed + 0.02)
    variance = (fitted.live.spread**2 + fitted.dubbed.spread**2) / 2
    ratios = (live - dubbed) / variance * (seen - (live + dubbed) / 2)
    return np.where(seen > UNKNOWN, ratios.clip(-_MOST_EVIDENCE, _MOST_EVIDENCE), UNKNOWN)
