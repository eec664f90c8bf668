"""Running the face network and the voice network."""

import sys
from typing import Any

import kaldi_native_fbank as knf
import numpy as np

from kiosk.domain.signals import SAMPLE_RATE, Array
from kiosk.models.network_catalogue import NETWORK_NAMES
from kiosk.models.network_files import NetworkFiles

FACE_DIMENSIONS = 256
VOICE_DIMENSIONS = 192
FACE_INPUT_PX = 128
_WINDOW_FRAMES = 200  # OpenVINO needs a fixed length for this network
_MOST_WINDOWS = 6


class Networks:
    """The loaded face and voice networks. Each may be used by one thread at a time."""

    names = NETWORK_NAMES

    def __init__(self, files: NetworkFiles) -> None:
        core = _openvino().Core()
        # Left to itself OpenVINO picks bfloat16 on some processors, and templates would differ by door.
        config = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False}
        voice = core.read_model(files.voice)
        voice.reshape([1, _WINDOW_FRAMES, 80])
        both_cores = core.compile_model(voice, "CPU", config | {"INFERENCE_NUM_THREADS": 2, "NUM_STREAMS": 2})
        self._voices = [both_cores.create_infer_request() for _ in range(2)]
        self._face = core.compile_model(core.read_model(files.face_graph, files.face_weights), "CPU", config)

    def embed_face(self, aligned: Array) -> Array:
        """A (128, 128, 3) BGR face to a unit vector."""
        return unit(self._face(aligned.transpose(2, 0, 1)[None].astype(np.float32))[0].ravel())

    def embed_voice(self, samples: Array) -> Array:
        """At least 25 ms of speech to (windows, 192) unit vectors."""
        banks = _kaldi_filter_banks(samples)
        windows, embeddings = banks[voice_windows(len(banks))], []
        for start in range(0, len(windows), len(self._voices)):
            running = list(zip(self._voices, windows[start:], strict=False))
            for request, window in running:
                request.start_async((window - window.mean(axis=0))[None])
            for request, _ in running:
                request.wait()
                embeddings.append(request.get_output_tensor().data.flatten())
        return unit(np.stack(embeddings))


def voice_windows(frames: int) -> Array:
    """(windows, 200) the frames that each window holds. Speech shorter than a window is repeated."""
    spare = max(frames - _WINDOW_FRAMES, 0)
    starts = np.linspace(0, spare, min(1 + int(np.ceil(spare / _WINDOW_FRAMES)), _MOST_WINDOWS)).astype(int)
    return np.asarray((starts[:, None] + np.arange(_WINDOW_FRAMES)) % frames)


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def mean_direction(embeddings: Array, weights: Array | None = None) -> Array:
    """(K, D) embeddings to the one unit vector that stands for them. Without (K,) weights, all count alike."""
    return unit(weights @ embeddings if weights is not None and len(weights) else embeddings.mean(axis=0))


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
