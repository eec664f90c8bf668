"""Play the demo and save the pictures that the docs show.

xvfb-run -s "-screen 0 1280x800x24" uv run python packaging/screenshots.py [FOLDER]
"""

import sys
import tempfile
from pathlib import Path

from kiosk.cli.window import demo_window
from kiosk.domain.settings import load_settings
from kiosk.ui.theme import application


def main(folder: Path, home: Path) -> None:
    app = application()
    window, autopilot = demo_window(load_settings(), home)
    taken = set()

    def shoot(name: str) -> None:
        if name not in taken:
            taken.add(name)
            window.grab().save(str(folder / f"{name}.png"))

    def watch() -> None:
        live = window.enrolment.live
        if len(window.enrolment.takes) == 2 and len(live.phi.shares) > 50 and live.level.value > 0.5:
            shoot("enrolment")
        if window.door.digits.digits and len(window.door.live.phi.shares) > 80 and window.door.live.level.value > 0.5:
            shoot("door")

    def finish() -> None:
        shoot("dashboard")
        window.close()

    window.backend.tick.connect(watch)
    autopilot.finished.connect(finish)
    window.show()
    app.exec()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as throwaway:
        main(
            Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1] / "docs" / "pictures", Path(throwaway)
        )
