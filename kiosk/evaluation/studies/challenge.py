"""How often the challenge refuses a right answer, and passes a wrong prompt."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from kiosk.capture.recording import Recording
from kiosk.domain.challenge import GUIDED_READINGS, LENGTH
from kiosk.domain.errors import KioskError
from kiosk.domain.signals import SAMPLE_RATE, Array, Sound
from kiosk.evaluation.protocol.conditions import Condition, spoil_sound
from kiosk.evaluation.protocol.digit_strings import ENROLLED_TAKES, Reader, random_prompt, readers_of, spliced
from kiosk.evaluation.protocol.manifest import Clip
from kiosk.evaluation.protocol.metrics import equal_error_rate
from kiosk.evaluation.protocol.observations import read_noise
from kiosk.evaluation.protocol.tally import Tally
from kiosk.evaluation.protocol.workers import run_jobs
from kiosk.features.sample import Sample
from kiosk.features.summary import observe
from kiosk.files.arrays import flatten
from kiosk.liveness.digit_training import train_digits
from kiosk.recognition.analysis import hear_digits
from kiosk.recognition.enrolment import check_digits
from kiosk.recognition.matcher import DIGIT_MODELS

Spoken: TypeAlias = tuple[str, Array]  # digits, and their sound
# What enrols, the phrases, and the answers, each with its manner of speaking and the RMS of its words.
Material: TypeAlias = tuple[Sequence[Spoken], Sequence[Array], Iterator[tuple[str, Spoken, float]]]

Heard: TypeAlias = tuple[int, bool, int]  # the prompt's rank among all strings, whether it passed, and how many did

RIGHT_ANSWERS = 1000
_STRINGS = 10**LENGTH


def study_challenge(
    clips: Sequence[Clip], conditions: Sequence[Condition], noise: Path | None, seed: int
) -> list[dict[str, Any]]:
    """Rates in per cent. Each answer meets all 99,999 wrong prompts."""
    sources: dict[str, Callable[[np.random.Generator], Material]]
    if strings := [clip for clip in clips if clip.digits]:
        people = sorted({clip.person for clip in strings})
        sources = {person: partial(_recorded, [c for c in strings if c.person == person]) for person in people}
    else:
        readers = readers_of(clips)
        sources = {
            name: partial(_spliced, reader, math.ceil(RIGHT_ANSWERS / len(readers))) for name, reader in readers.items()
        }
    jobs = [(source, conditions, noise, [seed, index]) for index, source in enumerate(sources.values())]
    found = dict(zip(sources, run_jobs("Answers", _hear_all, jobs), strict=True))
    labels = dict.fromkeys(label for heard in found.values() for label in heard)
    return [_row(label, {person: heard[label] for person, heard in found.items()}) for label in labels]


def _spliced(reader: Reader, count: int, rng: np.random.Generator) -> Material:
    def answers() -> Iterator[tuple[str, Spoken, float]]:
        for prompt in (random_prompt(rng) for _ in range(count)):
            words = reader.words(prompt, rng)
            level = float(np.concatenate(words).std())
            yield "", (prompt, spliced(words, rng)), level
            yield "connected", (prompt, spliced(words, rng, connected=True)), level
            yield "phrase", (prompt, spliced([reader.phrase(rng), *words], rng)), level

    return (
        reader.enrolment(rng),
        [spliced([reader.phrase(rng, take)], rng) for take in range(ENROLLED_TAKES)],
        answers(),
    )


def _recorded(clips: Sequence[Clip], _: np.random.Generator) -> Material:
    """The clips that the split names enrol, or else the first six."""
    clips = sorted(clips, key=lambda clip: clip.path)
    enrolling = [clip for clip in clips if clip.split == "enroll"] or clips[:GUIDED_READINGS]
    try:
        check_digits([clip.digits for clip in enrolling])
        if len(enrolling) == len(clips):
            raise KioskError("no string is left to test")
    except KioskError as error:
        raise KioskError(f"{clips[0].person}: {error}") from error

    def read(clip: Clip) -> Spoken:
        if (sound := Recording(clip.path).whole_sound()) is None:
            raise KioskError(f"{clip.path}: it holds no sound")
        return clip.digits, sound.samples

    tested = (read(clip) for clip in clips if clip not in enrolling)
    return list(map(read, enrolling)), [], (("", spoken, float(spoken[1].std())) for spoken in tested)


def _hear_all(
    source: Callable[[np.random.Generator], Material], conditions: Sequence[Condition], noise: Path | None, seed: Any
) -> dict[str, list[Heard]]:
    """By condition."""
    rng, noise_rng = np.random.default_rng(seed).spawn(2)
    readings, phrases, answers = source(rng)

    def mel(samples: Array, with_digits: bool) -> Array:
        kept = observe(Sample.of([], Sound(0, samples), with_digits), None).feature_set
        if kept.voiced.sum() < 10 * LENGTH:
            raise KioskError("a take for enrolment holds too little speech")
        return kept.mel

    models = train_digits([(digits, mel(s, True)) for digits, s in readings], [mel(s, False) for s in phrases])
    templates, found = {DIGIT_MODELS: flatten(models)}, dict[str, list[Heard]]()
    for manner, (prompt, samples), level in answers:
        for condition in conditions:
            # Against the words: the pauses that splicing adds would make the noise quieter than it says.
            heard = spoil_sound(samples, SAMPLE_RATE, read_noise(noise) if noise else None, condition, noise_rng, level)
            answer = hear_digits(Sample.of([], Sound(0, heard), with_digits=True), templates)
            ranked = (_STRINGS, False, 0)
            if answer:
                passing, rank = answer.passing(), (answer.totals >= answer.totals[int(prompt)]).sum()
                ranked = int(rank), bool(passing[int(prompt)]), int(passing.sum())
            label = "+".join(part for part in (manner, str(condition)) if part not in ("", "clean")) or "clean"
            found.setdefault(label, []).append(ranked)
    return found


def _row(condition: str, people: dict[str, list[Heard]]) -> dict[str, Any]:
    refusals = Tally(condition, "refused")
    for person, heard in people.items():
        refusals.add(person, sum(not passed for _, passed, _ in heard), len(heard))
    ranks, passed, passing = np.array([answer for heard in people.values() for answer in heard]).T
    # At each cut, from passing all strings to passing none, the right prompt is either among them or not.
    cuts = np.arange(_STRINGS, -1, -1)
    frr = 1 - np.searchsorted(np.sort(ranks), cuts, side="right") / len(ranks)
    wrong, refused = len(ranks) * (_STRINGS - 1), refusals.row
    return {
        "system": "challenge",
        "condition": condition,
        "eer": round(100 * float(equal_error_rate((cuts - 1 + frr) / (_STRINGS - 1), frr)), 3),
        "far": round(100 * float((passing - passed).sum() / wrong), 4),
        "frr": refused["rate"],
        "frr_low": refused["low"],
        "frr_high": refused["high"],
        "genuine": len(ranks),
        "impostor": wrong,
    }
