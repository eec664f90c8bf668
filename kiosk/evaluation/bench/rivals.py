"""Two parts, each beside the library that usually does its job."""

import importlib.util
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from hmmlearn.hmm import GMMHMM

from kiosk.domain.feature_set import FeatureSet
from kiosk.domain.signals import Array, Frame
from kiosk.evaluation.bench.measure import Figures, median_ms, ms
from kiosk.experts.background import Background
from kiosk.features.geometry import NETWORK_PART, Face
from kiosk.features.mesh import FaceMesh
from kiosk.features.streams import phrase_cepstra
from kiosk.models.hmm import STATES, Hmm
from kiosk.models.networks import Networks

_HMMS = 100
_HOWDY_HEIGHT_PX = 320


def one_face(networks: Networks, frames: Sequence[Frame]) -> Figures:
    """dlib runs as in Howdy: its HOG detector, upsampling once, then five landmarks. Howdy shrinks frames first."""
    mesh = FaceMesh()

    def ours(image: Array) -> None:
        for landmarks in mesh.landmarks(image):
            networks.embed_face(Face(landmarks).head_crop().cut(image)[NETWORK_PART])

    face_ms = float(np.median([ms(partial(ours, frame.image)) for frame in frames]))
    models = importlib.util.find_spec("face_recognition_models")
    if not (importlib.util.find_spec("dlib") and models and models.origin):
        return {"face_ms": face_ms, "dlib_ms": None}
    import dlib

    folder = Path(models.origin).with_name("models")
    detector = dlib.get_frontal_face_detector()
    aligner = dlib.shape_predictor(str(folder / "shape_predictor_5_face_landmarks.dat"))
    encoder = dlib.face_recognition_model_v1(str(folder / "dlib_face_recognition_resnet_model_v1.dat"))

    def theirs(image: Array, height: int) -> None:
        small = cv2.resize(image, (image.shape[1] * height // image.shape[0], height), interpolation=cv2.INTER_AREA)
        for box in detector(cv2.cvtColor(small, cv2.COLOR_BGR2GRAY), 1):
            encoder.compute_face_descriptor(small, aligner(small, box), 1)

    dlib_ms, shrunk_ms = (
        float(np.median([ms(partial(theirs, frame.image, height)) for frame in frames]))
        for height in (len(frames[0].image), _HOWDY_HEIGHT_PX)
    )
    return {"face_ms": face_ms, "dlib_ms": dlib_ms, "dlib_shrunk_ms": shrunk_ms, "face_speedup": dlib_ms / face_ms}


def hmms(background: Background, feature_set: FeatureSet) -> Figures:
    """A hundred phrase models, scattered about the world model."""
    rng, world, frames = np.random.default_rng(0), background.phrase, phrase_cepstra(feature_set)
    means = rng.normal(world.means, 0.3 * np.sqrt(world.variances), (_HMMS, STATES, *world.means.shape)).astype(
        np.float32
    )
    stay = np.c_[rng.uniform(0.9, 0.98, (_HMMS, STATES - 1)), np.ones(_HMMS)]
    oracles = []
    for own_means, own in zip(means, stay, strict=True):
        oracles.append(oracle := GMMHMM(STATES, len(world.weights)))
        oracle.startprob_, oracle.transmat_ = np.eye(STATES)[0], np.diag(own) + np.diag(1 - own[:-1], 1)
        oracle.weights_, oracle.covars_ = (
            np.stack([part] * STATES).astype(float) for part in (world.weights, world.variances)
        )
        oracle.means_ = own_means.astype(float)

    def ours() -> Array:
        return Hmm(stay, [replace(world, means=means)], [1]).log_likelihood([frames])

    expected = list[float]()
    loop_ms = ms(lambda: expected.extend(oracle.score(frames.astype(float)) for oracle in oracles))
    batch_ms, error = median_ms(ours, 5), float(np.abs(ours() / expected - 1).max())
    return {"hmm_ms": batch_ms, "hmmlearn_ms": loop_ms, "hmm_speedup": loop_ms / batch_ms, "hmm_relative_error": error}
