"""Who steps up in the demo, and in what room. `packaging/make_personas.py` makes the recordings."""

from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np

from kiosk.capture.player import Player
from kiosk.capture.recording import Recording
from kiosk.domain.assets import ASSETS
from kiosk.engine.recordings import read_take
from kiosk.engine.site import Site
from kiosk.engine.terminal import Terminal
from kiosk.features.vision import Vision

NEWCOMER = "Ada Example"
_COLLEAGUE = "Ben Example"
_FOLDER = ASSETS / "demo"


def _clips(persona: str) -> list[Path]:
    return sorted(_FOLDER.glob(f"{persona}-*.mp4"))


class Stage:
    """No recording that is tried was enrolled: each persona's last ones are kept for the door."""

    def __init__(self) -> None:
        self._queue = cycle(_clips("ada")[:-1])
        self.playing = _clips("ada")[0]
        self._player = Player(self.playing, self._next_clip)

    def start(self, site: Site) -> Terminal:
        terminal = Terminal(site, self._player.devices)
        recogniser = terminal.recogniser
        vision = Vision(recogniser.networks)
        takes = [(clip.name, read_take(clip, vision).observe(recogniser.networks)) for clip in _clips("ben")[:-1]]
        recogniser.enrol(_COLLEAGUE, takes, same_phrase=True)
        return terminal

    @property
    def visits(self) -> list[tuple[str, Callable[[], None]]]:
        return [
            ("a member", partial(self._set_scene, "ada", noisy=False)),
            ("a stranger who says her phrase", partial(self._set_scene, "stranger", noisy=False)),
            ("a member in a noisy room", partial(self._set_scene, "ben", noisy=True)),
        ]

    def _set_scene(self, persona: str, noisy: bool) -> None:
        clip = _clips(persona)[-1]
        babble = Recording(_FOLDER / "babble.m4a").whole_sound() if noisy else None
        self._queue = cycle([clip])
        self._player.room = babble.samples if babble else np.zeros(1, np.float32)
        self._player.hold(clip)

    def _next_clip(self) -> Path:
        self.playing = next(self._queue)
        return self.playing
