"""Baum-Welch on hmmlearn, with MAP updates: a few takes are too little for maximum likelihood."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from hmmlearn.base import BaseHMM, ConvergenceMonitor

from kiosk.domain.signals import Array
from kiosk.models.gmm import Gmm
from kiosk.models.hmm import STATES, Hmm, emissions

_ITERATIONS = 4


def train_hmm(
    takes: Sequence[Sequence[Array]], priors: Sequence[Gmm], weights: Sequence[float], relevances: Sequence[float]
) -> Hmm:
    """Adapt each stream's prior to every state. `takes[i][s]` is stream `s` of take `i`, (T, D)."""
    frames = np.vstack([np.hstack(streams) for streams in takes])
    lengths = [len(streams[0]) for streams in takes]
    trainer = MapHmm(priors, weights, relevances)
    equal_parts = np.concatenate([np.arange(length) * STATES // length for length in lengths])
    trainer.adapt(trainer.statistics(frames, np.eye(STATES)[equal_parts]))
    trainer.fit(frames, lengths)
    return Hmm(np.diag(trainer.transmat_).copy(), trainer.mixtures, weights)


class _FixedRounds(ConvergenceMonitor):  # type: ignore[misc]
    """A MAP update raises the posterior, so a dip in the likelihood is no cause for hmmlearn's warning."""

    def report(self, log_prob: float) -> None:
        self.iter += 1


class MapHmm(BaseHMM):  # type: ignore[misc]
    """hmmlearn's hooks for a custom emission model. A row of observations is the streams side by side."""

    def __init__(self, priors: Sequence[Gmm], weights: Sequence[float], relevances: Sequence[float]) -> None:
        allowed = np.eye(STATES) + np.eye(STATES, k=1)
        super().__init__(STATES, transmat_prior=1 + allowed, n_iter=_ITERATIONS, params="t", init_params="")
        self.priors, self.weights, self.relevances = priors, weights, relevances
        self.mixtures = [replace(prior, means=np.stack([prior.means] * STATES)) for prior in priors]
        self.monitor_ = _FixedRounds(self.tol, self.n_iter, verbose=False)
        self.startprob_ = np.eye(STATES)[0]
        moves = allowed + 19 * np.eye(STATES)
        self.transmat_ = moves / moves.sum(axis=1, keepdims=True)

    def statistics(self, frames: Array, occupancy: Array) -> list[Array]:
        """For each stream, (S, M, 1 + D): every component's count of frames, then their sum."""
        gathered = []
        for mixture, stream in zip(self.mixtures, self._streams(frames), strict=True):
            shares = mixture.posteriors(stream) * occupancy[..., None].astype(np.float32)
            gathered.append(np.tensordot(shares, np.insert(stream, 0, 1, axis=1), (0, 0)))
        return gathered

    def adapt(self, statistics: Sequence[Array]) -> None:
        self.mixtures = [
            prior.with_statistics(totals[..., 0], totals[..., 1:], relevance)
            for prior, totals, relevance in zip(self.priors, statistics, self.relevances, strict=True)
        ]

    def _streams(self, frames: Array) -> list[Array]:
        return np.hsplit(frames, np.cumsum([prior.means.shape[-1] for prior in self.priors])[:-1])

    def _init(self, frames: Array, lengths: Array | None = None) -> None:
        """The priors are the starting point."""

    def _compute_log_likelihood(self, frames: Array) -> Array:
        return emissions(self.mixtures, self.weights, self._streams(frames)).astype(np.float64)

    def _initialize_sufficient_statistics(self) -> dict[str, Any]:
        return {**super()._initialize_sufficient_statistics(), "takes": []}

    def _accumulate_sufficient_statistics(
        self, stats: dict[str, Any], frames: Array, lattice: Array, posteriors: Array, forward: Array, backward: Array
    ) -> None:
        super()._accumulate_sufficient_statistics(stats, frames, lattice, posteriors, forward, backward)
        stats["takes"].append(self.statistics(frames, posteriors))

    def _do_mstep(self, stats: dict[str, Any]) -> None:
        super()._do_mstep(stats)
        self.adapt([np.sum(stream, axis=0) for stream in zip(*stats["takes"], strict=True)])
