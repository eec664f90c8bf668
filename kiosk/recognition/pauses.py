"""The pause loop: following a sample as it grows, live or from a recording, until the speech has ended."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from kiosk.decision.screening import SHORTEST_SPEECH_S
from kiosk.domain.signals import FEATURE_FPS, SAMPLE_RATE, VIDEO_FPS, Sound
from kiosk.features.cepstra import level_dbfs
from kiosk.features.endpointing import LONGEST_PAUSE_S, LONGEST_READING_PAUSE_S, moving
from kiosk.features.sample import Sample, Speech

STEP_S = 0.066  # how often a growing sample is looked at: about once a picture
SHORT_PAUSE_S = 0.2
_READING_PAUSE_S = 1.5
_BEGUN_AFTER_S = 0.9
_SLOW_READERS_MARGIN = 1.6  # times the longest pause that they have made so far
_LEAD_IN_S = 4
_MUTED_BELOW_DBFS = -95  # under the least bit of 16-bit sound


def capture(feed: Iterable[Sample], at_pause: Callable[[Sample], bool] = lambda _: False) -> Sample:
    """The sample as it is when its speech ends, or when the feed does.

    `feed` yields one sample again and again, with `STEP_S` more of sound and sights each time. `at_pause` is called
    once in each short pause, and ends the sample there by returning True.
    """
    sample, last_pause = Sample(), -FEATURE_FPS
    for sample in feed:
        if has_ended(sample):
            break
        pause = _new_pause(sample.speech(), last_pause)
        # The pictures may lag the sound, and the last word must have been seen as well as heard.
        if pause and sample.sights and sample.sights[-1].t_s >= last_word_s(sample):
            last_pause = pause
            if at_pause(sample):
                break
    return sample


def replayed(recorded: Sample) -> Iterator[Sample]:
    """A whole recording as a feed for `capture`, with no waiting.

    Nobody prompted its speaker, so a long silence before the first word is skipped, and is no failure to answer.
    """
    sound, span = recorded.sound, recorded.speech().span
    if span is None:
        yield recorded
        return
    skipped = max(round((span.start / FEATURE_FPS - _LEAD_IN_S) * SAMPLE_RATE), 0)
    sights = deque(s for s in recorded.sights if not skipped or s.t_s >= sound.t_s + skipped / SAMPLE_RATE)
    sample, step = Sample(recorded.with_digits, recorded.pace), round(STEP_S * SAMPLE_RATE)
    for start in range(skipped, len(sound.samples), step):
        block = Sound(sound.t_s + start / SAMPLE_RATE, sound.samples[start : start + step])
        sample.add_sound(block)
        is_last = start + step >= len(sound.samples)
        while sights and (is_last or sights[0].t_s < block.end_s):
            sample.add_sight(sights.popleft())
        if len(sample.mel):
            yield sample


def has_ended(sample: Sample) -> bool:
    """True after a long enough pause, at the limit of length, or when nobody has begun to speak in time."""
    speech, pace = sample.speech(), sample.pace
    now = len(speech.active)
    if speech.span is None:
        return now > pace.begin_s * FEATURE_FPS and not speech.active[-FEATURE_FPS // 4 :].any()
    paused_s, spoken_s = (now - speech.span.stop) / FEATURE_FPS, (now - speech.span.start) / FEATURE_FPS
    may_pause_s = _reader_may_pause_s(speech) if sample.with_digits else LONGEST_PAUSE_S
    return bool(paused_s > max(may_pause_s, pace.pause_s) or spoken_s > pace.answer_s)


def last_word_s(sample: Sample) -> float:
    """When the speech so far ended, on the source's clock; minus infinity if there has been none."""
    span = sample.speech().span
    return float(sample.times_s[span.stop - 1]) if span else -np.inf


def is_muted(sample: Sample) -> bool:
    """Whether the lips spoke in digital silence. Silence alone is no sign: many microphones gate out a quiet room."""
    silent = len(sample.mel) > 0 and bool(level_dbfs(sample.mel).max() < _MUTED_BELOW_DBFS)
    return silent and int(moving(sample.speech().views).sum()) >= SHORTEST_SPEECH_S * VIDEO_FPS


def _new_pause(speech: Speech, last_pause: int) -> int | None:
    """The frame at which a short pause began, if it is still going on and is not the one that began at `last_pause`."""
    if speech.span is None:
        return None
    began, shortest = speech.span.stop, SHORT_PAUSE_S * FEATURE_FPS
    is_new = began - last_pause > shortest / 2
    is_pause = len(speech.active) - began >= shortest and not speech.active[began:].any()
    return began if is_new and is_pause else None


def _reader_may_pause_s(speech: Speech) -> float:
    """Longer for someone who has hardly begun, or who reads slowly. It never depends on what was said, or by whom."""
    frames = np.flatnonzero(speech.active[speech.span])
    if len(frames) < _BEGUN_AFTER_S * FEATURE_FPS:
        return LONGEST_READING_PAUSE_S
    longest_so_far_s = np.diff(frames).max() / FEATURE_FPS
    return float(np.clip(_SLOW_READERS_MARGIN * longest_so_far_s, _READING_PAUSE_S, LONGEST_READING_PAUSE_S))
