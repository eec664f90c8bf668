"""Descriptions of crops: zig-zag DCT coefficients, local binary patterns, and how clear they are."""

from functools import cache

import cv2
import numpy as np

from kiosk.domain.signals import Array

LIP_COEFFICIENTS = 60
FACE_COEFFICIENTS = 255
_CELL_ROWS, _CELL_COLUMNS = 7, 6
_PATTERNS = 59
TEXTURE_CELLS = _CELL_ROWS * _CELL_COLUMNS
TEXTURE_DIMENSIONS = TEXTURE_CELLS * _PATTERNS
_RADIUS = 3
_RING = ((-3, 0), (-2, 2), (0, 3), (2, 2), (3, 0), (2, -2), (0, -3), (-2, -2))


def zigzag_dct(crop: Array, count: int) -> Array:
    """The first `count` coefficients after the DC term (Erzin et al., IV-B), at unit contrast."""
    pixels = crop.astype(np.float32)
    spectrum = cv2.dct(pixels / np.float32(pixels.std() + 1))
    return np.asarray(spectrum[_zigzag(count)])


@cache
def _zigzag(count: int) -> tuple[Array, Array]:
    side = int(np.sqrt(2 * count)) + 2
    order = sorted(np.ndindex(side, side), key=lambda at: (sum(at), at[0] if sum(at) % 2 else at[1]))
    rows, columns = np.array(order[1 : count + 1]).T
    return rows, columns


def texture(face: Array) -> Array:
    """Counts of the uniform patterns of radius 3 in each of 7 x 6 cells, as (2478,) bytes."""
    smooth = cv2.GaussianBlur(face.astype(np.float32), (0, 0), 1)
    height, width = smooth.shape[0] - 2 * _RADIUS, smooth.shape[1] - 2 * _RADIUS

    def shifted(down: int, right: int) -> Array:
        return np.asarray(smooth[_RADIUS + down :, _RADIUS + right :][:height, :width])

    codes = np.packbits([shifted(*step) >= shifted(0, 0) for step in _RING], axis=0)[0]
    cells = (np.arange(height) * _CELL_ROWS // height)[:, None] * _CELL_COLUMNS + (
        np.arange(width) * _CELL_COLUMNS // width
    )
    bins = cells * _PATTERNS + _pattern_bins()[codes]
    return np.bincount(bins.ravel(), minlength=TEXTURE_DIMENSIONS).astype(np.uint8)


@cache
def _pattern_bins() -> Array:
    """A bin for each of the 58 codes with at most two changes round the ring, and one for the rest."""
    uniform = np.array([(code ^ (code >> 1 | (code & 1) << 7)).bit_count() <= 2 for code in range(256)])
    return np.where(uniform, np.cumsum(uniform) - 1, _PATTERNS - 1)


def sharpness(face: Array) -> float:
    """Fine detail as a share of the face's contrast, with the pixel noise smoothed away."""
    pixels = face.astype(np.float32)
    detail = cv2.GaussianBlur(pixels, (0, 0), 1) - cv2.GaussianBlur(pixels, (0, 0), 2)
    return float(detail.std() / (pixels.std() + 1))


def covering(face: Array) -> float:
    """The share of a BGR face, from the eyes down, whose hue is not that of the skin between the eyes."""
    cells = np.log(cv2.resize(face.astype(np.float32), (11, 13), interpolation=cv2.INTER_AREA) + 8)
    hues = cells - cells.mean(axis=2, keepdims=True)
    skin = np.median(hues[1:5, 5], axis=0)
    return float((np.linalg.norm(hues[4:11, 1:-1] - skin, axis=2) > 0.15).mean())
