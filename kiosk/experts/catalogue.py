"""One entry for each expert: its name, what it needs, and how it is built. See docs/extending.md.

Settings read the names from here to check a rule. Each builder therefore imports its expert's code itself, which keeps
SciPy and OpenCV out of every command's start-up.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from kiosk.domain.scores import LIP_SYNC
from kiosk.experts.background import Background
from kiosk.experts.entry import ExpertEntry, Modality, Need
from kiosk.experts.protocol import Expert
from kiosk.models.network_catalogue import FACE_NETWORK, VOICE_NETWORK, Network

if TYPE_CHECKING:
    from kiosk.experts.adapted import Stream
    from kiosk.experts.stream_gmms import StreamGmm, TimeVarying

CATALOGUE: dict[str, ExpertEntry] = {}

# Relevance factors of MAP adaptation, chosen by hand. Lip frames are interpolated from 15 to 100 a second, so they
# repeat each other and each counts for less.
_AUDIO_RELEVANCE = 8
_LIP_RELEVANCE = 32
_ALMS_WEIGHTS = (0.7, 0.3)  # of audio and lips, in Erzin's eq. 20
# η of Chaudhari et al., for audio and video. Chosen by inspection of `gmm-a` and `gmm-v` on DeepfakeTIMIT, where
# impostors' video scores spread about ten times as widely as their audio scores.
_ETA = (1.0, 0.1)

_AUDIO_VISUAL = Modality.VOICE | Modality.LIPS
_SPEECH, _SPEECH_AND_LIPS, _FACE = [Need.SPEECH], [Need.SPEECH, Need.LIPS], [Need.FACE]
_Builder = TypeVar("_Builder", bound=Callable[[Background], Expert | None])


def expert(
    name: str,
    plain_name: str,
    modality: Modality,
    needs: Sequence[Need],
    *,
    text_dependent: bool = False,
    network: Network | None = None,
    identifies: bool = True,
) -> Callable[[_Builder], _Builder]:
    """Enter the decorated builder in the catalogue. `ExpertEntry` describes the arguments."""

    def enter(build: _Builder) -> _Builder:
        if name.casefold() in map(str.casefold, CATALOGUE):
            raise ValueError(f"two experts are named {name}")
        CATALOGUE[name] = ExpertEntry(
            name, plain_name, modality, tuple(needs), build, text_dependent, network, identifies
        )
        return build

    return enter


# Erzin et al.: hidden Markov models of the phrase, and eigenfaces.


def _phrase_stream(background: Background) -> "Stream":
    from kiosk.experts.adapted import Stream
    from kiosk.features.streams import phrase_cepstra

    return Stream(phrase_cepstra, background.phrase, _AUDIO_RELEVANCE)


def _lip_stream(background: Background) -> "Stream":
    from kiosk.experts.adapted import Stream
    from kiosk.features.streams import lip_coefficients

    return Stream(lip_coefficients, background.lips, _LIP_RELEVANCE)


@expert("A", "Phrase (A)", Modality.VOICE, _SPEECH, text_dependent=True)
def _audio_hmm(background: Background) -> Expert:
    from kiosk.experts.adapted import PhraseHmm

    return PhraseHmm([_phrase_stream(background)], [1])


@expert("L", "Lips (L)", Modality.LIPS, _SPEECH_AND_LIPS, text_dependent=True)
def _lip_hmm(background: Background) -> Expert:
    from kiosk.experts.adapted import PhraseHmm

    return PhraseHmm([_lip_stream(background)], [1])


@expert("F", "Eigenfaces (F)", Modality.FACE, _FACE)
def _eigenfaces(background: Background) -> Expert:
    from kiosk.experts.faces import Eigenfaces

    return Eigenfaces(background.eigenfaces)


@expert("AL", "Phrase, lips (AL)", _AUDIO_VISUAL, _SPEECH_AND_LIPS, text_dependent=True)
def _concatenated_hmm(background: Background) -> Expert:
    from kiosk.experts.adapted import PhraseHmm, Stream
    from kiosk.features.streams import phrase_and_lips

    return PhraseHmm([Stream(phrase_and_lips, background.phrase_and_lips, _LIP_RELEVANCE)], [1])


@expert("ALms", "Phrase, lips (ALms)", _AUDIO_VISUAL, _SPEECH_AND_LIPS, text_dependent=True)
def _multi_stream_hmm(background: Background) -> Expert:
    from kiosk.experts.adapted import PhraseHmm

    return PhraseHmm([_phrase_stream(background), _lip_stream(background)], _ALMS_WEIGHTS)


# Chaudhari et al.: a text-independent GMM for each stream, with verification models and with identification models.


@expert("gmm-a", "Voice stream", Modality.VOICE, _SPEECH)
def _audio_gmm(background: Background) -> "StreamGmm":
    from kiosk.experts.stream_gmms import StreamGmm
    from kiosk.features.streams import audio_stream

    return StreamGmm(audio_stream, background.audio, _AUDIO_RELEVANCE)


@expert("gmm-v", "Lip stream", Modality.LIPS, _SPEECH_AND_LIPS)
def _video_gmm(background: Background) -> "StreamGmm":
    from kiosk.experts.stream_gmms import StreamGmm
    from kiosk.features.streams import video_stream

    return StreamGmm(partial(video_stream, background.strongest_lip_coefficients), background.video, _LIP_RELEVANCE)


@expert("gmm-av", "Voice and lip stream", _AUDIO_VISUAL, _SPEECH_AND_LIPS)
def _audio_video_gmm(background: Background) -> "StreamGmm":
    from kiosk.experts.stream_gmms import StreamGmm
    from kiosk.features.streams import audio_video_stream

    features = partial(audio_video_stream, background.strongest_lip_coefficients)
    return StreamGmm(features, background.audio_video, _LIP_RELEVANCE)


@expert("time-varying", "Voice and lips in time", _AUDIO_VISUAL, _SPEECH_AND_LIPS)
def time_varying(background: Background) -> "TimeVarying":
    from kiosk.experts.stream_gmms import TimeVarying

    return TimeVarying(_audio_gmm(background), _video_gmm(background), _ETA)


@expert("fixed-weights", "Voice and lips, fixed", _AUDIO_VISUAL, _SPEECH_AND_LIPS)
def _fixed_weights(background: Background) -> Expert:
    return replace(time_varying(background), varying=False)


@expert("gmm-a-id", "Voice stream (id)", Modality.VOICE, _SPEECH)
def _audio_identifier(background: Background) -> "StreamGmm":
    return replace(_audio_gmm(background), identification=True)


@expert("gmm-v-id", "Lip stream (id)", Modality.LIPS, _SPEECH_AND_LIPS)
def _video_identifier(background: Background) -> "StreamGmm":
    return replace(_video_gmm(background), identification=True)


@expert("gmm-av-id", "Voice and lip stream (id)", _AUDIO_VISUAL, _SPEECH_AND_LIPS)
def _audio_video_identifier(background: Background) -> Expert:
    return replace(_audio_video_gmm(background), identification=True)


@expert("time-varying-id", "Voice and lips in time (id)", _AUDIO_VISUAL, _SPEECH_AND_LIPS)
def _time_varying_identifier(background: Background) -> Expert:
    return replace(time_varying(background), audio=_audio_identifier(background), video=_video_identifier(background))


# Experts that neither paper has.


@expert("voice-gmm", "Voice model", Modality.VOICE, _SPEECH)
def _voice_gmm(background: Background) -> Expert:
    from kiosk.experts.adapted import Stream, VoiceGmm
    from kiosk.features.streams import voice_cepstra

    return VoiceGmm(Stream(voice_cepstra, background.voice, _AUDIO_RELEVANCE))


@expert("face-texture", "Face texture", Modality.FACE, _FACE)
def _face_texture(background: Background) -> Expert:
    from kiosk.experts.faces import FaceTexture

    return FaceTexture(background.textures)


@expert("face-pattern", "Face pattern", Modality.FACE, _FACE)
def _face_pattern(background: Background) -> Expert | None:
    from kiosk.experts.faces import FacePattern

    return FacePattern(background.patterns) if len(background.patterns.axes) else None


@expert("face-net", "Face network", Modality.FACE, [Need.FACE, Need.FACE_NETWORK], network=FACE_NETWORK)
def _face_embeddings(background: Background) -> Expert:
    from kiosk.experts.embeddings import BlurTolerantFace, face_direction

    return BlurTolerantFace(face_direction, background.face_embeddings)


@expert("voice-net", "Voice network", Modality.VOICE, [Need.SPEECH, Need.VOICE_NETWORK], network=VOICE_NETWORK)
def _voice_embeddings(background: Background) -> Expert:
    from kiosk.experts.embeddings import EmbeddingExpert, voice_direction

    return EmbeddingExpert(voice_direction, background.voice_embeddings)


@expert(LIP_SYNC, "Lip sync", _AUDIO_VISUAL, [Need.SPEECH, Need.SPOKEN_LIPS], identifies=False)
def _lip_sync(background: Background) -> Expert:
    from kiosk.experts.lip_sync import LipSync

    return LipSync()


# New entries go above this line: the lists below are made from them.

EXPERTS = tuple(name for name, entry in CATALOGUE.items() if entry.identifies)  # those that a rule may name
PHRASE_EXPERTS = tuple(name for name, entry in CATALOGUE.items() if entry.text_dependent)
NETWORK_EXPERTS = tuple(name for name in EXPERTS if CATALOGUE[name].network)


def network_identities() -> dict[str, str]:
    """The identity of the network behind each expert that has one, by the expert's name."""
    return {name: entry.network.identity for name, entry in CATALOGUE.items() if entry.network}
