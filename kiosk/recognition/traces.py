"""Reliability and weights in time, for the screens and the log."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from kiosk.domain.decision import Trace
from kiosk.domain.feature_set import FeatureSet, Observation
from kiosk.domain.signals import FEATURE_FPS, VIDEO_FPS, Array
from kiosk.experts.catalogue import CATALOGUE
from kiosk.experts.protocol import Template
from kiosk.experts.stream_gmms import TimeVarying
from kiosk.features import cepstra
from kiosk.features.endpointing import SEEN_WITHIN_S, articulation, near
from kiosk.features.sample import Sample, Speech
from kiosk.features.summary import views_while_speaking
from kiosk.features.vision import FaceView
from kiosk.features.weights import face_weights_at, interrupted

_WEIGHT_EVERY = 5  # frames of 10 ms


def face_quality(view: FaceView) -> float:
    """From 0 to 1: the worst of the face's light, size and focus."""
    return float(
        min(_ramp(view.brightness, 10, 80), _ramp(view.eye_distance_px, 15, 45), _ramp(view.sharpness, 0.03, 0.11))
    )


def signal_reliability(sample: Sample, speech: Speech, times_s: Array) -> tuple[Array, Array, Array]:
    """Of the face, the voice and the lips, each in 0 to 1. None depends on who is speaking."""
    face, voice, lips = np.zeros((3, len(times_s)))
    if speech.views:
        seen_s = np.array([view.t_s for view in speech.views])
        seen = near(seen_s, times_s, 2 * SEEN_WITHIN_S)
        face = seen * np.interp(times_s, seen_s, [face_quality(view) for view in speech.views])
        lips = seen * np.interp(times_s, seen_s, maximum_filter1d(_ramp(articulation(speech.views), 1, 3.5), 3))
    if len(sample.mel):
        above_noise_db = maximum_filter1d(cepstra.level_dbfs(sample.mel), 15) - speech.loudness.noise_dbfs
        voice = np.interp(times_s, sample.times_s, _ramp(above_noise_db, 3, 30))
    return face, voice, lips


def weights_in_time(sample: Sample, speech: Speech, times_s: Array) -> tuple[Array, Array]:
    """What each time counts in the face's score and in the voice network's, 0 to 1. The speech must have begun.

    Neither depends on who is enrolled. A face that is out of sight counts for nothing.
    """
    views, rows = views_while_speaking(sample, speech), sample.rows(speech, margin_s=0)
    # Live pictures lag the sound, so the latest one stands for the time since.
    pictured_s = times_s.clip(max=sample.sights[-1].t_s) if sample.sights else times_s
    seen = near(np.array([view.t_s for view in speech.views]), pictured_s, SEEN_WITHIN_S)
    # The screens look about once a picture, and must not step over a short cut.
    kept = minimum_filter1d(~interrupted(sample.mel[rows], speech.active[rows]), round(FEATURE_FPS / VIDEO_FPS))
    return seen * face_weights_at(views, times_s), np.interp(times_s, sample.times_s[rows], kept)


def _audio_weights(expert: TimeVarying, feature_set: FeatureSet, template: Template | None) -> tuple[Array, Array]:
    """The audio's share of Φ and of Ψ in each frame of speech; empty if either stream is missing."""
    if CATALOGUE["time-varying"].abstention(feature_set):
        return np.zeros(0), np.zeros(0)
    weights = expert.weigh_background(feature_set) if template is None else expert.weigh(feature_set, [template])[0]
    return weights.phi[0], weights.psi[0]


def trace_of(sample: Sample, seen: Observation, expert: TimeVarying, template: Template | None) -> Trace:
    """Reliability and weights over the whole sample, timed from its start. `template` is the candidate's."""
    feature_set, start_s, quality = seen.feature_set, seen.start_s, seen.quality
    moments_s = [*sample.times_s[:1], *sample.times_s[-1:], *(sight.t_s for sight in sample.sights)] or [0.0]
    zero_s = min(moments_s)
    times_s = np.arange(zero_s, max(moments_s), 1 / VIDEO_FPS)
    face, voice, lips = signal_reliability(sample, sample.speech(), times_s)
    phi, psi = _audio_weights(expert, feature_set, template)
    spoken_s = start_s - zero_s + np.flatnonzero(feature_set.voiced) / FEATURE_FPS
    trace = Trace(
        t_s=_rounded(times_s - zero_s),
        face=_rounded(face),
        voice=_rounded(voice),
        lips=_rounded(lips),
        speech_s=(round(float(spoken_s[0]), 2), round(float(spoken_s[-1]), 2)) if len(spoken_s) else None,
        weight_t_s=_rounded(spoken_s[: len(phi) : _WEIGHT_EVERY]),
        phi_audio=_rounded(phi[::_WEIGHT_EVERY]),
        psi_audio=_rounded(psi[::_WEIGHT_EVERY]),
        light=round(quality.brightness or quality.scene_brightness),
        snr_db=round(quality.snr_db) if quality.speech_s else None,
    )
    if not (len(feature_set.face_embeddings) and len(spoken_s)):
        return trace
    during = (times_s >= zero_s + spoken_s[0]) & (times_s <= zero_s + spoken_s[-1])
    face_weight, voice_weight = (
        tuple(weight if spoken else None for weight, spoken in zip(_rounded(weights), during, strict=True))
        for weights in weights_in_time(sample, sample.heard(), times_s)
    )
    return replace(trace, face_weight=face_weight, voice_weight=voice_weight)


def _ramp(values: Array | float, useless: float, ideal: float) -> Array:
    return np.asarray(np.interp(values, [useless, ideal], [0, 1]))


def _rounded(values: Array) -> tuple[float, ...]:
    return tuple(values.round(2).tolist())
