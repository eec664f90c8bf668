"""What the door says aloud. `packaging/make_prompts.py` makes the recordings."""

from functools import cache

import numpy as np

from kiosk.capture.recording import Recording
from kiosk.domain.assets import ASSETS
from kiosk.domain.decision import Outcome
from kiosk.domain.settings import Challenge, Language
from kiosk.domain.signals import SAMPLE_RATE, Array

FOLDER = ASSETS / "prompts"
_NOTES_HZ = {
    Outcome.GRANTED: (660, 880, 1320),
    Outcome.INCONCLUSIVE: (660, 660),
    Outcome.DENIED: (440, 330),
    None: (990,),
}
_NOTE_S = 0.12


def chime(outcome: Outcome | None) -> Array:
    """Rising for a grant, level for another try, and falling for a refusal. One note, for None, says to speak."""
    t_s = np.arange(round(_NOTE_S * SAMPLE_RATE)) / SAMPLE_RATE
    shape = 0.25 * np.sin(np.pi * t_s / _NOTE_S)
    return np.concatenate([shape * np.sin(2 * np.pi * hz * t_s) for hz in _NOTES_HZ[outcome]], dtype=np.float32)


def spoken_instruction(challenge: Challenge, language: Language) -> Array:
    return _said(language, challenge.value)


def spoken_digits(digits: str, language: Language) -> list[Array]:
    return [_said(language, digit) for digit in digits]


@cache
def _said(language: Language, name: str) -> Array:
    return np.concatenate([sound.samples for sound in Recording(FOLDER / language / f"{name}.ogg").sounds()])
