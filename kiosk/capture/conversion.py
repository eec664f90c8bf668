"""From whatever a device or file delivers to 15 fps and 16 kHz mono."""

import math

import numpy as np
import soxr

from kiosk.domain.signals import SAMPLE_RATE, VIDEO_FPS, Array

LONGEST_SIDE_PX = 960
_DEAD_BELOW = 0.01  # of the loudest channel's power
_BACKWARDS_PAST = 0.5  # as a correlation


def working_size(width: int, height: int) -> tuple[int, int]:
    scale = min(1.0, LONGEST_SIDE_PX / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


class Pacer:
    """Picks `VIDEO_FPS` frames a second out of a faster stream, by timestamp."""

    def __init__(self) -> None:
        self._due_s = -math.inf

    def admits(self, t_s: float) -> bool:
        period_s = 1 / VIDEO_FPS
        # A camera that runs at just this rate jitters; an early frame is still the next frame.
        if t_s < self._due_s - 0.4 * period_s:
            return False
        self._due_s = self._due_s + period_s if t_s < self._due_s + period_s else t_s + period_s
        return True


class Resampler:
    """Mixes channels down and converts the rate, block by block."""

    def __init__(self, rate: float) -> None:
        self._stream = soxr.ResampleStream(rate, SAMPLE_RATE, 1, dtype="float32")
        self._covariance: Array = np.zeros(())

    def convert(self, block: Array, last: bool = False) -> Array:
        """(n, channels) floats to (m,) samples."""
        block = np.nan_to_num(block, posinf=0, neginf=0).clip(-1, 1)
        mono = block[:, 0] if block.shape[1] == 1 else block @ self._weights(block)
        return np.asarray(self._stream.resample_chunk(np.ascontiguousarray(mono, np.float32), last=last))

    def _weights(self, block: Array) -> Array:
        """(channels,) weights for the downmix. Dead channels are left out, and one of reversed polarity is inverted."""
        centred = block - block.mean(axis=0)
        covariance = self._covariance = self._covariance + centred.T.astype(float) @ centred
        powers = covariance.diagonal()
        loudest = powers.argmax()
        backwards = covariance[loudest] < -_BACKWARDS_PAST * np.sqrt(powers * powers[loudest])
        live = powers >= _DEAD_BELOW * powers[loudest]
        return np.asarray(np.where(backwards, -1, 1) * live / live.sum())
