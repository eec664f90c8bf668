"""The experts' names, and what they say of one utterance."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from kiosk.domain.signals import Array

PHRASE_EXPERTS = ("A", "L", "AL", "ALms")
NETWORK_EXPERTS = ("face-net", "voice-net")
EXPERTS = (
    *("A", "L", "F", "AL", "ALms"),
    *("gmm-a", "gmm-v", "gmm-av", "time-varying", "fixed-weights"),
    *("gmm-a-id", "gmm-v-id", "gmm-av-id", "time-varying-id"),
    *("voice-gmm", "face-texture", *NETWORK_EXPERTS),
)
UNKNOWN = -np.inf  # the score of someone for whom the expert has no template


@dataclass(frozen=True)
class Scores:
    """Raw scores by expert. An expert that abstains has a reason instead."""

    gallery: Mapping[str, Array]  # (N,)
    cohort: Mapping[str, Array]  # (C,)
    abstentions: Mapping[str, str] = field(default_factory=dict)

    def among(self, people: Array) -> "Scores":
        """As if only these positions of the gallery were enrolled."""
        return Scores({name: scores[people] for name, scores in self.gallery.items()}, self.cohort, self.abstentions)
