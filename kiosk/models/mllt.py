"""Mixtures that are diagonal in a space of their own: the maximum likelihood linear transform."""

from dataclasses import dataclass

import numpy as np

from kiosk.domain.signals import Array
from kiosk.models.gmm import VARIANCE_FLOOR, Gmm

_SWEEPS = 8


@dataclass(frozen=True)
class RotatedGmm:
    """`gmm` describes `transform @ x`. The determinant is 1, so scores compare from model to model."""

    transform: Array  # (D, D)
    gmm: Gmm

    def rotate(self, frames: Array) -> Array:
        return np.asarray(frames @ self.transform.T)

    def best_component(self, frames: Array) -> Array:
        """(T,) the log-likelihood under whichever component fits best (Chaudhari et al., eq. 1)."""
        return np.asarray(self.gmm.components(self.rotate(frames)).max(axis=-1))


def full_covariances(gmm: Gmm, frames: Array, prior: Array, relevance: float) -> Array:
    """(M, D, D) scatter about each mean, with `prior` counted as `relevance` frames."""
    shares = gmm.posteriors(frames)
    offsets = (frames - mean for mean in gmm.means)
    scatter = np.stack([(offset.T * share) @ offset for offset, share in zip(offsets, shares.T, strict=True)])
    shrunk = (scatter + relevance * prior) / (shares.sum(axis=0) + relevance)[:, None, None]
    return np.asarray(shrunk + VARIANCE_FLOOR * np.diag(frames.var(axis=0) + 1e-3))


def mllt(covariances: Array, occupancy: Array, start: Array | None = None) -> Array:
    """The transform under which dropping the off-diagonal terms costs the least likelihood.

    Minimises the sum of `occupancy[i] * log det diag(T @ covariances[i] @ T.T)` with det T = 1,
    a row at a time, each row in closed form (Gales's update for semi-tied covariances).
    """
    size = covariances.shape[-1]
    covariances = covariances.astype(np.float64)
    transform = np.eye(size) if start is None else start.astype(np.float64)
    identity = np.eye(size)
    for _ in range(_SWEEPS):
        pooled = np.tensordot((occupancy[:, None] / _variances(transform, covariances)).T, covariances, 1)
        for row in range(size):
            cofactors = np.linalg.solve(transform, identity[row])
            direction = np.linalg.solve(pooled[row], cofactors)
            transform[row] = direction * np.sqrt(occupancy.sum() / (cofactors @ direction))
    return np.asarray(transform / np.exp(np.linalg.slogdet(transform)[1] / size))


def diagonalised(weights: Array, means: Array, covariances: Array, transform: Array) -> RotatedGmm:
    """A full-covariance mixture as seen through `transform` (Chaudhari et al., 3.2)."""
    parts = weights, means @ transform.T, _variances(transform, covariances)
    return RotatedGmm(transform.astype(np.float32), Gmm(*(part.astype(np.float32) for part in parts)))


def _variances(transform: Array, covariances: Array) -> Array:
    return np.asarray(((transform @ covariances) * transform).sum(axis=-1))
