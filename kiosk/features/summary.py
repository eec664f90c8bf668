"""Feature extraction and quality measurement for a finished sample."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from kiosk.domain.feature_set import FeatureSet, Observation
from kiosk.domain.quality import FAULTS, Quality
from kiosk.domain.signals import FEATURE_FPS, Array
from kiosk.features import appearance, cepstra
from kiosk.features.endpointing import SEEN_WITHIN_S, near
from kiosk.features.lip_motion import lip_motion
from kiosk.features.restoration import blurred
from kiosk.features.sample import Sample, Speech
from kiosk.features.vision import FaceView, Portrait
from kiosk.features.weights import interrupted, portrait_weights
from kiosk.models.networks import FACE_DIMENSIONS, VOICE_DIMENSIONS, Networks, unit, voice_windows

DIGITS_MARGIN_S = 1.0  # a soft digit at either end may not stand out of the noise
_MARGIN_S = 0.05
_MOST_PORTRAITS = 10
_BLURRED_COPIES = 3
_KEPT_PAUSE_FRAMES = 41
_FULL_SCALE = 0.97

T = TypeVar("T")


def observe(
    sample: Sample,
    networks: Networks | None,
    speech: Speech | None = None,
    *,
    voice: bool = True,
    enrolling: bool = False,
    plain: bool = False,
) -> Observation:
    """The features and quality of a sample, or of only the part that `speech` marks.

    Without `voice` the voice network is not run. `enrolling` adds embeddings of blurred copies of the face, and `plain`
    those of single unrestored frames and of the speech with its interruptions, which the evaluation's baselines use.
    """
    margin_s = DIGITS_MARGIN_S if sample.with_digits and speech is None else _MARGIN_S
    speech = speech or sample.heard()
    rows, times_s = sample.rows(speech, margin_s), sample.times_s
    views = views_while_speaking(sample, speech)
    feature_set = features_of(sample, rows, speech.active, views)
    if networks:
        portraits = _spread(_portraits(views), _MOST_PORTRAITS)
        feature_set = replace(feature_set, networks=networks.names)
        if voice:
            feature_set = _with_voice(feature_set, sample, rows, networks, plain)
        if enrolling:
            copies = [networks.embed_face(blurred(p.crop)) for p in _spread(portraits, _BLURRED_COPIES)]
            feature_set = replace(feature_set, blurred_embeddings=_stack(copies, FACE_DIMENSIONS))
        if plain:
            singles = [
                p.embedding if p.embedding is not None and not p.restored else networks.embed_face(p.crop)
                for p in portraits
            ]
            feature_set = replace(feature_set, plain_embeddings=_stack(singles, FACE_DIMENSIONS))
    start_s = float(times_s[rows.start]) if speech.span else min((sight.t_s for sight in sample.sights), default=0.0)
    voiced = rows.start + np.flatnonzero(feature_set.voiced)
    samples = sample.samples(voiced) if len(voiced) else np.zeros(0)
    quality = _quality(sample, speech, rows, views, samples)
    measured = quality.faults
    faults = np.array([measured[name] for name in FAULTS])
    narrowband = len(samples) > 0 and cepstra.is_narrowband(samples)
    return Observation(replace(feature_set, faults=faults, narrowband=narrowband), quality, start_s)


def views_while_speaking(sample: Sample, speech: Speech) -> list[FaceView]:
    """From the first word to the last; all of them if there is no word."""
    spoken_s = sample.times_s[sample.rows(speech, _MARGIN_S)]
    return [view for view in speech.views if not len(spoken_s) or spoken_s[0] - 0.1 <= view.t_s <= spoken_s[-1] + 0.1]


def features_of(sample: Sample, rows: slice, active: Array, views: Sequence[FaceView]) -> FeatureSet:
    """The feature set of these rows of sound and these views of the face, without running any network."""
    mel = sample.mel[rows]
    start_s = sample.times_s[rows][0] if len(mel) else 0.0
    taken = _portraits(views)
    portraits = _spread(taken, _MOST_PORTRAITS)
    return FeatureSet(
        mel=mel,
        voiced=active[rows],
        lips=_stack([view.lip_dct for view in views], appearance.LIP_COEFFICIENTS),
        lip_t_s=np.array([view.t_s - start_s for view in views], np.float32),
        mouth_shapes=_stack([view.mouth_shape for view in views], 3),
        face_dct=_stack([p.dct for p in portraits], appearance.FACE_COEFFICIENTS),
        face_texture=_stack([p.texture for p in portraits], appearance.TEXTURE_DIMENSIONS).astype(np.uint8),
        face_embeddings=_stack([p.embedding for p in portraits if p.embedding is not None], FACE_DIMENSIONS),
        face_weights=np.array(_spread(list(portrait_weights(taken)), _MOST_PORTRAITS), np.float32),
        face_blur=float(np.interp(_typical(portraits, "sharpness"), [0.06, 0.1], [1, 0])) if portraits else 0.0,
        voice_embeddings=_stack([], VOICE_DIMENSIONS),
    )


def _with_voice(feature_set: FeatureSet, sample: Sample, rows: slice, networks: Networks, plain: bool) -> FeatureSet:
    """Add the voice embeddings, weighted by each window's share of speech. Long pauses and interruptions are cut."""
    if not feature_set.voiced.any():
        return feature_set
    spoken = maximum_filter1d(feature_set.voiced, _KEPT_PAUSE_FRAMES)
    spoilt = interrupted(feature_set.mel, feature_set.voiced)
    if plain and spoilt.any():
        uncut = networks.embed_voice(sample.samples(rows.start + np.flatnonzero(spoken)))
        feature_set = replace(feature_set, uncut_embeddings=uncut)
    kept = np.flatnonzero(spoken & ~spoilt)
    embeddings = networks.embed_voice(sample.samples(rows.start + kept))
    voiced = feature_set.voiced[kept[:-2]]  # the network's last two frames would reach past the sound
    weights = np.array([voiced[window].mean() + 0.01 for window in voice_windows(len(voiced))], np.float32)
    return replace(feature_set, voice_embeddings=embeddings, voice_weights=weights)


