"""How much the mouth changed over a stretch of speech, in ways that a flat picture cannot.

Frames are laid on one another, and whatever movement, blur and light can explain is taken away. What is left of a
frame is then multiplied by what is left of the next. A sensor's noise is new in each frame, so it averages out of that
product, while a mouth keeps its shape for longer. The nose, measured alike, shows what the camera adds by itself.
The sound plays no part, so shaking a photo in time with it gains nothing.
"""

from functools import cache

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from kiosk.domain.signals import Array

_MOUTH, _NOSE, _ABOVE_MOUTH = np.s_[..., 25:39, 6:30], np.s_[..., 10:24, 6:30], np.s_[..., 3:24, 3:-3]
_LIPS, _CHEEKS = np.s_[..., 25:39, 12:24], (np.s_[..., 25:39, 1:5], np.s_[..., 25:39, 31:35])
_INSIDE = np.s_[..., 3:-3, 3:-3]
_WARP, _BLUR = slice(0, 6), slice(6, 9)  # among `_effects`

# These were chosen on recordings of 22 speakers and on photos of them, in simulated conditions. No command fits them.
_BLACK = 0.2  # of the face's brightness: keeps the logarithm from magnifying the noise in shadows
_ALIGNMENTS = 2
_SMOOTHING_PX = (0.7, 1.2)  # down and across: lips are wide and thin
_TREND_FRAMES = 12
_USUAL_SHARE = 0.75  # of the frames; the others count for no more, so that a passing finger is not speech
_OUTLIER_TIMES = 2
_MAIN_PATTERN_COUNTS = 0.5
_LEAST_CHANGE = 0.0015  # as a share of the brightness
_BLUR_LEFT = 0.1  # of the power that blur explains at the mouth: so much more may be blur that the effects missed
_SHADOW_LEFT = 0.01  # of the power of a shadow on the cheeks: so much may be left of it at the mouth
_CHANCE = 0.02  # of the noise's variance, over the root of the count of frames: noisy frames can agree by luck
_FEWEST_FRAMES = 8
_ENOUGH_FRAMES = 24  # fewer are discounted: a photo can change oddly for a second
_STEADY_WITHIN = 0.1  # between the logarithms of a sharp frame's detail and a blurred one's
_LIPS_OVER_CHEEKS = 2


def lower_face(crop: Array) -> Array:
    """An (88, 72) grey crop from the eyes to the chin, as (44, 36) logarithms: light then adds, and gain is gone."""
    small = cv2.pyrDown(crop.astype(np.float32))
    logs = np.log(small + _BLACK * small.mean() + 0.1)
    return np.asarray(logs - logs.mean())


def lip_change(patches: Array, spoken: Array, weights: Array) -> float:
    """Change at the mouth over what a picture would show there: about 1 or less for a picture, 0 with too few frames.

    `patches` are (V, 44, 36) from `lower_face`, `spoken` is (V,) whether there was speech at the time, and `weights`
    are (V,) how much each moment counts for who it is.
    """
    if spoken[1:].sum() < _FEWEST_FRAMES:
        return 0.0
    clearest = weights >= np.median(weights)
    faces = _smoothed(_aligned(patches, clearest), *_SMOOTHING_PX)
    usual = np.median(faces[clearest], axis=0)
    changes, effects = faces - usual, _effects(usual)
    mouth, nose = (_unexplained(_flat(changes[part]), _flat(effects[part])) for part in (_MOUTH, _NOSE))
    blur = _unexplained(_flat(changes[_MOUTH]), _flat(np.delete(effects, _BLUR, axis=0)[_MOUTH])) - mouth
    # Blur comes and goes over the whole face at once, so a change that keeps time with the blur above is no speech.
    blur_above = _mix(_flat(changes[_ABOVE_MOUTH]), _flat(effects[_ABOVE_MOUTH]))[:, _BLUR]
    courses = np.vstack([np.ones(len(patches), np.float32), blur_above.T])
    counted = weights * spoken
    mouth, nose, blur = (_movement(part, courses, counted) for part in (mouth, nose, blur))

    # Blur leaves more behind where there is more detail, as in a picture of bright teeth under a plain nose.
    at_mouth, at_nose = (float(np.linalg.norm(effects[_BLUR][part])) for part in (_MOUTH, _NOSE))
    detail = max(at_mouth / (at_nose + 1e-9), 1)
    noise = max(np.average((nose**2).mean(axis=1), weights=counted) - _lasting_power(nose, counted), 0)
    of_a_picture = (
        detail * (_varied_power(nose, counted) + _LEAST_CHANGE**2)
        + _BLUR_LEFT * _lasting_power(blur, counted)
        + _SHADOW_LEFT * _shadow_power(changes, counted)
        + _CHANCE * noise / np.sqrt(spoken.sum())
    )
    trust = min(spoken.sum() / _ENOUGH_FRAMES, 1)
    return float(np.sqrt(trust * _varied_power(mouth, counted) / of_a_picture))


def is_steady(patches: Array) -> bool:
    """Whether the nose is as sharp in one frame as in another, so that no blur comes and goes."""
    detail = np.log(np.linalg.norm(np.diff(patches[_NOSE], 2, axis=1), axis=(1, 2)) + 1e-9)
    return bool(np.ptp(np.percentile(detail, [10, 90])) < _STEADY_WITHIN)


