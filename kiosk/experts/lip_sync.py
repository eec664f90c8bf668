"""Lip sync: how well the sound predicts the mouth's movement, under a model of this person's speech."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kiosk.domain.feature_set import FeatureSet
from kiosk.domain.signals import Array
from kiosk.experts.protocol import Template, stacked
from kiosk.features.synchrony import SOUND_DIMENSIONS, lip_movement, sound_movement

LONGEST_DELAY_S = 0.3  # either way, between a camera and a microphone
_DELAYS_S = np.linspace(-LONGEST_DELAY_S, LONGEST_DELAY_S, 31)
# These are set by hand. What a score is worth as evidence is fitted, in `liveness.lip_sync.Synchrony`.
_MODES = 20  # principal components of the mouth's movement
_WHITENING = 0.7  # 0 leaves the components as they are, and 1 gives them equal variance
_RIDGE = 5
_USUAL_FIT = 1.5  # the prior for a person's own fit, which counts as one more sample
_CHANCE_FIT = 0.5  # the best of all delays reaches about this on any sound


@dataclass(frozen=True)
class LipSync:
    """A ridge regression from the sound around a frame to the main ways in which the mouth moves.

    The fit is the correlation of the predicted movement with the seen one, at the best constant delay, as a Fisher z.
    Some people's lips are far easier to predict than others', dubbed or not, so the score is the fit as a share of
    what the person's own takes reach when each is left out in turn.
    """

    def enrol(self, takes: Sequence[FeatureSet]) -> Template:
        lips = [lip_movement(take) for take in takes]
        sounds = [sound_movement(take, np.zeros(1))[0] for take in takes]
        fits = []
        if len(takes) > 1:
            for index, take in enumerate(takes):
                others = _regressed(lips[:index] + lips[index + 1 :], sounds[:index] + sounds[index + 1 :])
                fits.append(_fit(take, [others])[0])
        usual = (sum(fits) + _USUAL_FIT) / (len(fits) + 1)
        return {**_regressed(lips, sounds), "usual": np.array(_CHANCE_FIT + max(usual, 0))}

    def score(self, feature_set: FeatureSet, templates: Sequence[Template]) -> Array:
        return np.asarray(_fit(feature_set, templates) / stacked(templates, "usual"))


def _regressed(lips_by_take: Sequence[Array], sound_by_take: Sequence[Array]) -> Template:
    """The (63, 20) main modes of the lips, and the (48, 20) ridge regression from the sound to them."""
    lips, sound = np.vstack(lips_by_take), np.vstack(sound_by_take)
    variances, axes = np.linalg.eigh(lips.T @ lips)
    modes = axes[:, -_MODES:] / (variances[-_MODES:].clip(0) + 1e-4 * variances[-1] + 1e-9) ** (_WHITENING / 2)
    regression = np.linalg.solve(sound.T @ sound + _RIDGE * np.eye(SOUND_DIMENSIONS), sound.T @ lips @ modes)
    return {"modes": modes.astype(np.float32), "regression": regression.astype(np.float32)}


def _fit(feature_set: FeatureSet, templates: Sequence[Template]) -> Array:
    """(N,) the correlation of predicted with seen movement at the best delay, as a Fisher z times √frames."""
    seen = lip_movement(feature_set) @ stacked(templates, "modes")  # (N, V, modes)
    predicted = sound_movement(feature_set, _DELAYS_S)[:, None] @ stacked(templates, "regression")
    sizes = np.sqrt((predicted**2).sum(axis=(2, 3)) * (seen**2).sum(axis=(1, 2))) + 1e-12
    best = ((predicted * seen).sum(axis=(2, 3)) / sizes).max(axis=0)
    return np.asarray(np.arctanh(best.clip(-0.99, 0.99)) * np.sqrt(seen.shape[1]))
