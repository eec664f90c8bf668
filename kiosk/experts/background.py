"""Models of people in general. They hold aggregate statistics, and nothing of any one person."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from kiosk.domain.signals import Array
from kiosk.files.arrays import flatten, from_bytes, rebuild
from kiosk.models.gmm import Gmm
from kiosk.models.mllt import RotatedGmm, diagonalised
from kiosk.models.subspace import Subspace

BACKGROUND_FILE = "background.npz"
_NO_SUBSPACE = Subspace(np.zeros(0), np.zeros(0), np.zeros(0))


@dataclass(frozen=True)
class StreamWorld:
    """The background of one of Chaudhari's streams (3.1)."""

    gmm: Gmm
    covariances: Array  # (M, D, D)
    transform: Array  # its MLLT

    @cached_property
    def model(self) -> RotatedGmm:
        return diagonalised(self.gmm.weights, self.gmm.means, self.covariances, self.transform)


@dataclass(frozen=True)
class Background:
    phrase: Gmm  # Erzin's world models: audio, lips, and the two side by side
    lips: Gmm
    phrase_and_lips: Gmm
    voice: Gmm
    audio: StreamWorld
    video: StreamWorld
    audio_video: StreamWorld
    strongest_lip_coefficients: Array  # (24,) column numbers
    eigenfaces: Subspace
    textures: Subspace
    face_embeddings: Subspace
    voice_embeddings: Subspace
    patterns: Subspace = _NO_SUBSPACE  # a folder fitted by release 0.1 has none, and their expert abstains

    @classmethod
    def load(cls, folder: Path) -> "Background":
        return rebuild(cls, from_bytes((folder / BACKGROUND_FILE).read_bytes()))

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the models. Templates and thresholds carry it, since they hold only for this background."""
        return hashlib.sha256(b"".join(array.tobytes() for array in flatten(self).values())).hexdigest()[:16]