def is_confined_to_lips(patches: Array) -> bool:
    """Whether the lips change much more than the cheeks beside them, which a passing shadow would cross as well."""
    steps = np.diff(patches, axis=0)
    lips, *cheeks = (np.quantile(steps[part].mean(axis=2).std(axis=1), 0.7) for part in (_LIPS, *_CHEEKS))
    return bool(lips > _LIPS_OVER_CHEEKS * max(cheeks))


def weighted_quantile(values: Array, weights: Array, share: float) -> float:
    """The least value that has this share of the weight at or under it."""
    order = np.argsort(values)
    totals = np.cumsum(weights[order])
    return float(values[order][np.searchsorted(totals, share * totals[-1])])


def _aligned(patches: Array, clearest: Array) -> Array:
    """Each under the affine warp that best lays it on the mean of the clearest (Lucas-Kanade): landmarks jitter."""
    size, flags = patches.shape[:0:-1], cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    warps, aligned = np.tile(np.eye(2, 3), (len(patches), 1, 1)), patches
    for _ in range(_ALIGNMENTS):
        smooth = _smoothed(aligned, 1, 1)
        mean = smooth[clearest].mean(axis=0)
        # Each row may have a brightness of its own, or the bands of a flickering lamp would pass for movement.
        effects = _effects(mean)[_INSIDE]
        effects -= effects.mean(axis=2, keepdims=True)
        warps -= _mix(_flat((smooth - mean)[_INSIDE]), _flat(effects))[:, _WARP].reshape(-1, 2, 3)
        pairs = zip(patches, warps, strict=True)
        aligned = np.array([cv2.warpAffine(p, w, size, flags=flags, borderMode=cv2.BORDER_REPLICATE) for p, w in pairs])
    return aligned


def _effects(face: Array) -> Array:
    """(14, height, width) how a picture changes under a small affine warp, under blur, and in other light."""
    y, x = np.indices(face.shape, np.float32)
    down, right = np.gradient(face)
    warp = (right * x, right * y, right, down * x, down * y, down)
    blur = (*np.gradient(right), np.gradient(down, axis=0))
    light = (face, np.ones_like(face), x, y, (y - y.mean()) ** 2)
    return np.stack([*warp, *blur, *light])


def _mix(rows: Array, basis: Array) -> Array:
    """(R, B) the least-squares amounts of the (B, N) basis in each of the (R, N) rows."""
    exact = basis.astype(np.float64)
    return np.asarray(rows @ (np.linalg.pinv(exact @ exact.T, 1e-13, hermitian=True) @ exact).T.astype(np.float32))


def _unexplained(rows: Array, basis: Array) -> Array:
    return np.asarray(rows - _mix(rows, basis) @ basis)


def _movement(changes: Array, courses: Array, counted: Array) -> Array:
    """The (V, pixels) changes, without what follows the (C, V) courses in time, and without their slow trend.

    Outliers are cut down before the fit as well as after, or it would spread a passing finger over all the frames.
    """
    own = _capped(_unexplained(_capped(changes, counted, _OUTLIER_TIMES).T, courses).T, counted, 1)
    return np.asarray(own - gaussian_filter1d(own, _TREND_FRAMES, axis=0))


def _capped(changes: Array, counted: Array, times: float) -> Array:
    """The (V, pixels) changes, with none larger than so many times the usual size."""
    sizes = np.linalg.norm(changes, axis=1) + 1e-9
    return np.asarray(changes * np.minimum(times * weighted_quantile(sizes, counted, _USUAL_SHARE) / sizes, 1)[:, None])


def _lasting_power(movement: Array, counted: Array) -> float:
    """The covariance of each frame with the next, for each pixel."""
    return max(float(np.average((movement[1:] * movement[:-1]).mean(axis=1), weights=counted[1:])), 0)


def _shadow_power(changes: Array, counted: Array) -> float:
    """The covariance of the two cheeks' rows in the (V, 44, 36) changes. A shadow across the mouth falls on both."""
    left, right = (changes[cheek].mean(axis=2) for cheek in _CHEEKS)
    left, right = (rows - rows.mean(axis=1, keepdims=True) for rows in (left, right))
    left, right = (rows - gaussian_filter1d(rows, _TREND_FRAMES, axis=0) for rows in (left, right))
    return max(float(np.average((left * right).mean(axis=1), weights=counted)), 0)


def _varied_power(movement: Array, counted: Array) -> float:
    """The lasting power, in which the first principal component counts for less.

    A tilt or a shadow makes one pattern come and go on a picture, while speaking lips take many shapes.
    """
    course = np.linalg.eigh(movement @ movement.T)[1][:, -1]
    main = _lasting_power(np.outer(course, course @ movement), counted)
    return max(_lasting_power(movement, counted) - (1 - _MAIN_PATTERN_COUNTS) * main, 0)


def _smoothed(patches: Array, down_px: float, across_px: float) -> Array:
    _, height, width = patches.shape
    return np.asarray(_gaussian(height, down_px) @ patches @ _gaussian(width, across_px).T)


@cache
def _gaussian(length: int, spread_px: float) -> Array:
    """The filter as a matrix, which is much quicker on many small pictures."""
    return np.asarray(gaussian_filter1d(np.eye(length, dtype=np.float32), spread_px, axis=0, mode="nearest"))


def _flat(pictures: Array) -> Array:
    return pictures.reshape(len(pictures), -1)
