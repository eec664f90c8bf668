"""A webcam or a network camera, through OpenCV."""

import os
import re
import sys
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2

from kiosk.capture.conversion import Pacer, working_size
from kiosk.domain.errors import DeviceError
from kiosk.domain.signals import VIDEO_FPS, Frame

_STREAM_TIMEOUT_MS = 3000
_LINUX_CAMERAS = Path("/sys/class/video4linux")


@dataclass(frozen=True)
class Camera:
    address: str  # an index, a device's path or name, or a stream's URL

    def frames(self, stop: threading.Event) -> Iterator[Frame]:
        device, pacer = self._open(), Pacer()
        try:
            while not stop.is_set():
                if not device.grab():
                    raise self._failure("stopped sending pictures. Was it unplugged, or is another program using it?")
                t_s = time.monotonic()
                if pacer.admits(t_s):
                    decoded, image = device.retrieve()
                    if not decoded:
                        raise self._failure("sent a picture that cannot be decoded.")
                    size = working_size(image.shape[1], image.shape[0])
                    yield Frame(t_s, cv2.resize(image, size, interpolation=cv2.INTER_AREA))
        finally:
            device.release()

    def _open(self) -> cv2.VideoCapture:
        # Failures are reported below, once and in plain words.
        cv2.setLogLevel(0)
        os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
        if "://" in self.address:
            limits = [
                cv2.CAP_PROP_OPEN_TIMEOUT_MSEC,
                _STREAM_TIMEOUT_MS,
                cv2.CAP_PROP_READ_TIMEOUT_MSEC,
                _STREAM_TIMEOUT_MS,
            ]
            device = cv2.VideoCapture(self.address, cv2.CAP_FFMPEG, limits)
            if not device.isOpened():
                raise self._failure("does not answer with a video stream.")
            return device
        index = self._index()
        device = cv2.VideoCapture(index)
        if not device.isOpened():
            node = Path(f"/dev/video{index}")
            if sys.platform == "linux" and not node.exists():
                raise self._failure("was not found. Is it plugged in?")
            raise self._failure("cannot be opened. Another program may be using it, or this account may not.")
        device.set(cv2.CAP_PROP_FRAME_WIDTH, 640)
        device.set(cv2.CAP_PROP_FRAME_HEIGHT, 480)
        device.set(cv2.CAP_PROP_FPS, VIDEO_FPS)
        return device

    def _index(self) -> int:
        if found := re.fullmatch(r"(?:/dev/video)?([0-9]{1,4})", self.address):
            return int(found[1])
        if found := re.fullmatch(r"/dev/video([0-9]+)", os.path.realpath(self.address)):
            return int(found[1])
        named = [
            int(file.parent.name.removeprefix("video"))
            for file in _LINUX_CAMERAS.glob("video*/name")
            if self.address.casefold() in file.read_text().casefold()
        ]
        if not named:
            raise self._failure("was not found, as a device or as a file.")
        return min(named)  # a camera's later nodes carry its metadata

    def _failure(self, cause: str) -> DeviceError:
        without_secrets = re.sub(r"(?<=://).*@|\?.*", "", self.address)
        return DeviceError(f"Camera {without_secrets} {cause}")
