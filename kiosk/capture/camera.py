"""A webcam or a network camera, through OpenCV."""

import os
import re
import sys
import threading
import time
import zlib
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from kiosk.capture.conversion import Pacer, working_size
from kiosk.capture.permissions import permission_advice
from kiosk.domain.errors import DeviceError
from kiosk.domain.signals import VIDEO_FPS, Array, Frame
from kiosk.text.messages import without_secrets

_STREAM_TIMEOUT_MS = 3000
_FROZEN_AFTER_S = 3
_BLACK_AFTER_S = 8  # many cameras start dark
_LINUX_CAMERAS = Path("/sys/class/video4linux")


def cameras() -> dict[int, str]:
    """Names by index, where the system gives them. A camera's later nodes carry its metadata, and are left out."""
    nodes = sorted(_LINUX_CAMERAS.glob("video*"), key=lambda node: int(node.name.removeprefix("video")))
    return {
        int(node.name.removeprefix("video")): (node / "name").read_text(errors="replace").strip()
        for node in nodes
        if (node / "index").read_text().strip() == "0"
    }


class Camera:
    """`address` is an index, a device's path or name, or a stream's URL."""

    def __init__(self, address: str) -> None:
        self.address = address
        self.name: str | None = None  # once it has been opened; it is then found again under any index
        self._is_stream = "://" in address
        self._awaited_s = np.inf
        self._stuck_on: int | None = None  # the digest of a picture that was found frozen or blank
        self._others: set[tuple[int, str]] = set()  # cameras that were there beside it, and may be of the same model

    def expect_motion(self) -> None:
        """A stream may repeat a still scene exactly, but not someone who speaks. A sensor never repeats itself."""
        self._awaited_s = min(self._awaited_s, time.monotonic())

    def frames(self, stop: threading.Event) -> Iterator[Frame]:
        device, pacer, last, changed_s = self._open(), Pacer(), None, time.monotonic()
        try:
            while not stop.is_set():
                if not device.grab():
                    raise self._failure("stopped sending pictures. Was it unplugged, or is another program using it?")
                t_s = time.monotonic()
                if pacer.admits(t_s):
                    image = self._picture(device)
                    digest = zlib.crc32(image.data)
                    if digest != last:
                        last, changed_s, self._awaited_s = digest, t_s, np.inf
                    may_rest = self._is_stream and digest != self._stuck_on
                    if fault := _lifeless(image, t_s - (max(changed_s, self._awaited_s) if may_rest else changed_s)):
                        self._stuck_on = digest
                        raise self._failure(fault)
                    if digest != self._stuck_on:
                        self._stuck_on = None
                        yield Frame(t_s, image)
        finally:
            self._awaited_s = np.inf
            device.release()

    def _picture(self, device: cv2.VideoCapture) -> Array:
        decoded, image = device.retrieve()
        if not decoded:
            raise self._failure("sent a picture that cannot be decoded.")
        small = cv2.resize(image, working_size(image.shape[1], image.shape[0]), interpolation=cv2.INTER_AREA)
        return cv2.cvtColor(small, cv2.COLOR_GRAY2BGR) if small.ndim == 2 else small

    def _open(self) -> cv2.VideoCapture:
        # Failures are reported below, once and in plain words.
        cv2.setLogLevel(0)
        os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
        if self._is_stream:
            limits = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, _STREAM_TIMEOUT_MS]
            limits += [cv2.CAP_PROP_READ_TIMEOUT_MSEC, _STREAM_TIMEOUT_MS]
            device = cv2.VideoCapture(self.address, cv2.CAP_FFMPEG, limits)
            if not device.isOpened():
                raise self._failure("does not answer with a video stream.")
            return device
        known = cameras()
        index = self._index(known)
        device = cv2.VideoCapture(index)
        if not device.isOpened():
            node = Path(f"/dev/video{index}")
            if sys.platform == "linux" and not node.exists():
                raise self._failure("was not found. Is it plugged in?")
            raise self._failure(f"cannot be opened. Another program may be using it. {permission_advice('Camera')}")
        self.name, self._others = known.get(index), {camera for camera in known.items() if camera[0] != index}
        device.set(cv2.CAP_PROP_FRAME_WIDTH, 640)
        device.set(cv2.CAP_PROP_FRAME_HEIGHT, 480)
        device.set(cv2.CAP_PROP_FPS, VIDEO_FPS)
        return device

    def _index(self, known: dict[int, str]) -> int:
        """A link, as under /dev/v4l/by-id, names one camera for good. Otherwise its name finds it again."""
        given = re.fullmatch(r"(?:/dev/video)?([0-9]{1,4})", self.address)
        if given and self.name in (None, known.get(int(given[1]))):
            return int(given[1])
        is_link = not given and self.address.startswith("/")
        if is_link and (linked := re.fullmatch(r"/dev/video([0-9]+)", os.path.realpath(self.address))):
            return int(linked[1])
        self._others.intersection_update(known.items())
        wanted = (self.name or self.address).casefold()
        named = [index for index, name in sorted(known.items() - self._others) if wanted in name.casefold()]
        if is_link or not named:
            raise self._failure("was not found, as a device or as a file. Is it plugged in?")
        return min(named, key=lambda index: known[index].casefold() != wanted)

    def _failure(self, cause: str) -> DeviceError:
        return DeviceError(f"Camera {without_secrets(self.address)} {cause}")


def _lifeless(image: Array, unchanged_s: float) -> str | None:
    if unchanged_s > _FROZEN_AFTER_S and np.ptp(image) > 1:
        return "is frozen: it sends the same picture again and again."
    return "sends only a blank picture. Is its shutter closed?" if unchanged_s > _BLACK_AFTER_S else None
