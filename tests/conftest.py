import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from hypothesis import settings

from kiosk.domain.assets import ASSETS
from kiosk.domain.settings import Settings
from kiosk.engine.fitted import load_fitted
from kiosk.engine.recogniser import Recogniser
from kiosk.engine.recordings import read_take
from kiosk.engine.site import Site
from kiosk.features.vision import Vision
from kiosk.ui.theme import application
from tests.media import persona

SHARED = Path(__file__).parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")
for name in [name for name in os.environ if name.startswith("KIOSK_")]:
    del os.environ[name]
if not os.environ.get("DISPLAY"):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(scope="session")
def qapp():
    return application()


def _shared(part):
    if not SHARED.is_dir():
        pytest.skip(f"needs real {part} in ../shared")
    return SHARED / part


@pytest.fixture(scope="session")
def data():
    return _shared("data")


@pytest.fixture(scope="session")
def models():
    return _shared("models")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("KIOSK_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def background():
    return load_fitted(ASSETS)[0]


@pytest.fixture(scope="session")
def calibration():
    return load_fitted(ASSETS)[1]


@pytest.fixture(scope="session")
def vision():
    return Vision(None)


@pytest.fixture(scope="session")
def ada_takes(vision):
    return [(f"take {n}", read_take(persona("ada", n), vision).observe(None)) for n in (1, 2, 3)]


@pytest.fixture(scope="session")
def _ada_home(tmp_path_factory, ada_takes):
    folder = tmp_path_factory.mktemp("ada") / "home"
    return folder, Recogniser(Site(Settings(home=folder))).enrol("Ada", ada_takes, same_phrase=True)[1]


@pytest.fixture
def ada_pin(_ada_home):
    return _ada_home[1]


@pytest.fixture
def site(_ada_home, home):
    """A site where the demo's Ada is member 1, enrolled without the networks."""
    shutil.copytree(_ada_home[0], home)
    return Site(Settings(home=home))


class Pulse:
    """A private PulseAudio server whose null sink is the microphone."""

    def __init__(self, folder):
        self.folder = folder
        self.start()

    def start(self):
        modules = [
            f"module-native-protocol-unix socket={self.folder}/socket auth-anonymous=1",
            "module-null-sink sink_name=room rate=48000 channels=2 norewinds=1",
        ]
        self.server = subprocess.Popen(
            ["pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", *(f"--load={m}" for m in modules)],
            env=os.environ | dict.fromkeys(("HOME", "XDG_RUNTIME_DIR"), str(self.folder)),
            stderr=subprocess.DEVNULL,
        )
        for _ in range(100):
            if b"room.monitor" in subprocess.run(["pactl", "list", "short", "sources"], capture_output=True).stdout:
                return
            time.sleep(0.1)
        pytest.fail("PulseAudio did not start")

    def play(self, samples, delay_s=0.0):
        raw = self.folder / "sound.raw"
        raw.write_bytes(bytes(4 * round(16000 * delay_s)) + samples.astype("<f4").tobytes())
        form = ["--raw", "--format=float32le", "--rate=16000", "--channels=1", "--latency-msec=40"]
        return subprocess.Popen(["paplay", *form, raw])

    def stop(self):
        self.server.terminate()
        self.server.wait()


@pytest.fixture
def pulse(tmp_path_factory, monkeypatch):
    if not shutil.which("pulseaudio"):
        pytest.skip("needs PulseAudio")
    folder = tmp_path_factory.mktemp("pulse")
    monkeypatch.setenv("PULSE_SERVER", f"unix:{folder}/socket")
    server = Pulse(folder)
    yield server
    server.stop()
