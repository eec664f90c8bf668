"""Correcting the thresholds by what impostors really score at one site."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import NormalDist

import numpy as np

from kiosk.decision.calibration import Calibration, Calibrator, Correction
from kiosk.decision.evidence import LikelihoodRatios
from kiosk.domain.errors import KioskError
from kiosk.domain.scores import UNKNOWN
from kiosk.domain.signals import Array
from kiosk.evaluation.protocol.conditions import CLEAN
from kiosk.evaluation.protocol.folds import ScoredRound
from kiosk.training.calibration_fitting import FACE_RECIPES, VOICE_RECIPES
from kiosk.training.comparisons import FEWEST_IMPOSTORS

# These limits are set by hand, to keep a small or lucky set of recordings from weakening a site.
FEWEST_TO_LOOSEN = 1000, 10  # impostors' scores, and people
_TAIL = 0.01
_MOST_LOOSENING = 1.0  # standard deviations of impostors' scores
_RATES = {recipe.experts: recipe.false_match_rate for recipe in (*FACE_RECIPES, *VOICE_RECIPES)}


def measure_corrections(scored: Sequence[ScoredRound], base: Calibration) -> dict[str, tuple[Correction, int]]:
    """By calibrator name, the correction to the uncorrected `base`, and the number of impostors' scores behind it."""
    calibrators = (*base.face, *base.voice)
    found: dict[str, list[float]] = defaultdict(list)
    for one in scored:
        for clip, scores in one.scores[CLEAN].items():
            # As a stranger: with the speaker in the gallery, their own score would pass for the cohort's level.
            others = np.flatnonzero(np.array(one.people) != clip.person)
            for calibrator in calibrators:
                z = LikelihoodRatios.of(calibrator, scores.among(others), len(others), base.members).z
                found[calibrator.name].extend(z[z > UNKNOWN])
    enough = [calibrator for calibrator in calibrators if len(found[calibrator.name]) >= FEWEST_IMPOSTORS]
    if not enough:
        raise KioskError(f"too few trials: it takes {FEWEST_IMPOSTORS} of one person's clip against another person")
    return {w.name: (_correction(w, np.array(found[w.name])), len(found[w.name])) for w in enough}


def accepted(
    measured: Mapping[str, tuple[Correction, int]], present: Mapping[str, Correction], loosen: bool, people: int
) -> dict[str, Correction]:
    """The corrections to save. None is lowered unless `loosen` allows it.

    Even then it goes below the shipped calibration only on enough scores and people, and by a limited amount.
    """
    corrections = dict(present)
    for name, (new, count) in measured.items():
        old = present.get(name, Correction())
        if not loosen:
            least = old
        elif count >= FEWEST_TO_LOOSEN[0] and people >= FEWEST_TO_LOOSEN[1]:
            least = Correction(level=-_MOST_LOOSENING)
        else:
            least = Correction(level=min(old.level, 0))
        level = max(new.level, least.level)
        corrections[name] = Correction(level=level, bar=max(new.level + new.bar, least.level + least.bar) - level)
    return corrections


def _correction(calibrator: Calibrator, z: Array) -> Correction:
    normal = NormalDist().inv_cdf
    level = float(np.quantile(z, 1 - _TAIL)) - normal(1 - _TAIL)
    rate = _RATES.get(tuple(calibrator.weights), _TAIL)
    shown = max(rate, _TAIL)  # further out, a site's few scores show nothing, and the tail is taken to be normal
    bar = float(np.quantile(z, 1 - shown)) + normal(1 - rate) - normal(1 - shown)
    return Correction(level=level, bar=bar - level - calibrator.bar_z)
