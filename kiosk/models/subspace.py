"""Principal components."""

from dataclasses import dataclass

import numpy as np

from kiosk.domain.signals import Array


@dataclass(frozen=True)
class Subspace:
    mean: Array  # (D,)
    axes: Array  # (R, D), orthonormal
    spreads: Array  # (R,) standard deviation along each

    @classmethod
    def fit(cls, vectors: Array, rank: int) -> "Subspace":
        """The leading eigenvectors of the covariance of (N, D) vectors (Erzin et al., eq. 13)."""
        mean = vectors.mean(axis=0)
        _, sizes, axes = np.linalg.svd(vectors - mean, full_matrices=False)
        return cls(*(part.astype(np.float32) for part in (mean, axes[:rank], sizes[:rank] / np.sqrt(len(vectors)))))

    def project(self, vectors: Array) -> Array:
        return np.asarray((vectors - self.mean) @ self.axes.T)

    def residual(self, vectors: Array) -> Array:
        """Each vector's distance from the subspace."""
        return np.asarray(np.linalg.norm(vectors - self.mean - self.project(vectors) @ self.axes, axis=-1))

    def whitened(self, vectors: Array) -> Array:
        """Centred, and shrunk along each axis to the spread of the last. What lies outside the subspace stays."""
        shrinkage = 1 - self.spreads[-1] / self.spreads
        return np.asarray(vectors - self.mean - (self.project(vectors) * shrinkage) @ self.axes)

    def sample(self, rng: np.random.Generator) -> Array:
        """(1, D) a random vector from the normal distribution that the subspace describes."""
        return np.asarray(self.mean + rng.normal(0, self.spreads)[None] @ self.axes, np.float32)
