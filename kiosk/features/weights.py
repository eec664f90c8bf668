"""Weights in time for the networks: how much each portrait and each frame of speech counts.

They follow Chaudhari et al. (5.1) in spirit: a moment counts by its signal's quality (Φ) and by its steadiness (Ψ).
Unlike the paper's, they come from the sample alone and from no member's model, so they tell nothing of who it is.

Steadiness is measured against the sample's median, and two thirds of a sample always count in full. So a part that is
shorter than a third, such as a spliced recording or a glimpse of a photo, cannot outweigh the rest however clear it is.
"""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import find_objects, label, uniform_filter1d

from kiosk.domain.signals import Array
from kiosk.features.cepstra import level_dbfs
from kiosk.features.vision import FaceView, Portrait

_MOST_LOWERED = 1 / 3
# These were chosen on half of the people of DeepfakeTIMIT and on LibriSpeech, and no command fits them.
_WINDOW_FRAMES = 35
_RAISED_ABOVE, _INTERRUPTED_ABOVE = 1.0, 1.75  # times the speech's own ripple: a stretch's edges, and its peak
_RIPPLE_FLOOR_DB = 1
_VOICE_VARIES_DB = 2.5  # a bang measures about 1, babble 2 and one voice 4
_DROWNED_ABOVE_DB = 20
_DEVIATION_FLOOR = 0.05  # as a cosine distance

_DB_PER_LOG = 10 * np.log10(np.e)


def interrupted(mel: Array, voiced: Array) -> Array:
    """(T,) the frames of speech that a louder sound has spoilt. The voice network is not given them.

    An interruption holds the level up for longer than a syllable does. So the mean level in a window is compared with
    its median over the speech, in units of how much the level ripples within such a window.

    Another voice is cut whole, since the network would take it for the speaker's. The network hears through noise, and
    loses more by a cut than it gains, so noise is cut only where it drowns the speech.
    """
    spoilt = np.zeros(len(voiced), bool)
    frames = np.flatnonzero(voiced)
    if not len(frames):
        return spoilt
    # The mean of the bands' logarithms also rises when a sound only fills the gaps in the speech's spectrum.
    level_db = (level_dbfs(mel) + _DB_PER_LOG * mel.mean(axis=1, dtype=float)) / 2
    total, count = (uniform_filter1d(values * voiced, _WINDOW_FRAMES)[frames] for values in (level_db, 1.0))
    held_db = total / count
    usual_db = np.median(held_db)
    ripple_db = np.median(np.abs(level_db[frames] - held_db)) + _RIPPLE_FLOOR_DB
    excess = (held_db - usual_db) / ripple_db
    for (stretch,) in find_objects(label(excess > _RAISED_ABOVE)[0]):
        if excess[stretch].max() > _INTERRUPTED_ABOVE:
            raised = frames[stretch]
            spoilt[raised] = _is_voice(mel[raised]) or level_db[raised] > usual_db + _DROWNED_ABOVE_DB
    spoilt[frames[np.argsort(-excess)[int(_MOST_LOWERED * len(frames)) :]]] = False
    return spoilt


def _is_voice(mel: Array) -> bool:
    """Whether the shape of these frames' spectrum changes as much as it does in one person's speech."""
    shapes_db = _DB_PER_LOG * uniform_filter1d(mel - mel.mean(axis=1, keepdims=True), 5, axis=0)
    return bool(np.median(np.abs(shapes_db - np.median(shapes_db, axis=0)).mean(axis=1)) > _VOICE_VARIES_DB)


def portrait_weights(portraits: Sequence[Portrait]) -> Array:
    """(K,) weights up to 1, from each portrait's quality and from how far it deviates from the others.

    Without the face network there is only the quality, and the clearest portraits may outweigh the rest.
    """
    quality = np.array([portrait.reliability for portrait in portraits])
    embeddings = np.array([portrait.embedding for portrait in portraits if portrait.embedding is not None])
    if not len(embeddings):
        return np.asarray(quality / quality.max(initial=0))
    deviation = 1 - np.median(embeddings @ embeddings.T, axis=1) + _DEVIATION_FLOOR
    reliability = quality * np.minimum(np.median(deviation) / deviation, 1) ** 2
    full = np.sort(reliability)[int(_MOST_LOWERED * len(portraits))]
    return np.asarray(np.minimum(reliability / full, 1))


def face_weights_at(views: Sequence[FaceView], times_s: Array) -> Array:
    """The weights of these views' portraits, interpolated to each time. With no portrait, all times count alike."""
    taken = {view.t_s: view.portrait for view in views if view.portrait}
    if not taken:
        return np.ones(len(times_s))
    return np.asarray(np.interp(times_s, list(taken), portrait_weights(list(taken.values()))))
