import gc

import pytest
import shiboken6
from PySide6.QtCore import Qt

from kiosk.admin.operators import add_operator
from kiosk.runtime.runner import AttemptRunner
from kiosk.store.transaction import OPERATOR
from kiosk.ui.backend import Backend
from kiosk.ui.window import Window

PATIENCE_MS = 60_000
PASSWORD = "correct horse battery"


@pytest.fixture
def windows(qtbot):
    """Deleted here, since the garbage collector might do it on a worker's thread."""
    opened = []
    yield opened
    for window in opened:
        window.close()
        shiboken6.delete(window.backend)
        shiboken6.delete(window)
    gc.collect()


@pytest.fixture
def open_window(windows):
    def open_on(site, devices=None, signed_in=True):
        """Without devices no attempt runner is loaded, which the operator's pages do not need."""
        operator = (
            add_operator(site.store, "test", "Olga", PASSWORD)[0]
            if signed_in or (site.roster.everyone() and not site.store.directory().all(OPERATOR))
            else None
        )
        window = Window(Backend(site, lambda door: devices and AttemptRunner(site, door, devices)))
        windows.append(window)
        window.show()
        if signed_in:
            window.admit(operator)
            if not site.roster.is_empty():
                window.pages.setCurrentWidget(window.door)
        return window

    return open_on


@pytest.fixture
def press(qtbot):
    def press_and_wait(button):
        """Until what it started is done."""
        qtbot.waitUntil(lambda: button.isEnabled() and button.isVisible(), timeout=PATIENCE_MS)
        qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
        qtbot.waitUntil(button.isEnabled, timeout=PATIENCE_MS)

    return press_and_wait


@pytest.fixture
def wait(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)
