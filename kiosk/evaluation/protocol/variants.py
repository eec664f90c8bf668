"""The networks' experts with one of our additions taken out, or all of them, for comparison."""

from dataclasses import replace
from functools import partial

from kiosk.domain.feature_set import FeatureSet
from kiosk.domain.signals import Array
from kiosk.experts.background import Background
from kiosk.experts.catalogue import CATALOGUE
from kiosk.experts.embeddings import BlurTolerantFace, EmbeddingExpert, face_direction
from kiosk.experts.entry import ExpertEntry
from kiosk.experts.protocol import Expert
from kiosk.models.networks import mean_direction

PLAIN, SINGLE_FRAMES, UNWEIGHTED, NO_COPIES = "plain", "single frames", "unweighted", "no copies"


def variant(expert: str, change: str) -> str:
    return f"{expert}, {change}"


def variants(background: Background) -> list[ExpertEntry]:
    faces, voice = background.face_embeddings, EmbeddingExpert(_mean_voice, background.voice_embeddings)
    return [
        _entry("face-net", PLAIN, EmbeddingExpert(_plain_face, faces)),
        _entry("face-net", SINGLE_FRAMES, BlurTolerantFace(_single_frames, faces)),
        _entry("face-net", UNWEIGHTED, BlurTolerantFace(_mean_face, faces)),
        _entry("face-net", NO_COPIES, EmbeddingExpert(face_direction, faces)),
        _entry("voice-net", PLAIN, voice),
        _entry("voice-net", UNWEIGHTED, voice),
    ]


def _entry(name: str, change: str, changed: Expert) -> ExpertEntry:
    return replace(CATALOGUE[name], name=variant(name, change), build=partial(_already_built, changed))


def _already_built(expert: Expert, _: Background) -> Expert:
    return expert


def _plain_face(feature_set: FeatureSet) -> Array:
    return mean_direction(feature_set.plain_embeddings)


def _single_frames(feature_set: FeatureSet) -> Array:
    return face_direction(replace(feature_set, face_embeddings=feature_set.plain_embeddings))


def _mean_face(feature_set: FeatureSet) -> Array:
    return mean_direction(feature_set.face_embeddings)


def _mean_voice(feature_set: FeatureSet) -> Array:
    uncut = feature_set.uncut_embeddings
    return mean_direction(uncut if len(uncut) else feature_set.voice_embeddings)
