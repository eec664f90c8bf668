"""A biometric sample: the tracked faces and the sound of one presentation, gathered as they arrive."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kiosk.domain.challenge import USUAL, Pace
from kiosk.domain.signals import FEATURE_FPS, SAMPLE_RATE, Array, Sound
from kiosk.features import cepstra, endpointing
from kiosk.features.vision import FaceView, Sight

_GAP_S = 0.1


@dataclass(frozen=True)
class Speech:
    """Which face is speaking, and in which frames of sound, in the sample so far."""

    views: Sequence[FaceView]  # of the speaker's face, and no other
    active: Array  # (T,) frames of their speech
    span: slice | None
    loudness: endpointing.Loudness
    lipless: bool = False  # there is only sound that no lips went with

    def only(self, frames: Array) -> "Speech":
        """The same speaker, during just these of the (T,) frames."""
        found = np.flatnonzero(frames)
        return replace(self, active=frames, span=slice(int(found[0]), int(found[-1]) + 1) if len(found) else None)


class Sample:
    """Live input and recordings both come through here, so they are judged alike."""

    def __init__(self, with_digits: bool = False, pace: Pace = USUAL) -> None:
        self.with_digits, self.pace = with_digits, pace
        self._speech: Speech | None = None
        self.sights: list[Sight] = []
        self.mel: Array = np.zeros((0, cepstra.BANDS), np.float32)
        self._tracks: dict[int, list[FaceView]] = defaultdict(list)
        self._blocks: list[Array] = []
        self._unframed: Array = np.zeros(0, np.float32)
        self._sample_count = 0
        self._sound_start_s = 0.0

    @classmethod
    def of(cls, sights: Sequence[Sight], sound: Sound | None, with_digits: bool = False) -> "Sample":
        sample = cls(with_digits)
        for sight in sights:
            sample.add_sight(sight)
        if sound:
            sample.add_sound(sound)
        return sample

    @property
    def times_s(self) -> Array:
        """(T,) the time of the middle of each row of `mel`."""
        return np.arange(len(self.mel)) / FEATURE_FPS + (self._sound_start_s + cepstra.WINDOW / 2 / SAMPLE_RATE)

    @property
    def sound(self) -> Sound:
        """All that has been heard, with silence in place of anything that was lost."""
        return Sound(self._sound_start_s, np.concatenate([np.zeros(0, np.float32), *self._blocks]))

    def samples(self, frames: Array) -> Array:
        """The sound of these rows of `mel`, end to end."""
        whole = np.concatenate(self._blocks)[: len(self.mel) * cepstra.HOP]
        return np.asarray(whole.reshape(-1, cepstra.HOP)[frames].ravel())

    def add_sight(self, sight: Sight) -> None:
        self.sights.append(sight)
        self._speech = None
        for view in sight.faces:
            self._tracks[view.track].append(view)

    def add_sound(self, sound: Sound) -> None:
        self._speech = None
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
        """The speech so far: loud frames in which the speaker's lips move or cannot be seen."""
        if self._speech is None:
            times_s = self.times_s
            loudness = endpointing.loudness(cepstra.level_dbfs(self.mel))
            loud_s = times_s[loudness.loud]
            views = max(self._tracks.values(), key=lambda track: _claim_to_speak(track, loud_s), default=[])
            active = endpointing.speaking(loudness.loud, times_s, views)
            self._speech = Speech(views, active, self._span(active), loudness)
        return self._speech

    def heard(self) -> Speech:
        """Like `speech`, but if no sound went with lips, all loud sound counts, so a refusal can name still lips."""
        speech = self.speech()
        loud = speech.loudness.loud
        return speech if speech.span else replace(speech, active=loud, span=self._span(loud), lipless=True)

    def rows(self, speech: Speech, margin_s: float) -> slice:
        """The rows of `mel` that hold the speech, with a margin on each side, cut to the longest allowed answer."""
        if speech.span is None:
            return slice(0, 0)
        margin, longest = round(margin_s * FEATURE_FPS), round(self.pace.answer_s * FEATURE_FPS)
        stop = min(speech.span.stop + margin, len(self.mel), speech.span.start + longest)
        return slice(max(speech.span.start - margin, 0), stop)

    def _span(self, active: Array) -> slice | None:
        pause_s = endpointing.LONGEST_READING_PAUSE_S if self.with_digits else endpointing.LONGEST_PAUSE_S
        return endpointing.speech_span(active, max(pause_s, self.pace.pause_s))


def _claim_to_speak(track: Sequence[FaceView], loud_s: Array) -> tuple[float, float]:
    """A sort key for choosing the speaker: lip movement during sound, then how near and central the face has been."""
    during = endpointing.near(loud_s, np.array([view.t_s for view in track]), endpointing.SEEN_WITHIN_S)
    moved = (endpointing.articulation(track)[during] - 1.2).clip(0, 3).sum()
    return float(moved), sum(view.eye_distance_px * (1 - view.off_centre) ** 2 for view in track)
