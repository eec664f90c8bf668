import shutil
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import islice
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from kiosk.capture.camera import Camera
from kiosk.capture.conversion import Resampler
from kiosk.capture.microphone import Microphone
from kiosk.capture.source import Drops
from kiosk.capture.speaker import Speaker
from kiosk.domain.errors import DeviceError


class ThreeSecondsOfVideo(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        jpeg = cv2.imencode(".jpg", np.full((720, 1280, 3), 90, np.uint8))[1].tobytes()
        for _ in range(90):
            self.wfile.write(b"--frame\r\nContent-Type: image/jpeg\r\n\r\n" + jpeg + b"\r\n")
            time.sleep(1 / 30)
        if self.path == "/stalls":
            self.rfile.read(1)


@pytest.mark.parametrize("ending", ["ends", "stalls"])
def test_a_network_camera_is_converted_and_its_end_is_reported_without_its_password(ending):
    with HTTPServer(("127.0.0.1", 0), ThreeSecondsOfVideo) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        frames = []
        with pytest.raises(DeviceError, match="stopped sending pictures") as failure:
            frames.extend(
                Camera(f"http://door:secret@127.0.0.1:{server.server_port}/{ending}").frames(threading.Event())
            )
    assert "secret" not in str(failure.value)
    assert frames[0].image.shape == (540, 960, 3)
    assert 1 < len(frames) <= 15 * (frames[-1].t_s - frames[0].t_s) + 2


@pytest.mark.parametrize("address", ["97", "No Such Webcam"])
def test_a_missing_camera_says_so(address):
    with pytest.raises(DeviceError, match=f"Camera {address} was not found"):
        next(Camera(address).frames(threading.Event()))


def test_a_camera_that_exists_but_will_not_open_is_called_busy(monkeypatch):
    monkeypatch.setattr("kiosk.capture.camera.Path.exists", lambda _: True)
    with pytest.raises(DeviceError, match="Another program may be using it"):
        next(Camera("97").frames(threading.Event()))


def test_a_missing_microphone_says_so():
    with pytest.raises(DeviceError, match="Microphone No Such Headset was not found"):
        next(Microphone("No Such Headset").sounds(threading.Event(), Drops()))


def test_a_tone_comes_through_sounddevice_whole_at_16_khz_on_the_monotonic_clock(pulse):
    drops = Drops()
    stream = Microphone("pulse").sounds(threading.Event(), drops)
    next(stream)
    began_s = time.monotonic()
    player = pulse.play(0.3 * np.sin(2 * np.pi * 1000 * np.arange(16000) / 16000))
    blocks = list(islice(stream, 130))
    stream.close()
    player.wait()
    heard = np.concatenate([block.samples for block in blocks])
    assert (heard**2).sum() == pytest.approx(0.3**2 / 2 * 16000, rel=0.02)
    assert np.fft.rfftfreq(len(heard), 1 / 16000)[np.abs(np.fft.rfft(heard)).argmax()] == pytest.approx(1000, abs=2)
    assert began_s < blocks[-1].end_s < time.monotonic()
    assert not drops.so_far()


def test_an_unplugged_microphone_says_so_and_opens_again_when_it_is_back(pulse):
    stream = Microphone("pulse").sounds(threading.Event(), Drops())
    next(stream)
    pulse.stop()
    with pytest.raises(DeviceError, match="stopped sending sound"):
        list(islice(stream, 1000))
    pulse.start()
    stream = Microphone("pulse").sounds(threading.Event(), Drops())
    assert len(next(stream).samples)
    stream.close()


class Webcams:
    """Stands in for OpenCV, Linux's list of cameras and the clock. Each camera is a function from time to picture."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.now_s, self.plugged = folder, 0.0, {}
        monkeypatch.setattr("kiosk.capture.camera._LINUX_CAMERAS", folder)
        monkeypatch.setattr("kiosk.capture.camera.cv2.VideoCapture", self.open)
        monkeypatch.setattr("kiosk.capture.camera.time", SimpleNamespace(monotonic=lambda: self.now_s))

    def plug(self, index, name, film):
        (self.folder / f"video{index}").mkdir(exist_ok=True)
        for file, text in (("name", name), ("index", "0")):
            (self.folder / f"video{index}" / file).write_text(f"{text}\n")
        self.plugged[index] = film

    def open(self, address, *_):
        film = self.plugged[address]

        def grab():
            self.now_s += 1 / 60
            return True

        return SimpleNamespace(
            isOpened=lambda: True, grab=grab, retrieve=lambda: (True, film(self.now_s)), set=lambda *_: 0, release=int
        )


@pytest.fixture
def webcams(tmp_path, monkeypatch):
    return Webcams(tmp_path, monkeypatch)


def noisy(level, shape=(48, 64, 3)):
    return lambda t_s: np.random.default_rng(round(1000 * t_s)).integers(level, level + 9, shape, np.uint8)


def test_a_grey_camera_that_ignores_the_rate_and_the_size_and_starts_dark_gives_the_usual_frames(webcams):
    webcams.plug(0, "Infrared", lambda t_s: noisy(90, (1080, 1920))(t_s) * (t_s > 4))
    frames = list(islice(Camera("0").frames(threading.Event()), 76))
    assert (frames[-1].image.shape, frames[0].image.max(), frames[-1].image.min() >= 90) == ((540, 960, 3), 0, True)
    assert frames[-1].t_s - frames[0].t_s == pytest.approx(5, abs=0.1)


@pytest.mark.parametrize(
    ("film", "cause"), [(lambda t_s: noisy(90)(min(t_s, 1)), "is frozen"), (lambda _: 0 * noisy(0)(0), "shutter")]
)
def test_a_frozen_or_blank_camera_says_so(webcams, film, cause):
    webcams.plug(0, "Webcam", film)
    with pytest.raises(DeviceError, match=cause):
        list(islice(Camera("0").frames(threading.Event()), 150))


def test_a_stream_of_a_still_scene_counts_as_frozen_only_once_someone_has_begun(webcams):
    webcams.plugged["rtsp://door/"] = lambda _: noisy(90)(0)
    camera = Camera("rtsp://door/")
    frames = camera.frames(threading.Event())
    assert len(list(islice(frames, 300))) == 300
    camera.expect_motion()
    with pytest.raises(DeviceError, match="is frozen"):
        list(islice(frames, 60))


@pytest.mark.parametrize("address", ["0", "door cam"])
def test_a_camera_is_found_again_under_another_index(webcams, address):
    camera, seen = Camera(address), []
    for door, other in ((0, 2), (2, 0)):
        webcams.plug(door, "Door Cam", noisy(200))
        webcams.plug(other, "Door Cam Infrared", noisy(20))
        seen.append(next(camera.frames(threading.Event())).image.min())
    assert seen == [200, 200]


@pytest.mark.parametrize(
    ("platform", "words"), [("darwin", "System Settings, Privacy"), ("win32", "Settings, Privacy")]
)
def test_a_camera_that_the_system_withholds_says_where_to_allow_it(monkeypatch, platform, words):
    for module in ("camera", "permissions"):
        monkeypatch.setattr(f"kiosk.capture.{module}.sys", SimpleNamespace(platform=platform))
    with pytest.raises(DeviceError, match=words):
        next(Camera("97").frames(threading.Event()))


def test_a_microphone_is_found_by_its_name_on_another_card_and_never_guessed(monkeypatch):
    def plug(*names):
        listed = [{"index": i, "name": name, "max_input_channels": 1} for i, name in enumerate(names)]
        monkeypatch.setattr("kiosk.capture.microphone._library", lambda: SimpleNamespace(query_devices=lambda: listed))

    plug("Built-in: Analog (hw:0,0)", "Door: USB Audio (hw:2,0)", "Desk: USB Audio (hw:3,0)")
    assert Microphone("Door: USB Audio (hw:1,0)")._index() == 1
    with pytest.raises(DeviceError, match="matches several"):
        Microphone("usb")._index()


@pytest.mark.parametrize(
    "gains", [(1, 1), (0, 1), (1, -1), (0, 0, 1, 0, 0, 0)], ids=["both", "dead", "backwards", "centre"]
)
def test_the_voice_keeps_its_level_whichever_channels_carry_it(gains):
    tone, resampler = 0.3 * np.sin(np.arange(16000) / 5), Resampler(16000)
    hiss = np.random.default_rng(0).normal(0, 1e-3, (16000, len(gains)))
    mono = np.concatenate([resampler.convert(block) for block in np.split(np.outer(tone, gains) + hiss, 50)])
    assert mono.std() == pytest.approx(tone.std(), rel=0.02)


def test_a_chime_reaches_the_loudspeaker(pulse):
    stream = Microphone("pulse").sounds(threading.Event(), Drops())
    next(stream)
    Speaker().play(np.float32(0.3 * np.sin(2 * np.pi * 660 * np.arange(8000) / 16000)))
    heard = np.concatenate([block.samples for block in islice(stream, 100)])
    stream.close()
    assert (heard**2).sum() == pytest.approx(0.3**2 / 2 * 8000, rel=0.1)


@pytest.mark.parametrize("level", [0, 90], ids=["blank", "frozen"])
def test_a_stuck_camera_stays_failed_when_it_is_opened_again_until_its_picture_changes(webcams, level):
    webcams.plug(0, "Webcam", lambda t_s: noisy(90)(t_s) if t_s > 30 else noisy(90)(0) * bool(level))
    camera, counts = Camera("0"), []
    for _ in range(3):
        frames = []
        with pytest.raises(DeviceError):
            frames.extend(camera.frames(threading.Event()))
        counts.append(len(frames))
    webcams.now_s = 29
    assert (counts[1:], next(camera.frames(threading.Event())).t_s > 30) == ([0, 0], True)


@pytest.mark.parametrize("by_link", [False, True])
def test_an_unplugged_camera_is_not_replaced_by_its_twin(webcams, by_link):
    webcams.plug(0, "Webcam", noisy(200))
    webcams.plug(2, "Webcam", noisy(20))
    (link := webcams.folder / "outside").symlink_to("/dev/video0")
    camera = Camera(str(link) if by_link else "0")
    next(camera.frames(threading.Event()))
    link.unlink()
    shutil.rmtree(webcams.folder / "video0")
    with pytest.raises(DeviceError, match="not found"):
        next(camera.frames(threading.Event()))
    webcams.plug(4, "Webcam", noisy(200))
    link.symlink_to("/dev/video4")
    assert next(camera.frames(threading.Event())).image.min() == 200


@pytest.mark.parametrize("address", ["rtsp://door/user=admin&password=hunter2&channel=1", "admin:hunter2@door/stream"])
def test_a_password_anywhere_in_an_address_stays_out_of_the_message(webcams, address):
    webcams.plugged[address] = lambda _: noisy(90)(0)
    camera = Camera(address)
    with pytest.raises(DeviceError) as failure:
        for _ in camera.frames(threading.Event()):
            camera.expect_motion()
    assert "hunter2" not in str(failure.value)
