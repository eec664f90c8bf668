"""A clip of free speech as the answers to the door's two prompts."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kiosk.capture.recording import Recording
from kiosk.domain.errors import RecordingError
from kiosk.domain.feature_set import Observation
from kiosk.domain.signals import FEATURE_FPS, Array
from kiosk.evaluation.protocol.conditions import Condition
from kiosk.evaluation.protocol.manifest import Clip
from kiosk.evaluation.protocol.observations import Observer, tools
from kiosk.evaluation.protocol.workers import run_jobs
from kiosk.features.sample import Sample
from kiosk.features.summary import observe
from kiosk.models.network_files import sha256

FIRST_PROMPT_S = 2.5  # how long five digits take to read
_LONGEST_PAUSE_FRAMES = 40  # longer pauses count only for this much of that time


@dataclass(frozen=True)
class Prompts:
    """Of the sound alone."""

    first: Observation
    rest: Observation | None  # None where the first took all the speech


def hear_prompts(observer: Observer, clips: Sequence[Clip], condition: Condition) -> dict[Clip, Prompts]:
    """Of those clips that hold sound."""
    found = run_jobs("Prompts", _prompts, [(observer, clip.path, condition) for clip in clips])
    return {clip: prompts for clip, prompts in zip(clips, found, strict=True) if prompts}


def _prompts(observer: Observer, path: Path, condition: Condition) -> Prompts | None:
    try:
        sound = Recording(path).whole_sound()
    except RecordingError:
        return None
    if sound is None:
        return None
    rng = np.random.default_rng([observer.seed, int(sha256(path)[:12], 16), 1])
    sample, networks = (
        Sample.of([], observer.spoilt(sound, condition, rng), with_digits=True),
        tools(observer.networks)[0],
    )
    speech = sample.heard()
    frames = np.flatnonzero(speech.active[speech.span]) + speech.span.start if speech.span else np.zeros(0, int)
    elapsed_s = np.cumsum(np.minimum(np.diff(frames, prepend=frames[:1]), _LONGEST_PAUSE_FRAMES)) / FEATURE_FPS

    def heard(chosen: Array) -> Observation:
        return observe(sample, networks, speech.only(np.isin(np.arange(len(speech.active)), chosen)))

    rest = frames[elapsed_s > FIRST_PROMPT_S]
    return Prompts(heard(frames[elapsed_s <= FIRST_PROMPT_S]), heard(rest) if len(rest) else None)
