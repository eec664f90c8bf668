"""Synthetic faults of light, lens and movement. Those that hide part of a face take it to be centred."""

from collections.abc import Callable, Iterable, Iterator

import cv2
import numpy as np

from kiosk.domain.signals import Array, Frame

_SENSOR_NOISE = 6  # grey levels
_EXPOSURE_AGES_S = (0.0, 0.04, 0.08)  # three frames at 25 fps make an exposure of 0.12 s


def dark(image: Array, rng: np.random.Generator) -> Array:
    noise = rng.standard_normal(image.shape, np.float32)
    return cv2.addWeighted(image, 1 / 8, noise, _SENSOR_NOISE, 0, dtype=cv2.CV_8U)


def blurred(image: Array, _: np.random.Generator) -> Array:
    small = cv2.resize(image, None, fx=1 / 7, fy=1 / 7, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, (image.shape[1], image.shape[0]))


def covered(image: Array, _: np.random.Generator) -> Array:
    """A grey strip, a twelfth of the picture wide, just right of the middle."""
    width = image.shape[1]
    striped = image.copy()
    striped[:, width * 13 // 24 : width * 15 // 24] = 128
    return striped


def side_lit(image: Array, rng: np.random.Generator) -> Array:
    """The light falls from 1.2 times to a quarter across the middle fifth of the picture."""
    gain = np.interp(np.linspace(0, 1, image.shape[1]), [0.4, 0.6], [1.2, 0.25]).astype(np.float32)
    noise = rng.standard_normal(image.shape, np.float32)
    return cv2.addWeighted(image * gain[:, None], 1, noise, _SENSOR_NOISE / 2, 0, dtype=cv2.CV_8U)


LASTING: dict[str, Callable[[Array, np.random.Generator], Array]] = {
    "covered": covered,
    "side": side_lit,
    "blur": blurred,
    "dark": dark,
}


def behind_hand(image: Array, progress: float) -> Array:
    """A drawn hand, of the colour in the picture's middle, that crosses it as `progress` goes from 0 to 1."""
    height, width = image.shape[:2]
    size = min(height, width)
    middle = image[height * 2 // 5 : height * 3 // 5 + 1, width * 9 // 20 : width * 11 // 20 + 1]
    skin = np.median(middle, axis=(0, 1))

    def at(right: float, down: float) -> tuple[int, int]:
        return round(width / 2 + size * (0.24 * (progress - 0.5) + right)), round(height / 2 + size * down)

    arm_and_palm = [(at(0.05, 0.6), at(0, 0.2), 0.13), (at(0, 0.2), at(0, 0.14), 0.18)]
    fingers = [
        (at(right, 0.1), at(1.3 * right, abs(right) / 2 - 0.1), 0.042) for right in np.linspace(-0.066, 0.066, 4)
    ]
    drawn = image.copy()
    for shade, outline in ((0.6, 0.008), (0.95, 0)):
        for start, end, thickness in arm_and_palm + fingers:
            pixels = max(round(size * (thickness + outline)), 1)
            cv2.line(drawn, start, end, (shade * skin).tolist(), pixels, cv2.LINE_AA)
    return drawn


def swaying(frames: Iterable[Frame], start_s: float) -> Iterator[Frame]:
    """The scene swings by 18 pixels sideways and 14 up and down, about once a second, under a long exposure."""
    previous = None
    for frame in frames:
        if previous is None or previous.image.shape != frame.image.shape:
            previous = frame
        height, width = frame.image.shape[:2]
        exposed = np.zeros(frame.image.shape, np.float32)
        for age_s in _EXPOSURE_AGES_S:
            older = min(age_s / max(frame.t_s - previous.t_s, 1e-3), 1)
            scene = cv2.addWeighted(previous.image, older, frame.image, 1 - older, 0)
            t_s = start_s + frame.t_s - age_s
            shift = np.array([[1, 0, 18 * np.sin(6 * t_s)], [0, 1, 14 * np.cos(5 * t_s)]])
            exposed += cv2.warpAffine(scene, shift, (width, height), borderMode=cv2.BORDER_REPLICATE)
        yield Frame(frame.t_s, cv2.convertScaleAbs(exposed, alpha=1 / len(_EXPOSURE_AGES_S)))
        previous = frame
