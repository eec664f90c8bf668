"""Where the parts of a face are, and crops that undo its position, size and roll."""

from dataclasses import dataclass

import cv2
import numpy as np

from kiosk.domain.signals import Array
from kiosk.models.networks import FACE_INPUT_PX

LIP_CROP = (64, 40)
_LOWER_FACE_CROP = (72, 88)
_LIPS_BELOW_MIDDLE_PX = 18  # of the lower face's crop
NETWORK_PART = np.s_[:FACE_INPUT_PX]
FACE_PART = np.s_[27:131, 20:108]  # from the brows to under the mouth
_LIP_CROP_EYE_PX = 48  # the distance between the eyes, at the scale of the crop
_OUTER_LIPS = [61, 40, 37, 0, 267, 270, 291, 321, 314, 17, 84, 91]
# The eyes, the nose tip and the mouth corners, where the face network expects them.
_NETWORK_POINTS = np.array([0.3156 + 0.4616j, 0.6826 + 0.4616j, 0.5003 + 0.6405j, 0.3495 + 0.8247j, 0.6534 + 0.8247j])


@dataclass(frozen=True)
class Crop:
    """Crop pixel `z` comes from picture point `origin + step * z`; points are complex, x + iy."""

    origin: complex
    step: complex
    size: tuple[int, int]

    @classmethod
    def around(cls, centre: complex, step: complex, size: tuple[int, int]) -> "Crop":
        return cls(centre - step * complex(*size) / 2, step, size)

    @property
    def corners(self) -> tuple[complex, ...]:
        width, height = self.size
        return tuple(self.origin + self.step * z for z in (0, width, complex(width, height), height * 1j))

    def cut(self, image: Array) -> Array:
        # A near face is sampled finely and averaged down: plain sampling would alias its texture.
        fine = max(1, round(abs(self.step)))
        step = self.step / fine
        origin = self.origin - step * (1 + 1j) * (fine - 1) / 2
        warp = np.array([[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]])
        size = (self.size[0] * fine, self.size[1] * fine)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        patch = cv2.warpAffine(image, warp, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return cv2.resize(patch, self.size, interpolation=cv2.INTER_AREA)


class Face:
    def __init__(self, landmarks: Array) -> None:
        points = self._points = landmarks[:, 0] + 1j * landmarks[:, 1]
        self._eyes = (complex(points[[33, 133]].mean()), complex(points[[362, 263]].mean()))
        self._eye_line = self._eyes[1] - self._eyes[0]
        self.centre = (self._eyes[0] + self._eyes[1]) / 2
        self.eye_distance_px = abs(self._eye_line)
        self.lip_centre = complex(points[_OUTER_LIPS].mean())

    @property
    def mouth_shape(self) -> Array:
        """The lips' inner gap, outer height and width, in eye distances."""
        points = self._points
        return np.asarray(np.abs(points[[13, 0, 61]] - points[[14, 17, 291]]) / self.eye_distance_px)

    @property
    def turn(self) -> float:
        """How far the nose tip is to one side of the eyes' middle, in eye distances."""
        return abs(((complex(self._points[1]) - self.centre) / self._eye_line).real)

    def lip_crop(self) -> Crop:
        return Crop.around(self.lip_centre, self._eye_line / _LIP_CROP_EYE_PX, LIP_CROP)

    def nose_crop(self) -> Crop:
        return Crop.around(complex(self._points[5]), self._eye_line / _LIP_CROP_EYE_PX, LIP_CROP)

    def lower_face_crop(self) -> Crop:
        """From the eyes to the chin."""
        step = self._eye_line / _LIP_CROP_EYE_PX
        return Crop.around(self.lip_centre - 1j * step * _LIPS_BELOW_MIDDLE_PX, step, _LOWER_FACE_CROP)

    def head_crop(self) -> Crop:
        """Holds `NETWORK_PART` and `FACE_PART`: the least-squares fit of five points to the network's layout."""
        points = np.array([*self._eyes, *self._points[[1, 61, 291]]])
        targets = _NETWORK_POINTS * FACE_INPUT_PX
        ours, theirs = points - points.mean(), targets - targets.mean()
        step = complex(np.vdot(ours, ours) / np.vdot(ours, theirs))
        return Crop(complex(points.mean() - step * targets.mean()), step, (FACE_INPUT_PX, FACE_PART[0].stop))
