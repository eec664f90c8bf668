"""In the dark, the door's screen lights the face before it."""

import math
import time

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from kiosk.decision.screening import DARK_BELOW
from kiosk.features.vision import Sight
from kiosk.ui.backend import Backend

_DIM_BELOW = 1.5 * DARK_BELOW  # light helps well before a face is too dark to use
_GRAINY_ABOVE = 0.06  # a camera that makes up for the dark with gain gives a bright picture, but a noisy one
_ON_AFTER_S = 0.3  # so that a passing shadow does not flash the screen
_OFF_AFTER_S = 4


class LampSwitch:
    """On when someone stands in the dark, and off only when they have gone.

    Brightness never switches it off: the lamp's own light would do that, and the screen would blink.
    """

    def __init__(self) -> None:
        self.is_on = False
        self._someone_s = -math.inf
        self._dark_since_s = math.inf

    def follow(self, sight: Sight | None, in_attempt: bool, now_s: float) -> None:
        """An attempt shows that someone is there, even where it is too dark to find their face."""
        someone = in_attempt or bool(sight and sight.faces)
        if someone:
            self._someone_s = now_s
        if someone and sight and _is_dark(sight):
            self._dark_since_s = min(self._dark_since_s, now_s)
        else:
            self._dark_since_s = math.inf
        if now_s - self._dark_since_s >= _ON_AFTER_S:
            self.is_on = True
        elif now_s - self._someone_s >= _OFF_AFTER_S:
            self.is_on = False


class Lamp(QObject):
    """Follows the camera while the door's page is shown. The window takes the lamp's colours when it is `switched`."""

    switched = Signal(bool)  # whether it is now on

    def __init__(self, backend: Backend, page: QWidget) -> None:
        super().__init__(page)
        self._backend, self._page = backend, page
        self._switch = LampSwitch()
        backend.tick.connect(self._follow)

    def _follow(self) -> None:
        runner, was_on = self._backend.runner, self._switch.is_on
        if runner and self._page.isVisible():
            picture = runner.pipeline.live_picture
            self._switch.follow(picture[1] if picture else None, runner.gauges is not None, time.monotonic())
        else:
            self._switch = LampSwitch()
        if self._switch.is_on != was_on:
            self.switched.emit(self._switch.is_on)


def _is_dark(sight: Sight) -> bool:
    """By the nearest face, or without one by the whole picture."""
    face = max(sight.faces, key=lambda face: face.eye_distance_px, default=None)
    if face is None:
        return sight.brightness < DARK_BELOW
    return face.brightness < _DIM_BELOW or face.grain > _GRAINY_ABOVE
