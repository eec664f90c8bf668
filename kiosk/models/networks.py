"""Finding and running the face network and the voice network."""

import hashlib
import sys
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import kaldi_native_fbank as knf
import numpy as np

from kiosk.domain.signals import SAMPLE_RATE, Array

FACE_DIMENSIONS = 256
VOICE_DIMENSIONS = 192
FACE_INPUT_PX = 128
_WINDOW_FRAMES = 200  # OpenVINO needs a fixed length for this network
_MOST_WINDOWS = 6

# Size in bytes, and SHA-256. The voice network has two exports of one checkpoint.
_FACE_GRAPH = {(350_427, "ce53d2c9c08c0bd1c1660fb8a5b6d0e3e4ec19eb92f1036d2d83a85e83082dce")}
_FACE_WEIGHTS = {(2_213_628, "241229ca3d206321868d46ce74a3c0b06c49cea58db7dc70b2e842ff287545d1")}
_VOICE = {
    (28_281_164, "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2"),
    (28_280_797, "5f7404552c8e2ee907be1aefa7df086433a155f9324b6d61c81a93f603b50921"),
}


@dataclass(frozen=True)
class NetworkFiles:
    face_graph: Path
    face_weights: Path
    voice: Path


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def find_networks(folder: Path) -> NetworkFiles | None:
    """Both networks, known by their hashes whatever their names, or None."""
    graph, weights, voice = (_find(folder, known) for known in (_FACE_GRAPH, _FACE_WEIGHTS, _VOICE))
    return NetworkFiles(graph, weights, voice) if graph and weights and voice else None


def _find(folder: Path, known: Collection[tuple[int, str]]) -> Path | None:
    sizes = {size for size, _ in known}
    for path in sorted(folder.glob("*")):
        if path.is_file() and (size := path.stat().st_size) in sizes and (size, sha256(path)) in known:
            return path
    return None


class Networks:
    """Each network may be used by one thread at a time."""

    def __init__(self, files: NetworkFiles) -> None:
        core = _openvino().Core()
        # Left to itself OpenVINO picks bfloat16 on some processors, and templates would differ by door.
        config = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False}
        voice = core.read_model(files.voice)
        voice.reshape([1, _WINDOW_FRAMES, 80])
        self._voice = core.compile_model(voice, "CPU", config)
        self._face = core.compile_model(core.read_model(files.face_graph, files.face_weights), "CPU", config)

    def embed_face(self, aligned: Array) -> Array:
        """A (128, 128, 3) BGR face to a unit vector."""
        return unit(self._face(aligned.transpose(2, 0, 1)[None].astype(np.float32))[0].ravel())

    def embed_voice(self, samples: Array) -> Array:
        """At least 25 ms of speech to (windows, 192) unit vectors. Speech shorter than a window is repeated."""
        banks = _kaldi_filter_banks(samples)
        banks = np.resize(banks, (max(len(banks), _WINDOW_FRAMES), banks.shape[1]))
        spare = len(banks) - _WINDOW_FRAMES
        count = min(1 + int(np.ceil(spare / 150)), _MOST_WINDOWS)
        windows = (banks[start : start + _WINDOW_FRAMES] for start in np.linspace(0, spare, count).astype(int))
        return unit(np.stack([self._voice((w - w.mean(axis=0))[None])[0].ravel() for w in windows]))


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def mean_direction(embeddings: Array) -> Array:
    """(K, D) embeddings to the one unit vector that stands for them."""
    return unit(embeddings.mean(axis=0))


def _kaldi_filter_banks(samples: Array) -> Array:
    options = knf.FbankOptions()
    options.frame_opts.dither = 0
    options.mel_opts.num_bins = 80
    banks = knf.OnlineFbank(options)
    banks.accept_waveform(SAMPLE_RATE, samples.tolist())
    return np.array([banks.get_frame(i) for i in range(banks.num_frames_ready)], np.float32)


def _openvino() -> Any:
    # The model converter reports usage when imported. None makes that import fail, which OpenVINO allows.
    sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
    import openvino

    return openvino
