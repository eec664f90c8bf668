"""`kiosk` and `kiosk --demo`: putting the window together."""

import os
import secrets
import signal
import sys
import tempfile
from pathlib import Path

import typer
from PySide6.QtWidgets import QApplication

from kiosk.admin.settings import load_settings
from kiosk.domain.errors import KioskError
from kiosk.domain.settings import Challenge, Settings
from kiosk.door.clock import Clock, system_clock
from kiosk.store.log import LoggedAttempt
from kiosk.store.site import Site
from kiosk.ui.autopilot import Autopilot
from kiosk.ui.backend import Backend
from kiosk.ui.service import Notifier
from kiosk.ui.theme import application
from kiosk.ui.window import Window


def open_window(demo: bool, camera: str | None, microphone: str | None) -> None:
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise KioskError("there is no screen to open the app on: neither DISPLAY nor WAYLAND_DISPLAY is set")
    app = application()
    for interruption in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interruption, lambda *_: app.exit())
    settings = load_settings(camera=camera, microphone=microphone)
    if demo:
        with tempfile.TemporaryDirectory(prefix="kiosk-demo-") as throwaway:
            _run(app, demo_window(settings, Path(throwaway))[0])
    else:
        _run(app, Window(Backend(Site(settings))))


def _run(app: QApplication, window: Window) -> None:
    Notifier.attach(window.backend)
    window.show()
    app.exec()
    window.close()


def demo_window(settings: Settings, home: Path, clock: Clock = system_clock) -> tuple[Window, Autopilot]:
    """Of the real site it uses only the settings and the networks, and it always asks for digits."""
    from kiosk.admin.json_line import json_line
    from kiosk.admin.operators import add_operator
    from kiosk.admin.rules import set_policy
    from kiosk.demo.stage import NEWCOMER, Stage

    networks = settings.networks_folder if settings.networks_folder.is_dir() else None
    own = {
        "home": home,
        "key": None,
        "models": networks,
        "offer_networks": False,
        "challenge": Challenge.ON,
        "button": None,
    }
    site = Site(settings.model_copy(update=own | {"sound_delay_s": 0}))

    def tell(clip: str, attempt: LoggedAttempt) -> None:
        typer.echo(json_line(clip, attempt.decision, site.roster.names(), synthetic=True))

    stage = Stage(tell)
    operator, _ = add_operator(site.store, "demo", "Demo", secrets.token_hex())
    set_policy(site.store, "demo", {"idle_minutes": 120})
    backend = Backend(site, lambda door: stage.start(site, door), show_everything=True, clock=clock)
    backend.attempted.connect(lambda attempt: tell(stage.playing.path.name, attempt))
    window = Window(backend)
    return window, Autopilot(window, operator, NEWCOMER, stage)
