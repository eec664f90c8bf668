"""Who steps up in the demo, and in what room. `packaging/make_personas.py` makes the recordings."""

import random
from collections.abc import Callable
from functools import partial

import numpy as np

from kiosk.admin.enrolment import enrol
from kiosk.capture.player import Player
from kiosk.capture.recording import Recording
from kiosk.demo.acting import Performance, Persona
from kiosk.demo.week import week
from kiosk.domain.assets import BABBLE
from kiosk.domain.challenge import Question, enrolment_prompts
from kiosk.domain.changes import Details
from kiosk.door.service import DoorService
from kiosk.features.vision import Vision
from kiosk.recognition.enrolment import EnrolmentSamples
from kiosk.recognition.recordings import sample_of
from kiosk.runtime.runner import AttemptRunner
from kiosk.store.log import LoggedAttempt
from kiosk.store.site import Site

NEWCOMER = "Ada Example"
_MEMBER = "Ben Example"


class Stage:
    def __init__(self, tell: Callable[[str, LoggedAttempt], None]) -> None:
        """`tell` gets each attempt that is not played through the window, after the name of its recording."""
        self._tell = tell
        self._act: Callable[[Question], Performance] = Persona("ben").at_door
        self.playing = self._act(Question("", phrase=True))
        self._player = Player(self.playing, self._perform)

    def start(self, site: Site, door: DoorService) -> AttemptRunner:
        runner = AttemptRunner(site, door, self._player.devices)
        vision, ben = Vision(runner.recogniser.networks), Persona("ben")
        samples = []
        for digits in ("", "", "", "", "", *enrolment_prompts(random.Random(0))):
            sample = sample_of(ben.enrolling(Question(digits, phrase=not digits)), vision, bool(digits))
            samples.append((digits, runner.recogniser.observe(sample)))
        enrol(runner.recogniser, Details(_MEMBER), EnrolmentSamples.live(samples), "demo")
        return runner

    @property
    def visits(self) -> list[tuple[str, Callable[[], None]]]:
        """The scenes at the door before the newcomer enrols, each with its caption."""
        ben = Persona("ben").at_door
        return [
            ("a member in a noisy room", partial(self._set_scene, ben, noisy=True)),
            ("a stranger", partial(self._set_scene, Persona("stranger").at_door)),
            ("a video of the member's earlier login", lambda: self._set_scene(lambda q: ben(_other_digits(q)))),
        ]

    def bring_newcomer(self) -> None:
        self._set_scene(Persona("ada").enrolling)

    def send_newcomer_to_door(self) -> None:
        self._set_scene(Persona("ada").at_door)

    def play_week(self, runner: AttemptRunner) -> None:
        for clip, attempt in week(runner):
            self._tell(clip, attempt)

    def _set_scene(self, act: Callable[[Question], Performance], noisy: bool = False) -> None:
        babble = Recording(BABBLE).whole_sound() if noisy else None
        self._act = act
        self._player.room = babble.samples if babble else np.zeros(1, np.float32)
        self._player.hold(act(Question("", phrase=True)))

    def _perform(self, question: Question) -> Performance:
        self.playing = self._act(question)
        return self.playing


def _other_digits(question: Question) -> Question:
    return Question("".join(str((int(digit) + 3) % 10) for digit in question.digits), question.phrase)
