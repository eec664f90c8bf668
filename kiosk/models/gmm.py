"""Gaussian mixtures with diagonal covariances: scoring, fitting and MAP adaptation."""

from dataclasses import dataclass, replace

import numpy as np

from kiosk.domain.signals import Array

VARIANCE_FLOOR = 1e-2  # as a share of each feature's variance
_NEGLIGIBLE = -60
_CACHED_NUMBERS = 60_000


@dataclass(frozen=True)
class Gmm:
    """`means` may have leading axes, (..., M, D): several mixtures that share weights and variances."""

    weights: Array  # (M,)
    means: Array
    variances: Array  # (M, D)

    def components(self, frames: Array) -> Array:
        """(T, ..., M) log of each component's weight times its density."""
        pulls, constants, shared = self._terms(frames)
        scores = (frames @ pulls.reshape(-1, frames.shape[1]).T).reshape(len(frames), *constants.shape)
        scores += constants
        scores += shared.T.reshape(len(frames), *[1] * (constants.ndim - 1), -1)
        return np.asarray(scores)

    def log_likelihood(self, frames: Array) -> Array:
        """(T, ...) log-likelihoods of (T, D) frames. It takes a few mixtures at a time, to stay in the cache."""
        pulls, constants, shared = self._terms(frames)
        rows = np.concatenate([pulls, constants[..., None]], axis=-1).reshape(-1, len(shared), frames.shape[1] + 1)
        columns, parts = np.vstack([frames.T, np.ones(len(frames), frames.dtype)]), []
        step = max(_CACHED_NUMBERS // max(shared.size, 1), 1)
        for few in (rows[start : start + step] for start in range(0, len(rows), step)):
            scores = (few.reshape(-1, len(columns)) @ columns).reshape(len(few), *shared.shape)
            scores += shared
            parts.append(log_sum_exp(scores, axis=1))
        return np.concatenate(parts).T.reshape(len(frames), *constants.shape[:-1])

    def _terms(self, frames: Array) -> tuple[Array, Array, Array]:
        """A log density is a frame times (..., M, D), plus (..., M), plus (M, T) that is the same for all means."""
        precisions = 1 / self.variances
        pulls = self.means * precisions
        normalisers = np.log(self.weights) - 0.5 * np.log(2 * np.pi * self.variances).sum(axis=-1)
        return (
            pulls,
            normalisers - 0.5 * np.einsum("...d,...d->...", self.means, pulls),
            -0.5 * precisions @ frames.T**2,
        )

    def posteriors(self, frames: Array) -> Array:
        """(T, ..., M), adding up to 1 over the components."""
        scores = self.components(frames)
        return np.asarray(np.exp(scores - log_sum_exp(scores)[..., None]))

    def adapted(self, frames: Array, relevance: float) -> "Gmm":
        shares = self.posteriors(frames)
        return self.with_statistics(shares.sum(axis=0), shares.T @ frames, relevance)

    def with_statistics(self, counts: Array, sums: Array, relevance: float) -> "Gmm":
        """MAP adaptation of the means (Reynolds et al.): each counts as `relevance` frames already seen."""
        means = (sums + relevance * self.means) / (counts + relevance)[..., None]
        return replace(self, means=means.astype(np.float32))

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        chosen = rng.multinomial(1, self.weights.astype(float) * (1 - 1e-6), count).argmax(axis=1)
        return np.asarray(rng.normal(self.means[chosen], np.sqrt(self.variances[chosen])), np.float32)


def log_sum_exp(scores: Array, axis: int = -1) -> Array:
    """log(sum(exp(scores))) along an axis. SciPy's also handles signs and infinities, at several times the cost."""
    top = scores.max(axis=axis, keepdims=True)
    # Below the floor a term adds nothing, and its exponential is a denormal number, which is slow.
    shares = scores - top
    np.maximum(shares, _NEGLIGIBLE, out=shares)
    return np.asarray(top.squeeze(axis) + np.log(np.exp(shares, out=shares).sum(axis=axis)))


def fit_gmm(frames: Array, components: int, seed: int = 0) -> Gmm:
    from sklearn.mixture import GaussianMixture

    scale = frames.std(axis=0) + 1e-6
    mixture = GaussianMixture(components, covariance_type="diag", reg_covar=VARIANCE_FLOOR, tol=5e-3, random_state=seed)
    mixture.fit((frames / scale).astype(np.float64))
    parts = mixture.weights_, mixture.means_ * scale, mixture.covariances_ * scale**2
    return Gmm(*(part.astype(np.float32) for part in parts))
