"""Left-to-right hidden Markov models over one or more weighted streams."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kiosk.domain.signals import Array
from kiosk.models.gmm import Gmm

STATES = 6


@dataclass(frozen=True)
class Hmm:
    """One model, or with a leading axis on `stay` and on the means, many that are scored at once."""

    stay: Array  # (..., S) chance of staying in a state; the last is 1
    mixtures: Sequence[Gmm]  # one for each stream, with means (..., S, M, D)
    stream_weights: Sequence[float]

    def log_likelihood(self, streams: Sequence[Array]) -> Array:
        """(...,) by the forward algorithm, starting in the first state and ending in any."""
        observed = emissions(self.mixtures, self.stream_weights, streams).astype(np.float64)
        log_stay, log_move = np.log(self.stay), np.log1p(-self.stay[..., :-1])
        alpha = np.full(observed.shape[1:], -np.inf)
        alpha[..., 0] = observed[0, ..., 0]
        for frame in observed[1:]:
            moved = alpha[..., :-1] + log_move
            alpha += log_stay
            alpha[..., 1:] = np.logaddexp(alpha[..., 1:], moved)
            alpha += frame
        return np.asarray(np.logaddexp.reduce(alpha, axis=-1))


def emissions(mixtures: Sequence[Gmm], weights: Sequence[float], streams: Sequence[Array]) -> Array:
    """(T, ...) log observation probabilities (Erzin et al., eq. 20; with one stream, eq. 21)."""
    parts = zip(mixtures, weights, streams, strict=True)
    return np.asarray(sum(weight * mixture.log_likelihood(frames) for mixture, weight, frames in parts))
