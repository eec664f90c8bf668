"""Every expert by name, and the features that each is fed."""

from dataclasses import replace
from functools import partial

import numpy as np

from kiosk.domain.feature_set import FeatureSet
from kiosk.domain.scores import LIP_SYNC
from kiosk.domain.signals import Array
from kiosk.experts.adapted import PhraseHmm, Stream, VoiceGmm
from kiosk.experts.background import Background
from kiosk.experts.embeddings import BlurTolerantFace, EmbeddingExpert, face_direction, voice_direction
from kiosk.experts.faces import Eigenfaces, FacePattern, FaceTexture
from kiosk.experts.lip_sync import LipSync
from kiosk.experts.protocol import Expert, Need
from kiosk.experts.stream_gmms import StreamGmm, TimeVarying
from kiosk.features.streams import gaussianized, lip_coefficients, phrase_cepstra, voice_cepstra

_AUDIO_RELEVANCE = 8
_LIP_RELEVANCE = 32  # interpolated frames repeat each other, so each counts for less
_ALMS_WEIGHTS = (0.7, 0.3)
# Impostors' video scores spread about ten times as widely as their audio scores (gmm-v and gmm-a on timit-swapped).
_ETA = (1.0, 0.1)


def phrase_and_lips(feature_set: FeatureSet) -> Array:
    """Erzin et al., eq. 19."""
    return np.hstack([phrase_cepstra(feature_set), lip_coefficients(feature_set)])


def audio_stream(feature_set: FeatureSet) -> Array:
    return gaussianized(voice_cepstra(feature_set))


def video_stream(columns: Array, feature_set: FeatureSet) -> Array:
    return gaussianized(lip_coefficients(feature_set)[:, columns])


def audio_video_stream(columns: Array, feature_set: FeatureSet) -> Array:
    return np.hstack([audio_stream(feature_set), video_stream(columns, feature_set)])


def time_varying(background: Background) -> TimeVarying:
    lips = partial(video_stream, background.strongest_lip_coefficients)
    audio = StreamGmm(audio_stream, background.audio, _AUDIO_RELEVANCE, (Need.SPEECH,))
    video = StreamGmm(lips, background.video, _LIP_RELEVANCE, (Need.SPEECH, Need.LIPS))
    return TimeVarying(audio, video, _ETA)


def catalogue(background: Background) -> dict[str, Expert]:
    sound, both = (Need.SPEECH,), (Need.SPEECH, Need.LIPS)
    audio = Stream(phrase_cepstra, background.phrase, _AUDIO_RELEVANCE)
    lips = Stream(lip_coefficients, background.lips, _LIP_RELEVANCE)
    joint = Stream(phrase_and_lips, background.phrase_and_lips, _LIP_RELEVANCE)
    weighted = time_varying(background)
    joint_features = partial(audio_video_stream, background.strongest_lip_coefficients)
    streams = {
        "gmm-a": weighted.audio,
        "gmm-v": weighted.video,
        "gmm-av": StreamGmm(joint_features, background.audio_video, _LIP_RELEVANCE, both),
    }
    identifying = {f"{name}-id": replace(stream, identification=True) for name, stream in streams.items()}
    return {
        "A": PhraseHmm([audio], [1], sound),
        "L": PhraseHmm([lips], [1], both),
        "F": Eigenfaces(background.eigenfaces),
        "AL": PhraseHmm([joint], [1], both),
        "ALms": PhraseHmm([audio, lips], _ALMS_WEIGHTS, both),
        **streams,
        "time-varying": weighted,
        "fixed-weights": replace(weighted, varying=False),
        **identifying,
        "time-varying-id": replace(weighted, audio=identifying["gmm-a-id"], video=identifying["gmm-v-id"]),
        "voice-gmm": VoiceGmm(Stream(voice_cepstra, background.voice, _AUDIO_RELEVANCE)),
        "face-texture": FaceTexture(background.textures),
        **({"face-pattern": FacePattern(background.patterns)} if len(background.patterns.axes) else {}),
        "face-net": BlurTolerantFace(face_direction, background.face_embeddings, (Need.FACE, Need.FACE_NETWORK)),
        "voice-net": EmbeddingExpert(voice_direction, background.voice_embeddings, (Need.SPEECH, Need.VOICE_NETWORK)),
        LIP_SYNC: LipSync(),
    }
