"""Play the demo and save the pictures that the docs show. Other sizes and colours are for judging the screens.

xvfb-run -s "-screen 0 1920x1920x24" .venv/bin/python packaging/screenshots.py [FOLDER [WIDTH HEIGHT]]
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer

from kiosk.admin.settings import load_settings
from kiosk.cli.window import demo_window
from kiosk.domain.decision import Outcome
from kiosk.ui.theme import application
from kiosk.ui.window import Window

_DOCS = Path(__file__).parents[1] / "docs" / "pictures"
_IN_THE_DOCS = ("door", "enrolment", "dashboard", "trends")


def moments(window: Window) -> dict[str, Callable[[], object]]:
    door, enrolment = window.door, window.office.enrolment
    return {
        "idle": lambda: door.clock.isVisible() and door.start.isEnabled(),
        "door": lambda: door.digits.digits and len(door.live.voice_weight.weights) > 80 and door.live.voice.value > 0.5,
        "granted": lambda: door.badge.outcome is Outcome.GRANTED,
        "refused": lambda: door.badge.outcome is Outcome.DENIED,
        "details": enrolment.name.isVisible,
        "consent": enrolment.consent.isVisible,
        "enrolment": lambda: (
            len(enrolment.takes.good) == 6
            and enrolment.live.voice.value > 0.7
            and len(enrolment.live.voice_weight.weights) > 50
        ),
        "trial": enrolment.cascade.isVisible,
    }


def main(folder: Path, size: tuple[int, ...], home: Path) -> None:
    app = application()
    window, autopilot = demo_window(load_settings(), home)
    awaited, dashboard = moments(window), window.office.dashboard

    def shoot(name: str, after_ms: int = 0) -> None:
        if after_ms:
            QTimer.singleShot(after_ms, (loop := QEventLoop()).quit)
            loop.exec()
        if folder != _DOCS or name in _IN_THE_DOCS:
            window.grab().save(str(folder / f"{name}.png"))

    def watch() -> None:
        for name in [name for name, has_come in awaited.items() if has_come()]:
            del awaited[name]
            QTimer.singleShot(60, lambda name=name: shoot(name))

    def finish() -> None:
        views = {"dashboard": dashboard.history, "trends": dashboard.trends, "live": dashboard.live}
        for name, view in (views | {"what-if": dashboard.what_if}).items():
            dashboard.show_view(view)
            shoot(name, after_ms=600)
        for title, page in window.office.pages.items():
            window.pages.setCurrentWidget(page)
            shoot(f"page-{title.lower()}", after_ms=400)
        window.sign_out()
        window.door.use_pin.click()
        shoot("pin", after_ms=400)
        window.close()

    window.backend.tick.connect(watch)
    autopilot.finished.connect(lambda: QTimer.singleShot(0, finish))
    window.resize(*size)
    window.show()
    app.exec()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as throwaway:
        main(
            Path(sys.argv[1]) if sys.argv[1:] else _DOCS, tuple(map(int, sys.argv[2:])) or (1280, 800), Path(throwaway)
        )
