"""Works the window as a person would, by pressing its buttons: the demo's hands."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Protocol, TypeAlias

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QPushButton

from kiosk.domain.access import Operator
from kiosk.ui import theme
from kiosk.ui.theme import Tone
from kiosk.ui.window import Window

if TYPE_CHECKING:
    from kiosk.runtime.runner import AttemptRunner

Until: TypeAlias = Callable[[], bool]
Visit: TypeAlias = tuple[str, Callable[[], None]]  # a caption, and what sets the scene


class Cast(Protocol):
    @property
    def visits(self) -> Sequence[Visit]: ...

    def bring_newcomer(self) -> None: ...

    def send_newcomer_to_door(self) -> None: ...

    def play_week(self, runner: "AttemptRunner") -> None: ...


class Autopilot(QObject):
    finished = Signal()

    def __init__(self, window: Window, operator: Operator, name: str, cast: Cast) -> None:
        super().__init__(window)
        self._window, self._operator = window, operator
        theme.tint(window.caption, Tone.UNSURE)
        self._say("starting")
        self._script = self._play(name, cast)
        self._until: Until = lambda: window.backend.ready
        window.backend.tick.connect(self._step)

    def _step(self) -> None:
        if self._until():
            self._until = next(self._script, lambda: False)

    def _play(self, name: str, cast: Cast) -> Iterator[Until]:
        window = self._window
        enrolment = window.office.enrolment
        window.show_public()
        for caption, set_scene in cast.visits:
            self._say(caption)
            set_scene()
            yield _pause(0.5)
            yield from _press(window.door.start)
            yield _pause(2.5)
        self._say("a newcomer enrols")
        cast.bring_newcomer()
        window.admit(self._operator)
        window.pages.setCurrentWidget(enrolment)
        enrolment.name.setText(name)
        yield _pause(1)
        enrolment.next.click()
        enrolment.consent.setChecked(True)
        yield _pause(1.5)
        enrolment.begin.click()
        while enrolment.person is None:
            complete = enrolment.takes.save.isVisible()
            yield from _press(enrolment.takes.save if complete else enrolment.takes.record)
        cast.send_newcomer_to_door()
        yield from _press(enrolment.trial)
        yield _pause(2)
        enrolment.finish.click()
        self._say("a made-up week of attempts is being decided")
        window.pages.setCurrentWidget(window.office.dashboard)
        decided = list[object]()
        window.backend.complete(cast.play_week, decided.append, decided.append)
        yield lambda: bool(decided)
        self._say("the operator's view, after a made-up week")
        window.office.dashboard.refresh()
        yield _pause(1)
        self.finished.emit()

    def _say(self, caption: str) -> None:
        self._window.caption.setText(f"Demo with synthetic people: {caption}")


def _press(button: QPushButton) -> Iterator[Until]:
    """A button is disabled for as long as what it started goes on."""
    yield button.isEnabled
    button.click()
    yield button.isEnabled


def _pause(seconds: float) -> Until:
    end_s = time.monotonic() + seconds
    return lambda: time.monotonic() >= end_s
