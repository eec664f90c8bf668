"""Fitting the background models to a corpus."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from kiosk.domain.feature_set import FeatureSet
from kiosk.domain.signals import SAMPLE_RATE, Array
from kiosk.experts.background import StreamWorld
from kiosk.experts.entry import Need
from kiosk.experts.faces import pattern_vectors
from kiosk.features import cepstra
from kiosk.features.endpointing import loudness
from kiosk.features.streams import audio_stream, phrase_cepstra, video_stream, voice_cepstra
from kiosk.models.gmm import fit_gmm
from kiosk.models.mllt import full_covariances, mllt
from kiosk.models.subspace import Subspace

EIGENFACES = 20
_COHORT_RANK = 16
_PATTERN_RANK = 100
_PATTERNS_A_PERSON = 10
_VIDEO_COEFFICIENTS = 24
_ROOMS = 5
_MOST_FRAMES = 80_000
_ROWS_A_PERSON = 200
_FEWEST_FRAMES = 2000
_FEWEST_FACES = 40


def fit_background(people: Sequence[Sequence[FeatureSet]], seed: int = 0) -> dict[str, Any]:
    """Those fields of a `Background` that these people's utterances are enough for."""
    rng = np.random.default_rng(seed)
    takes = [take for person in people for take in person]
    spoken = [take for take in takes if Need.SPEECH.met_by(take)]
    filmed = [take for take in spoken if Need.LIPS.met_by(take)]
    heard = [*spoken, *(_in_another_room(take, spoken, rng) for take in spoken for _ in range(_ROOMS))]

    def frames(features: Callable[[FeatureSet], Array], source: Sequence[FeatureSet]) -> Array:
        share = _MOST_FRAMES // len(source) + 1
        return np.vstack([rng.permutation(features(take))[:share] for take in source])

    def rows(field: str, most: int = _ROWS_A_PERSON) -> Array:
        """No more from a person with many clips than from one with a few."""
        each = [np.vstack([getattr(take, field) for take in person]) for person in people]
        return np.vstack([rng.permutation(own)[:most] for own in each]).astype(np.float32)

    parts: dict[str, Any] = {}
    spaces = {"eigenfaces": "face_dct", "textures": "face_texture"}
    for name, field in (spaces | {name: name for name in ("face_embeddings", "voice_embeddings")}).items():
        if len(vectors := rows(field)) >= _FEWEST_FACES:
            parts[name] = Subspace.fit(vectors, EIGENFACES if name == "eigenfaces" else _COHORT_RANK)
    if len(counts := rows("face_texture", _PATTERNS_A_PERSON)) >= 2 * _PATTERN_RANK:
        parts["patterns"] = Subspace.fit(pattern_vectors(counts), _PATTERN_RANK)
    if len(lips := rows("lips")) >= _FEWEST_FACES * 5:
        parts["lips"] = fit_gmm(lips, 8, seed)
    if _speech_frames(spoken) < _FEWEST_FRAMES:
        return parts
    phrase, audio = frames(phrase_cepstra, heard), frames(audio_stream, heard)
    parts["phrase"] = fit_gmm(phrase, 64, seed)
    parts["voice"] = fit_gmm(frames(voice_cepstra, heard), 64, seed)
    parts["audio"] = _stream_world(audio, 64, seed)
    if _speech_frames(filmed) >= _FEWEST_FRAMES and "lips" in parts:
        columns = parts["strongest_lip_coefficients"] = np.argsort(-(lips**2).mean(axis=0))[:_VIDEO_COEFFICIENTS]
        video = frames(partial(video_stream, columns), filmed)
        parts["video"] = _stream_world(video, 8, seed)
        # Sound and lips are paired at random: few corpora film enough people to show how the two go together.
        parts["phrase_and_lips"] = fit_gmm(np.hstack([phrase, rng.choice(lips, len(phrase))])[::3], 32, seed)
        parts["audio_video"] = _stream_world(np.hstack([audio, rng.choice(video, len(audio))])[::3], 16, seed)
    return parts


def _speech_frames(takes: Sequence[FeatureSet]) -> int:
    return sum(int(take.voiced.sum()) for take in takes)


def _stream_world(frames: Array, components: int, seed: int) -> StreamWorld:
    gmm = fit_gmm(frames, components, seed)
    covariances = full_covariances(gmm, frames, np.cov(frames.T), relevance=20).astype(np.float32)
    return StreamWorld(gmm, covariances, mllt(covariances, gmm.weights).astype(np.float32))


def _in_another_room(take: FeatureSet, others: Sequence[FeatureSet], rng: np.random.Generator) -> FeatureSet:
    """The same speech through a random microphone, mostly with hiss or babble.

    A world model that knows only studio speech credits any voice from a member's own room to that member.
    """
    orders = np.arange(1, 7)
    shapes = np.cos(np.outer(orders, np.arange(cepstra.BANDS) + 0.5) * np.pi / cepstra.BANDS)
    power = np.exp(take.mel + 0.9 * rng.normal(size=6) / orders**0.7 @ shapes)
    kind = rng.choice(["quiet", "babble", "hiss", "hiss"])
    if kind == "babble":
        voices = (np.exp(others[index].mel) for index in rng.integers(len(others), size=6))
        noise = np.sum([np.resize(voice / voice.mean(), power.shape) for voice in voices], axis=0)
    else:
        white = np.exp(cepstra.log_mel(rng.normal(size=2 * SAMPLE_RATE)))
        colour = np.exp(rng.normal(size=6) / orders @ shapes + 1.2 * shapes[0])
        noise = np.resize(white / white.mean(axis=0), power.shape) * colour
    if kind != "quiet":
        power = power + noise * power.mean() / noise.mean() * 10 ** (-rng.uniform(3, 25) / 10)
    mel = np.log(power).astype(np.float32)
    voiced = loudness(cepstra.level_dbfs(mel)).loud
    return replace(take, mel=mel, voiced=voiced) if voiced.any() else take
