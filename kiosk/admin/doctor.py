"""A check of all that this machine needs. Each part is imported as it is checked, since it may be what is broken."""

import importlib
import os
import shlex
import stat
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from importlib.metadata import packages_distributions

from kiosk.admin.settings import load_settings
from kiosk.domain.errors import KioskError
from kiosk.domain.settings import Settings

_LIBRARIES = {
    "cv2": "libgl1 libglib2.0-0",
    "av": "",
    "sounddevice": "libportaudio2",
    "PySide6.QtWidgets": "libegl1 libgl1 libfontconfig1 libdbus-1-3",
}


class State(StrEnum):
    OK = "ok"
    NOTE = "note"
    FAULT = "FAULT"


@dataclass(frozen=True)
class Finding:
    subject: str
    state: State
    words: str
    mend: str = ""


def examine(camera: str | None, microphone: str | None, ask: Callable[[str], None]) -> Iterator[Finding]:
    yield from (libraries := list(_libraries()))
    yield _screen()
    try:
        settings = load_settings(camera=camera, microphone=microphone)
    except KioskError as error:
        yield Finding("settings", State.FAULT, str(error), "Correct that line, or delete it for the default.")
        return
    yield _permissions(settings)
    yield from _store(settings)
    if all(finding.state is State.OK for finding in libraries):
        from kiosk.admin.device_checks import check_devices

        yield _networks(settings)
        yield from check_devices(settings, ask)


def _libraries() -> Iterator[Finding]:
    whole = True
    for module, packages in _LIBRARIES.items():
        try:
            importlib.import_module(module)
        except (ImportError, OSError) as error:
            mend = f"On Debian or Ubuntu: sudo apt-get install {packages}" if packages else "Install Kiosk again."
            whole = False
            yield Finding("libraries", State.FAULT, f"{module} does not load: {error}", mend)
    if len(builds := sorted(set(packages_distributions().get("cv2", ())))) > 1:
        mend = "Uninstall them all, then install opencv-contrib-python alone."
        yield Finding("libraries", State.FAULT, f"{' and '.join(builds)} overwrite each other", mend)
    elif whole:
        yield Finding("libraries", State.OK, f"all load, on Python {sys.version.split()[0]}")


def _screen() -> Finding:
    """Try to open a window, in a program of its own, since Qt aborts when it finds no screen."""
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return Finding(
            "screen", State.NOTE, "there is none here", "The app needs a desktop session; the commands do not."
        )
    if subprocess.run([sys.executable, "-m", "kiosk.ui.theme"], capture_output=True).returncode:
        mend = (
            "Check DISPLAY. On Debian or Ubuntu: sudo apt-get install libxcb-cursor0 libxkbcommon-x11-0 libxcb-icccm4"
        )
        return Finding("screen", State.FAULT, "Qt cannot open a window", mend)
    return Finding("screen", State.OK, "Qt can open a window")


def _permissions(settings: Settings) -> Finding:
    home = settings.home
    if not home.exists():
        return Finding("permissions", State.OK, f"{home} will be made on the first run")
    if not os.access(home, os.R_OK | os.W_OK | os.X_OK):
        return Finding("permissions", State.FAULT, f"this account cannot write to {home}", "Run Kiosk as its owner.")
    private = (path for path in (*home.glob("kiosk.db*"), *home.glob("*.key"), *home.glob("settings.toml")))
    if os.name == "posix" and (loose := [p.name for p in private if p.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)]):
        words = f"other accounts have rights to {', '.join(loose)}"
        return Finding("permissions", State.FAULT, words, f"Run: chmod -R go= {shlex.quote(str(home))}")
    return Finding("permissions", State.OK, f"{home} is this account's alone")


def _store(settings: Settings) -> Iterator[Finding]:
    from kiosk.door.health import troubles
    from kiosk.store.integrity import damage
    from kiosk.store.keys import Keys
    from kiosk.store.site import Site
    from kiosk.store.site_file import has_begun

    mend = "If that cannot be put right: kiosk restore FILE --replace"
    try:
        if not has_begun(Keys(settings.home, settings.key)):
            yield Finding("store", State.OK, "there is no site yet")
            return
        with closing(Site(settings)) as site:
            site.store.sync()
            if damaged := damage(site.store):
                yield from (Finding("store", State.FAULT, words, mend) for words in damaged)
                return
            found, members = troubles(site.store, datetime.now(UTC)), len(site.roster.everyone())
    except KioskError as error:
        yield Finding("store", State.FAULT, str(error), mend)
        return
    yield Finding("store", State.OK, f"it opens with its key, and has {members:,} members")
    yield from (Finding("store", State.NOTE, trouble.words, "See kiosk site status.") for trouble in found)


def _networks(settings: Settings) -> Finding:
    from kiosk.models.network_files import find_networks
    from kiosk.models.networks import Networks
    from kiosk.recognition.fitted import site_fitted

    try:
        site_fitted(settings)
        if (files := find_networks(settings.networks_folder)) is None:
            words = f"the networks are not in {settings.networks_folder}, so a lock also takes the PIN"
            return Finding("models", State.NOTE, words, "Run: kiosk models --download")
        Networks(files)
    except (KioskError, ImportError, RuntimeError) as error:
        return Finding("models", State.FAULT, str(error), "Check the setting fitted, or install Kiosk again.")
    return Finding("models", State.OK, "both networks and the background models load")
