"""When someone last touched the keys, the mouse or the screen."""

import time
from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QGuiApplication, QWindow

_INPUT = {QEvent.Type.KeyPress, QEvent.Type.MouseButtonPress, QEvent.Type.Wheel, QEvent.Type.TouchBegin}


class Activity(QObject):
    """It watches whichever of the app's windows has the focus, and not the whole app, whose events are many."""

    def __init__(self, parent: QObject, counts: Callable[[], bool]) -> None:
        super().__init__(parent)
        self._counts = counts
        self.last_s = time.monotonic()
        if isinstance(app := QGuiApplication.instance(), QGuiApplication):
            app.focusWindowChanged.connect(self.watch)

    def watch(self, window: QWindow | None) -> None:
        if window:
            window.installEventFilter(self)

    def touch(self) -> None:
        self.last_s = time.monotonic()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _INPUT and self._counts():
            self.touch()
        return False
