"""The networks' experts with one of our additions taken out, or all of them, for comparison."""

from dataclasses import replace

from kiosk.domain.feature_set import FeatureSet
from kiosk.domain.signals import Array
from kiosk.experts.background import Background
from kiosk.experts.embeddings import BlurTolerantFace, EmbeddingExpert, face_direction
from kiosk.experts.protocol import Expert, Need
from kiosk.models.networks import mean_direction

PLAIN, SINGLE_FRAMES, UNWEIGHTED, NO_COPIES = "plain", "single frames", "unweighted", "no copies"


def variant(expert: str, change: str) -> str:
    return f"{expert}, {change}"


def variants(background: Background) -> dict[str, Expert]:
    face = background.face_embeddings, (Need.FACE, Need.FACE_NETWORK)
    voice = EmbeddingExpert(_mean_voice, background.voice_embeddings, (Need.SPEECH, Need.VOICE_NETWORK))
    return {
        variant("face-net", PLAIN): EmbeddingExpert(_plain_face, *face),
        variant("face-net", SINGLE_FRAMES): BlurTolerantFace(_single_frames, *face),
        variant("face-net", UNWEIGHTED): BlurTolerantFace(_mean_face, *face),
        variant("face-net", NO_COPIES): EmbeddingExpert(face_direction, *face),
        variant("voice-net", PLAIN): voice,
        variant("voice-net", UNWEIGHTED): voice,
    }


def _plain_face(feature_set: FeatureSet) -> Array:
    return mean_direction(feature_set.plain_embeddings)


def _single_frames(feature_set: FeatureSet) -> Array:
    return face_direction(replace(feature_set, face_embeddings=feature_set.plain_embeddings))


def _mean_face(feature_set: FeatureSet) -> Array:
    return mean_direction(feature_set.face_embeddings)


def _mean_voice(feature_set: FeatureSet) -> Array:
    return mean_direction(feature_set.voice_embeddings)
