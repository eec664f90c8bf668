import os
import shutil
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import astuple
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from argon2 import PasswordHasher
from hypothesis import settings

from kiosk.admin.enrolment import enrol
from kiosk.domain.assets import ASSETS
from kiosk.domain.changes import Details
from kiosk.domain.settings import Settings
from kiosk.door import hashing
from kiosk.features.summary import observe
from kiosk.features.vision import Vision
from kiosk.models.network_files import PUBLISHED_FILES, find_networks
from kiosk.recognition.enrolment import EnrolmentSamples
from kiosk.recognition.fitted import load_fitted
from kiosk.recognition.recogniser import Recogniser
from kiosk.recognition.recordings import read_sample
from kiosk.recognition.recordings import sample_of as film_sample
from kiosk.store.site import Site
from kiosk.ui.theme import application
from tests.media import PROMPTS, persona, readings

pytest_plugins = ["tests.servers"]
SHARED = Path(__file__).parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")
hashing._HASHER = PasswordHasher(time_cost=1, memory_cost=8, parallelism=1)  # a hash carries its own costs
for name in [name for name in os.environ if name.startswith("KIOSK_")]:
    del os.environ[name]
if not os.environ.get("DISPLAY"):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


# A test that uses one of these needs real recordings, a server, a window or a relay that runs in real time.
SLOW_FIXTURES = {"data", "models", "postgres", "pulse", "broker", "hook", "board", "qtbot"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        if SLOW_FIXTURES.intersection(item.fixturenames) or parameters.get("either") == "postgresql":
            item.add_marker(pytest.mark.slow)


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
    return [(f"take {n}", observe(read_sample(persona("ada", n), vision), None)) for n in (1, 2, 3)]


@pytest.fixture(scope="session")
def ada_readings(vision):
    takes = (film_sample(film, vision, with_digits=True) for _, film in readings("ada"))
    return [(digits, (digits, observe(take, None))) for digits, take in zip(PROMPTS, takes, strict=True)]


@pytest.fixture(scope="session")
def _ada_home(tmp_path_factory, ada_takes, ada_readings):
    folder = tmp_path_factory.mktemp("ada") / "home"
    return folder, enrol(
        Recogniser(Site(Settings(home=folder))),
        Details("Ada"),
        actor="test",
        samples=EnrolmentSamples(ada_takes, True, ada_readings),
    )[1]


@pytest.fixture
def ada_pin(_ada_home):
    return _ada_home[1]


@pytest.fixture
def site(_ada_home, home):
    """A site where the demo's Ada is member 1, enrolled with digits and without the networks."""
    shutil.copytree(_ada_home[0], home)
    site = Site(Settings(home=home))
    yield site
    site.close()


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


@pytest.fixture
def mirror(models):
    """The networks on a loopback server, under their published names. `spoil` changes what it sends."""
    found = find_networks(models)
    files = dict(zip((source.name for source in PUBLISHED_FILES), astuple(found), strict=True))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            data = files[self.path.rpartition("/")[2]].read_bytes()
            sent = server.spoil(data) if server.spoil else data
            self.send_response(404 if sent is None else 200)
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(sent or b"")

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.url, server.asked, server.spoil = f"http://127.0.0.1:{server.server_port}/networks/", [], None
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()
