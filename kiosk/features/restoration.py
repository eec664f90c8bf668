"""A clearer face out of noisy frames: the recent ones are averaged, each by how little noise it has."""

import cv2
import numpy as np

from kiosk.domain.signals import Array

CLEAR_GRAIN = 0.035  # a face with less needs no help
_MOST_FRAMES = 12
_DIM_BELOW = 60
_LIFTED_TO = 90
_BLURRED_PX = 20  # leaves the eyes seven pixels apart


def grain(face: Array) -> float:
    """Pixel noise as a share of the brightness. The median looks past the edges, which are few."""
    pixels = face.astype(np.float32)
    return float(1.7 * np.median(np.abs(pixels - cv2.GaussianBlur(pixels, (0, 0), 1))[::2, ::2]) / (pixels.mean() + 1))


class Exposure:
    """A running mean of one face's aligned crops. The noisier they are, the more frames it averages."""

    def __init__(self) -> None:
        self._mean: Array = np.zeros(())
        self._precision = 0.0
        self._lit = True

    @property
    def grain(self) -> float:
        """The noise that is left in the mean, as a share of its brightness."""
        return float(self._precision**-0.5)

    @property
    def restores(self) -> bool:
        """False while the latest frame is good enough as it is."""
        return not self._lit

    def add(self, crop: Array, noise: float, brightness: float) -> None:
        precision = 1 / max(noise, 1e-3) ** 2
        kept = min(self._precision, max(CLEAR_GRAIN**-2 - precision, 0), (_MOST_FRAMES - 1) * precision)
        self._lit = noise <= CLEAR_GRAIN and brightness >= _DIM_BELOW
        gain = _LIFTED_TO / max(brightness, 2) if brightness < _DIM_BELOW else 1
        self._precision = kept + precision
        self._mean = np.float32(kept / self._precision) * self._mean + np.float32(
            gain * precision / self._precision
        ) * crop.astype(np.float32)

    def picture(self) -> Array:
        """(height, width, 3) floats. Noise that is left is smoothed away, most of all in colour."""
        mean = self._mean.astype(np.float32)
        if self.grain > 1.05 * CLEAR_GRAIN:
            light = mean.mean(axis=2, keepdims=True)
            mean = cv2.GaussianBlur(light, (0, 0), 1)[..., None] + cv2.GaussianBlur(mean - light, (0, 0), 4)
        return np.asarray(mean.clip(0, 255))


def blurred(crop: Array) -> Array:
    """A crop as a camera far out of focus would see it. Enrolment adds such copies to the template."""
    small = cv2.resize(crop, (_BLURRED_PX, _BLURRED_PX), interpolation=cv2.INTER_AREA)
    return cv2.resize(small, (crop.shape[1], crop.shape[0]))