def _quality(sample: Sample, speech: Speech, rows: slice, views: Sequence[FaceView], samples: Array) -> Quality:
    voiced = speech.active[rows]
    speech_s = sample.times_s[rows][voiced]
    seen_s = np.array([view.t_s for view in views])
    portraits = _portraits(views)
    speech_dbfs, clipping, variety = 0.0, 0.0, 1.0
    if voiced.any():
        clipping = float((np.abs(samples) > _FULL_SCALE).mean())
        variety = _variety(sample.mel[rows][voiced])
        speech_dbfs = float(cepstra.level_dbfs(np.log(np.exp(sample.mel[rows][voiced]).mean(axis=0, keepdims=True)))[0])
    return Quality(
        scene_brightness=_median([sight.brightness for sight in sample.sights]),
        brightness=_median([view.brightness for view in views]),
        eye_distance_px=_median([view.eye_distance_px for view in views]),
        sharpness=_typical(portraits, "sharpness"),
        grain=_typical(portraits, "grain"),
        turn=_typical(portraits, "turn"),
        covering=_typical(portraits, "covering"),
        constancy=_constancy(portraits),
        face_share=float(near(seen_s, speech_s, SEEN_WITHIN_S).sum() / max(len(speech_s), 1)),
        lip_motion=0.0 if speech.lipless else lip_motion(views, near(speech_s, seen_s, SEEN_WITHIN_S)),
        speech_s=len(speech_s) / FEATURE_FPS,
        speech_dbfs=speech_dbfs,
        snr_db=speech_dbfs - speech.loudness.noise_dbfs if voiced.any() else 0.0,
        cut_off=speech.span is not None and (speech.span.start == 0 or speech.span.stop >= rows.stop),
        clipping=clipping,
        variety=variety,
    )


def _variety(mel: Array) -> float:
    """The median distance of a moment's spectral shape from the median shape. Tones and hiss measure near 0."""
    shapes = np.sqrt(uniform_filter1d(np.exp(mel) / np.exp(mel).sum(axis=1, keepdims=True), 8, axis=0).clip(0))
    return float(np.median(np.linalg.norm(shapes - np.median(shapes, axis=0), axis=1)))


def _constancy(portraits: Sequence[Portrait]) -> float:
    """The least cosine between the face's embeddings at any two moments, or 1 if there are too few to compare.

    Neighbouring portraits are averaged, so one bad frame does not count, and the worst tenth by weight is left out.
    That is done by the weights of the face's score and again by quality alone, so that neither hides a second face.
    """
    embeddings = np.array([p.embedding for p in portraits if p.embedding is not None])
    if len(embeddings) < 3:
        return 1.0
    least = []
    for weights in (portrait_weights(portraits), np.array([p.reliability for p in portraits])):
        weighted, pairs = embeddings * weights[:, None], weights[1:] + weights[:-1]
        order = np.argsort(pairs)
        moments = unit(weighted[1:] + weighted[:-1])[order[np.cumsum(pairs[order]) > 0.1 * pairs.sum()]]
        least.append(float((moments @ moments.T).min()))
    return min(least)


def _portraits(views: Sequence[FaceView]) -> list[Portrait]:
    return [view.portrait for view in views if view.portrait]


def _spread(items: Sequence[T], most: int) -> list[T]:
    """At most so many of them, evenly spaced."""
    return [items[round(at)] for at in np.linspace(0, len(items) - 1, min(len(items), most))]


def _typical(portraits: Sequence[Portrait], measure: str) -> float:
    """The mean of one measure over the portraits, weighted as they are in the face's score."""
    values = [getattr(portrait, measure) for portrait in portraits]
    return float(np.average(values, weights=portrait_weights(portraits))) if portraits else 0.0


def _stack(rows: Sequence[Array], width: int) -> Array:
    return np.array(rows, np.float32).reshape(len(rows), width)


def _median(values: Sequence[float]) -> float:
    return float(np.median(values)) if values else 0.0
