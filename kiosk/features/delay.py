"""How far a microphone's sound lags a camera's picture."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from kiosk.domain.signals import Array
from kiosk.features.cepstra import level_dbfs
from kiosk.features.sample import Sample

_DELAYS_S = np.arange(-1, 1.01, 0.02)
_FEWEST_VIEWS = 20
_CONVINCING_ABOVE = 0.4
_RANGE_DB = 30


def sound_delay_s(sample: Sample) -> float | None:
    """The delay at which loudness best follows the mouth's opening and moving; None if it does at none."""
    speech = sample.speech()
    if len(speech.views) < _FEWEST_VIEWS or not speech.loudness.loud.any():
        return None
    seen_s, levels = np.array([view.t_s for view in speech.views]), level_dbfs(sample.mel)
    loudness = gaussian_filter1d(levels.clip(levels.max() - _RANGE_DB), 4)
    opening = np.array([view.mouth_shape[0] for view in speech.views])
    # A change is measured over the two frames before.
    moving = gaussian_filter1d(np.interp(seen_s, seen_s[:-1], [v.mouth_change for v in speech.views[1:]]), 1.5)
    mouth = _standard(opening) + _standard(moving)
    fits = [
        np.mean(_standard(mouth) * _standard(np.interp(seen_s + delay_s, sample.times_s, loudness)))
        for delay_s in _DELAYS_S
    ]
    return float(_DELAYS_S[np.argmax(fits)]) if max(fits) > _CONVINCING_ABOVE else None


def _standard(values: Array) -> Array:
    return np.asarray((values - values.mean()) / (values.std() + 1e-9))
