"""A made-up week at the door, for the dashboard. Each attempt is really decided; only its time is invented."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from functools import cache

import numpy as np

from kiosk.capture.recording import Recording
from kiosk.demo.acting import Persona
from kiosk.domain.assets import BABBLE
from kiosk.domain.challenge import Question
from kiosk.domain.signals import Sound
from kiosk.features.sample import Sample
from kiosk.features.vision import Sight, Vision
from kiosk.runtime.runner import AttemptRunner
from kiosk.store.log import LoggedAttempt

_QUESTION = Question("70428", phrase=True)
_DAYS = 6
# The hour, who comes, the share of the light, and the loudness of the room.
_VISITS = (
    (8, "ben", 1, 0.2),
    (9, "ada", 1, 0.2),
    (12, "ben", 1, 3.5),
    (15, "ada", 1, 0.5),
    (17, "ada", 0.25, 0.2),
    (18, "ben", 0.15, 0.2),
)
_STRANGER = (14, "stranger", 1, 0.5)


def week(runner: AttemptRunner) -> Iterator[tuple[str, LoggedAttempt]]:
    """Decide and log each attempt, and yield it with the name of its recording."""
    rng, recogniser, vision = np.random.default_rng(0), runner.recogniser, Vision(runner.recogniser.networks)
    babble = np.concatenate([sound.samples for sound in Recording(BABBLE).sounds()])
    today = runner.door.clock().wall.astimezone().replace(hour=0, minute=0)

    @cache
    def filmed(name: str, light: float) -> tuple[str, list[Sight], Sound]:
        film = Persona(name).at_door(_QUESTION)
        frames = (replace(frame, image=(frame.image * np.float32(light)).astype(np.uint8)) for frame in film.frames())
        return film.path.name, vision.watch(frames), film.whole_sound()

    for days_ago in range(_DAYS, 0, -1):
        for hour, name, light, room in sorted([*_VISITS, *[_STRANGER] * int(rng.integers(3))]):
            clip, sights, sound = filmed(name, light)
            noise = room * np.resize(np.roll(babble, rng.integers(len(babble))), len(sound.samples))
            sample = Sample.of(
                sights, replace(sound, samples=(sound.samples + noise).astype(np.float32)), with_digits=True
            )
            # Fed in one step: working through every pause of forty attempts would keep the viewer waiting.
            detail = recogniser.begin(None, _QUESTION).run([sample]).detail
            at = today + timedelta(days=-days_ago, hours=hour, minutes=int(rng.integers(60)))
            event = detail.event(runner.site.store.door, detail.decision.person, at)
            yield clip, LoggedAttempt(runner.site.log.add(event), detail)
