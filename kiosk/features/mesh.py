"""Face landmarks. The only file that imports MediaPipe."""

import os
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

import cv2
import numpy as np

from kiosk.domain.assets import ASSETS
from kiosk.domain.signals import Array

MOST_FACES = 3
_DIM_BELOW = 50
_BLANK = np.zeros((64, 64, 3), np.uint8)


class FaceMesh:
    """Finds faces, and follows them from one call to the next."""

    def __init__(self) -> None:
        warnings.filterwarnings("ignore", module="google.protobuf")
        # Its drawing aids would import Matplotlib, which takes longer than all the rest.
        for unused in ("mediapipe.python.solutions.drawing_styles", "mediapipe.python.solutions.drawing_utils"):
            sys.modules.setdefault(unused, ModuleType(unused))
        with _native_log_silenced():
            from mediapipe.python.solutions import face_mesh

            self._graph = face_mesh.FaceMesh(max_num_faces=MOST_FACES)
            # It logs again on meeting its first face.
            self.landmarks(cv2.imdecode(np.fromfile(ASSETS / "drawn-face.png", np.uint8), cv2.IMREAD_COLOR))
            self.forget()

    def landmarks(self, image: Array) -> list[Array]:
        """(468, 2) pixel positions for each face in a BGR picture."""
        found = self._graph.process(cv2.cvtColor(_lifted(image), cv2.COLOR_BGR2RGB)).multi_face_landmarks
        size = np.array(image.shape[1::-1], np.float32)
        return [np.array([(p.x, p.y) for p in face.landmark], np.float32) * size for face in found or ()]

    def forget(self) -> None:
        """Lose every face, so that one recording has no bearing on the next."""
        self._graph.process(_BLANK)


def _lifted(image: Array) -> Array:
    """A dim picture blurred and then gained; gain alone would raise the sensor's noise with it."""
    brightness = float(image[::8, ::8].mean())
    if brightness >= _DIM_BELOW:
        return image
    smooth = cv2.GaussianBlur(image.astype(np.float32), (0, 0), 1.5)
    return cv2.convertScaleAbs(smooth, alpha=110 / max(brightness, 4))


@contextmanager
def _native_log_silenced() -> Iterator[None]:
    """MediaPipe's C++ side writes start-up notes straight to the descriptor and has no switch for it."""
    sys.stderr.flush()
    kept = os.dup(2)
    with tempfile.TemporaryFile() as caught:
        os.dup2(caught.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(kept, 2)
            os.close(kept)
            caught.seek(0)
            os.write(2, b"".join(line for line in caught if line.startswith(b"kiosk: ")))  # from other threads
