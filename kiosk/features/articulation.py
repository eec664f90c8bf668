"""How much a patch changed in ways that moving a flat picture cannot explain."""

import cv2
import numpy as np

from kiosk.domain.signals import Array

_MARGIN = 2
_STEPS = 3


def motion_patch(crop: Array) -> Array:
    """A crop at half size and smoothed, which leaves articulation and removes most sensor noise."""
    return cv2.pyrDown(cv2.GaussianBlur(crop.astype(np.float32), (0, 0), 1))


def unexplained_change(before: Array, after: Array) -> float:
    """The RMS difference in grey levels left by the best affine warp, gain and offset (Lucas-Kanade)."""
    height, width = before.shape
    inside = np.s_[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    y, x = np.mgrid[:height, :width]
    down, right = np.gradient(before)
    effects = (right * x, right * y, right, down * x, down * y, down, before, np.ones_like(before))
    basis = np.stack([effect[inside].ravel() for effect in effects], axis=1)
    solver = np.linalg.solve(basis.T @ basis + 1e-3 * np.eye(len(effects)), basis.T)
    warp = np.eye(2, 3)
    least = np.inf
    for _ in range(_STEPS):
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        moved = cv2.warpAffine(after, warp, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
        difference = (moved - before)[inside].ravel()
        fitted = solver @ difference
        least = min(least, (difference - basis @ fitted).std())
        warp -= fitted[:6].reshape(2, 3)
    return float(least)
