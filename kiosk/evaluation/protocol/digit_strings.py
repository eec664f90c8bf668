"""Strings of digits, spliced from a corpus of single ones."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from kiosk.capture.recording import Recording
from kiosk.domain.challenge import LENGTH, enrolment_prompts
from kiosk.domain.errors import KioskError
from kiosk.domain.signals import SAMPLE_RATE, Array
from kiosk.evaluation.protocol.manifest import Clip

ENROLLED_TAKES = 3
_GAPS_S = (0.1, 0.6)
_ENDS_S = (0.4, 1.0)
_ROOM_DB = -46
_PHRASE_WORDS = 4


@dataclass(frozen=True)
class Reader:
    """One person's recordings of each digit. The first three of each enrol, and no others."""

    takes: Mapping[str, Sequence[Array]]

    def enrolment(self, rng: np.random.Generator) -> list[tuple[str, Array]]:
        prompts = enrolment_prompts(random.Random(int(rng.integers(2**32))))
        left = {digit: list(takes[:ENROLLED_TAKES]) for digit, takes in self.takes.items()}
        return [(prompt, spliced([left[digit].pop() for digit in prompt], rng)) for prompt in prompts]

    def words(self, prompt: str, rng: np.random.Generator) -> list[Array]:
        return [self.takes[digit][rng.integers(ENROLLED_TAKES, len(self.takes[digit]))] for digit in prompt]

    def phrase(self, rng: np.random.Generator, take: int | None = None) -> Array:
        """A stand-in for a phrase in this voice: the same few digits, run together and played backwards."""
        digits = "".join(self.takes)[:_PHRASE_WORDS]
        words = self.words(digits, rng) if take is None else [self.takes[digit][take] for digit in digits]
        return np.concatenate([trimmed(word) for word in words])[::-1]


def random_prompt(rng: np.random.Generator) -> str:
    return f"{rng.integers(10**LENGTH):0{LENGTH}}"


def readers_of(clips: Sequence[Clip]) -> dict[str, Reader]:
    found: dict[str, dict[str, list[Array]]] = defaultdict(lambda: {digit: [] for digit in "0123456789"})
    for clip in sorted(clips, key=lambda clip: clip.path):
        if clip.phrase in set("0123456789") and (sound := Recording(clip.path).whole_sound()):
            found[clip.person][clip.phrase].append(sound.samples)
    if not found:
        raise KioskError("it lists no single digit: a clip with sound whose phrase is 0 to 9")
    for person, takes in found.items():
        if few := [digit for digit, own in takes.items() if len(own) <= ENROLLED_TAKES]:
            raise KioskError(f"{person} has too few takes of {few[0]}: three enrol, and at least one more must test")
    return {person: Reader(takes) for person, takes in found.items()}


def trimmed(word: Array) -> Array:
    power = np.convolve(word**2, np.ones(SAMPLE_RATE // 100), "same")
    loud = np.flatnonzero(power >= power.max() / 300)
    return word[loud[0] : loud[-1] + 1]


def spliced(words: Sequence[Array], rng: np.random.Generator, connected: bool = False) -> Array:
    """With pauses between the words, or with none at all, in a quiet room."""

    def silence(lengths_s: tuple[float, float]) -> Array:
        return np.zeros(round(SAMPLE_RATE * rng.uniform(*lengths_s)))

    parts = [[trimmed(word)] if connected else [word, silence(_GAPS_S)] for word in words]
    samples = np.concatenate([silence(_ENDS_S), *(piece for part in parts for piece in part), silence(_ENDS_S)])
    return np.asarray(samples + rng.normal(0, samples.std() * 10 ** (_ROOM_DB / 20), len(samples)), np.float32)
