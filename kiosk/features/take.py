"""One stretch of sights and sound, gathered as it arrives and summed up as an observation."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kiosk.domain.signals import FEATURE_FPS, SAMPLE_RATE, Array, Sound
from kiosk.domain.utterance import Observation, Quality, Utterance
from kiosk.features import appearance, cepstra, endpointing
from kiosk.features.vision import FaceView, Sight
from kiosk.models.networks import FACE_DIMENSIONS, VOICE_DIMENSIONS, Networks

LONGEST_SPEECH_S = 15
_MOST_PORTRAITS = 10
_GAP_S = 0.1
_MARGIN_FRAMES = 5


@dataclass(frozen=True)
class Speech:
    """Who is speaking and when, as far as the take has come."""

    views: Sequence[FaceView]  # of the speaker's face, and no other
    active: Array  # (T,) frames of their speech
    span: slice | None
    loudness: endpointing.Loudness


class Take:
    """Live input and recordings both come through here, so they are judged alike."""

    def __init__(self) -> None:
        self.sights: list[Sight] = []
        self.mel: Array = np.zeros((0, cepstra.BANDS), np.float32)
        self._tracks: dict[int, list[FaceView]] = defaultdict(list)
        self._blocks: list[Array] = []
        self._unframed: Array = np.zeros(0, np.float32)
        self._sample_count = 0
        self._sound_start_s = 0.0

    @property
    def times_s(self) -> Array:
        """The middle of each row of `mel`."""
        return np.arange(len(self.mel)) / FEATURE_FPS + (self._sound_start_s + cepstra.WINDOW / 2 / SAMPLE_RATE)

    def add_sight(self, sight: Sight) -> None:
        self.sights.append(sight)
        for view in sight.faces:
            self._tracks[view.track].append(view)

    def add_sound(self, sound: Sound) -> None:
        if not self._blocks:
            self._sound_start_s = sound.t_s
        samples = sound.samples
        missing = round((sound.t_s - self._sound_start_s) * SAMPLE_RATE) - self._sample_count
        if missing > _GAP_S * SAMPLE_RATE:  # keeps the sound level with the lips after a loss
            samples = np.pad(samples, (missing, 0))
        self._blocks.append(samples)
        self._sample_count += len(samples)
        pending = np.concatenate([self._unframed, samples])
        rows = cepstra.log_mel(pending)
        self.mel = np.concatenate([self.mel, rows])
        self._unframed = pending[len(rows) * cepstra.HOP :]

    def speech(self) -> Speech:
        times_s = self.times_s
        loudness = endpointing.loudness(cepstra.level_dbfs(self.mel))
        loud_s = times_s[loudness.loud]
        views = max(self._tracks.values(), key=lambda track: _claim_to_speak(track, loud_s), default=[])
        active = endpointing.speaking(loudness.loud, times_s, views)
        return Speech(views, active, endpointing.speech_span(active), loudness)

    def observe(self, networks: Networks | None) -> Observation:
        speech = self.speech()
        unmatched = speech.span is None
        if unmatched:
            # Sound with no lips to go with it is still measured, so that the refusal can say why.
            loud = speech.loudness.loud
            speech = Speech(speech.views, loud, endpointing.speech_span(loud), speech.loudness)
        rows, start_s, end_s = self._bounds(speech.span)
        during = [view for view in speech.views if start_s - 0.1 <= view.t_s <= end_s + 0.1]
        utterance = self.utterance(rows, speech.active, during, networks)
        quality = self._quality(speech, rows, during)
        return Observation(utterance, replace(quality, lip_motion=0.0) if unmatched else quality, start_s)

    def utterance(self, rows: slice, active: Array, views: Sequence[FaceView], networks: Networks | None) -> Utterance:
        mel = self.mel[rows]
        start_s = self.times_s[rows][0] if len(mel) else 0.0
        portraits = [view.portrait for view in views if view.portrait]
        spread = np.linspace(0, len(portraits) - 1, min(len(portraits), _MOST_PORTRAITS)).round()
        portraits = [portraits[int(index)] for index in spread]
        voice = _stack([], VOICE_DIMENSIONS)
        if networks and len(mel):
            samples = np.concatenate(self._blocks)
            voice = networks.embed_voice(samples[rows.start * cepstra.HOP : rows.stop * cepstra.HOP])
        return Utterance(
            mel=mel,
            voiced=active[rows],
            lips=_stack([view.lip_dct for view in views], appearance.LIP_COEFFICIENTS),
            lip_t_s=np.array([view.t_s - start_s for view in views], np.float32),
            face_dct=_stack([p.dct for p in portraits], appearance.FACE_COEFFICIENTS),
            face_texture=_stack([p.texture for p in portraits], appearance.TEXTURE_DIMENSIONS).astype(np.uint8),
            face_embeddings=_stack([p.embedding for p in portraits if p.embedding is not None], FACE_DIMENSIONS),
            voice_embeddings=voice,
        )

    def _bounds(self, span: slice | None) -> tuple[slice, float, float]:
        """The rows to keep and their times; without speech, no rows and every frame."""
        if span is None:
            seen_s = [sight.t_s for sight in self.sights] or [0.0]
            return slice(0, 0), seen_s[0], seen_s[-1]
        start = max(span.start - _MARGIN_FRAMES, 0)
        stop = min(span.stop + _MARGIN_FRAMES, len(self.mel), start + LONGEST_SPEECH_S * FEATURE_FPS)
        times_s = self.times_s
        return slice(start, stop), float(times_s[start]), float(times_s[stop - 1])

    def _quality(self, speech: Speech, rows: slice, views: Sequence[FaceView]) -> Quality:
        voiced = speech.active[rows]
        speech_s = self.times_s[rows][voiced]
        seen_s = np.array([view.t_s for view in views])
        articulation = endpointing.articulation(views)[endpointing.near(speech_s, seen_s, endpointing.SEEN_WITHIN_S)]
        speech_dbfs = 0.0
        if voiced.any():
            speech_dbfs = float(
                cepstra.level_dbfs(np.log(np.exp(self.mel[rows][voiced]).mean(axis=0, keepdims=True)))[0]
            )
        return Quality(
            scene_brightness=_median([sight.brightness for sight in self.sights]),
            brightness=_median([view.brightness for view in views]),
            eye_distance_px=_median([view.eye_distance_px for view in views]),
            sharpness=_median([view.sharpness for view in views]),
            face_share=float(
                endpointing.near(seen_s, speech_s, endpointing.SEEN_WITHIN_S).sum() / max(len(speech_s), 1)
            ),
            lip_motion=float(np.percentile(articulation, 70)) if len(articulation) else 0.0,
            speech_s=len(speech_s) / FEATURE_FPS,
            speech_dbfs=speech_dbfs,
            snr_db=speech_dbfs - speech.loudness.noise_dbfs if voiced.any() else 0.0,
            cut_off=speech.span is not None and (speech.span.start == 0 or speech.span.stop >= rows.stop),
        )


def _claim_to_speak(track: Sequence[FaceView], loud_s: Array) -> tuple[float, float]:
    """Articulation while there is sound; between faces with none, the one that is nearest for longest."""
    during = endpointing.near(loud_s, np.array([view.t_s for view in track]), endpointing.SEEN_WITHIN_S)
    moved = (endpointing.articulation(track)[during] - 1.2).clip(0, 3).sum()
    return float(moved), sum(view.eye_distance_px for view in track)


def _stack(rows: Sequence[Array], width: int) -> Array:
    return np.array(rows, np.float32).reshape(len(rows), width)


def _median(values: Sequence[float]) -> float:
    return float(np.median(values)) if values else 0.0
