import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import islice

import cv2
import numpy as np
import pytest

from kiosk.capture.camera import Camera
from kiosk.capture.microphone import Microphone
from kiosk.capture.source import Drops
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


def test_a_network_camera_is_converted_and_its_end_is_reported_without_its_password():
    with HTTPServer(("127.0.0.1", 0), ThreeSecondsOfVideo) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        frames = []
        with pytest.raises(DeviceError, match="stopped sending pictures") as failure:
            frames.extend(Camera(f"http://door:secret@127.0.0.1:{server.server_port}/").frames(threading.Event()))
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
