"""Who is enrolled for the benchmark, and the samples that try the door."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kiosk.capture.recording import Recording
from kiosk.capture.source import Film
from kiosk.demo.acting import Persona
from kiosk.domain.challenge import Question, enrolment_prompts
from kiosk.domain.errors import KioskError
from kiosk.domain.person import GUIDED_TAKES
from kiosk.domain.signals import SAMPLE_RATE, VIDEO_FPS, Array, Frame, Sound
from kiosk.evaluation.protocol.manifest import read_manifest
from kiosk.features.vision import Sight, Vision
from kiosk.recognition.enrolment import EnrolmentSamples
from kiosk.recognition.recogniser import Recogniser
from kiosk.recognition.recordings import sample_of

_PROMPTS = ("70428", "19365", "58203", "64917")
_AFTER_S = 2


@dataclass(frozen=True)
class Probe:
    film: Film
    question: Question | None
    sights: Sequence[Sight]
    sound: Sound  # with silence after it


@dataclass(frozen=True)
class BenchCast:
    member: EnrolmentSamples
    colleague: EnrolmentSamples  # whose heavy templates the synthetic people share
    probes: Sequence[Probe]  # of the member


def personas(recogniser: Recogniser, vision: Vision) -> BenchCast:
    """The demo's synthetic people, who alone have digits on video."""

    def enrolled(persona: Persona) -> EnrolmentSamples:
        script = [*[""] * GUIDED_TAKES, *enrolment_prompts(random.Random(0))]
        films = ((digits, persona.enrolling(Question(digits, not digits))) for digits in script)
        return EnrolmentSamples.live(
            [(digits, recogniser.observe(sample_of(film, vision, bool(digits)))) for digits, film in films]
        )

    questions = [Question(digits, phrase=True) for digits in _PROMPTS]
    probes = [_probe(Persona("ada").at_door(question), question, vision) for question in questions]
    return BenchCast(enrolled(Persona("ada")), enrolled(Persona("ben")), probes)


def recorded(manifest: Path, recogniser: Recogniser, vision: Vision) -> BenchCast:
    """The first two people of a list of clips. Each enrols on five clips, and the first tries the rest."""
    people: dict[str, list[Path]] = defaultdict(list)
    for clip in sorted(read_manifest(manifest), key=lambda clip: (clip.person, clip.phrase, clip.path)):
        people[clip.person].append(clip.path)
    chosen = [paths for paths in people.values() if len(paths) > GUIDED_TAKES][:2]
    if len(chosen) < 2:
        raise KioskError(f"{manifest}: it takes two people with over {GUIDED_TAKES} videos each")
    member, colleague = (
        EnrolmentSamples(
            [(str(p), recogniser.observe(sample_of(Recording(p), vision))) for p in paths[:GUIDED_TAKES]], True
        )
        for paths in chosen
    )
    return BenchCast(
        member, colleague, [_probe(Recording(path), None, vision) for path in chosen[0][GUIDED_TAKES:][:20]]
    )


@dataclass(frozen=True)
class Brisk:
    """A film without its silences, as of someone who answers at once."""

    film: Film

    @property
    def path(self) -> Path:
        return self.film.path

    def frames(self) -> Iterator[Frame]:
        kept = (frame for frame, spoken in zip(self.film.frames(), self._cut()[1], strict=False) if spoken)
        return (Frame(index / VIDEO_FPS, frame.image) for index, frame in enumerate(kept))

    def whole_sound(self) -> Sound:
        return Sound(0, np.concatenate([block for block, spoken in zip(*self._cut(), strict=True) if spoken]))

    def _cut(self) -> tuple[list[Array], list[bool]]:
        samples = _sound_of(self.film).samples
        blocks = np.array_split(samples, round(len(samples) * VIDEO_FPS / SAMPLE_RATE))
        loud = np.array([block.std() for block in blocks]) > 0.1 * samples.std()
        return blocks, (loud | np.roll(loud, -1)).tolist()


def _probe(film: Film, question: Question | None, vision: Vision) -> Probe:
    sound = _sound_of(film)
    padded = Sound(sound.t_s, np.pad(sound.samples, (0, _AFTER_S * SAMPLE_RATE)))
    return Probe(film, question, vision.watch(film.frames()), padded)


def _sound_of(film: Film) -> Sound:
    if (sound := film.whole_sound()) is None:
        raise KioskError(f"{film.path}: it holds no sound")
    return sound
