"""The features that are kept of one sample. They never include the picture or the sound."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from kiosk.domain.quality import Quality
from kiosk.domain.signals import Array

# The networks behind whatever was stored without naming any: format 0001, and the fitted folders of releases 0.1 and
# 0.2. These are facts about old data, and stay as they are when a network is replaced.
FIRST_FACE_NETWORK, FIRST_VOICE_NETWORK = "face-reidentification-retail-0095", "campplus-zh-en"
FIRST_NETWORKS = f"{FIRST_FACE_NETWORK} {FIRST_VOICE_NETWORK}"

_no_rows = partial(np.zeros, 0, np.float32)


@dataclass(frozen=True)
class FeatureSet:
    """Features from the first word to the last. A missing modality has no rows.

    T counts frames of sound, V frames of video, K portraits of the face, and W windows of the voice network. The field
    names are stored, and feature sets from format 0001 lack those that have a default.
    """

    mel: Array  # (T, 26) log band energies at 100 fps
    voiced: Array  # (T,) frames that hold speech
    lips: Array  # (V, 60) lip DCT at the video's rate
    lip_t_s: Array  # (V,) from the first row of `mel`
    face_dct: Array  # (K, 255) low spatial frequencies of the aligned face
    face_texture: Array  # (K, 2478) counts of local binary patterns
    face_embeddings: Array  # (K, 256), or no rows without the networks
    voice_embeddings: Array  # (W, 192), or no rows without the networks
    networks: str = FIRST_NETWORKS  # the identities of those that made the embeddings, separated by spaces
    mouth_shapes: Array = field(default_factory=_no_rows)  # (V, 3) inner gap, height and width
    face_weights: Array = field(default_factory=_no_rows)  # (K,) each portrait's weight in time, 0 to 1
    voice_weights: Array = field(default_factory=_no_rows)  # (W,) the share of each window that is speech
    face_blur: float = 0.0  # 0 for a sharp face, to 1
    faults: Array = field(default_factory=_no_rows)  # (8,) its quality measures, in the order of `quality.FAULTS`
    blurred_embeddings: Array = field(default_factory=_no_rows)  # of blurred copies of the face, to enrol with
    plain_embeddings: Array = field(default_factory=_no_rows)  # of single frames as they came, for the baseline
    uncut_embeddings: Array = field(default_factory=_no_rows)  # of the voice before interruptions were cut, likewise
    narrowband: bool = False  # it has no sound above 4 kHz, as from a telephone
    second_look: bool = False  # it was added to an enrolment later


@dataclass(frozen=True)
class Observation:
    feature_set: FeatureSet
    quality: Quality
    start_s: float  # of the features, on the source's clock


@dataclass(frozen=True)
class Reading:
    """A sample in which someone read these digits, with the silence around them."""

    digits: str
    utterance: FeatureSet  # stored archives have this name as a key


@dataclass(frozen=True)
class Enrolment:
    """All that a person's templates are made from."""

    takes: Sequence[FeatureSet]
    readings: Sequence[Reading]
    same_phrase: bool
