"""Fitting the calibration to labelled scores. Each corpus counts the same, however large."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from scipy.optimize import lsq_linear

from kiosk.decision.calibration import Calibration, Calibrator
from kiosk.decision.policy import VERIFIER
from kiosk.domain.errors import KioskError
from kiosk.domain.quality import FAULTS, PICTURE_FAULTS, SOUND_FAULTS
from kiosk.domain.signals import Array
from kiosk.experts.catalogue import CATALOGUE, EXPERTS, PHRASE_EXPERTS, network_identities
from kiosk.experts.entry import Modality
from kiosk.liveness.lip_sync import Synchrony
from kiosk.models.normal import Normal
from kiosk.training.comparisons import FEWEST_IMPOSTORS, FEWEST_MEMBERS, Comparisons, LabelledScores


@dataclass(frozen=True)
class Recipe:
    """What a calibrator is made of, and the targets to which it is fitted."""

    experts: tuple[str, ...]
    false_match_rate: float  # the share of impostors' comparisons that may pass the modality's own threshold
    cohort_share: float = 0  # these two are copied to the `Calibrator`
    lowest_bar: float = 1


# The targets are set by hand, with the results on javanese-av in view. The built-in voice models cannot meet a lower
# false match rate without rejecting many members, which is why they are too weak for a lock. Noise may lower a voice's
# threshold. Nothing lowers a face's, or an impostor could pass it out of focus.
FACE_RECIPES = (
    Recipe(("face-net",), false_match_rate=0.002),
    Recipe(("face-texture", "face-pattern"), false_match_rate=0.003, cohort_share=0.6),
)
VOICE_RECIPES = (
    Recipe(("voice-net",), false_match_rate=0.015, cohort_share=0.6, lowest_bar=0.6),
    Recipe(("A", "voice-gmm", "gmm-a"), false_match_rate=0.3, cohort_share=0.6, lowest_bar=0.6),
    Recipe(("voice-gmm", "gmm-a"), false_match_rate=0.3, cohort_share=0.6, lowest_bar=0.6),
)
_VERIFIER_FALSE_MATCH_RATE = 0.2
_QUANTILES = 5000
_TAIL_SHOWN_BY = 2000  # impostors' scores that a corpus needs to show its 99.9th percentile
_TAIL_WEIGHT = 0.998
_REWEIGHTINGS = 12
_RIDGE = 0.05  # a fault that varies by less than this in the corpora gets little slope


def fit_members(corpora: Sequence[Comparisons]) -> dict[str, Normal]:
    """The μ and σ of Erzin's eq. 5, for each expert that has enough scores. A fault can only lower μ."""
    members = {}
    for name in EXPERTS:
        # A phrase expert is measured on free speech only if no corpus repeats a phrase for it.
        repeated = [corpus for corpus in corpora if corpus.same_phrase or name not in PHRASE_EXPERTS]
        if found := samples(repeated, [name]) or samples(corpora, [name]):
            members[name] = _normal([own for own, _ in found], _faults_of(name), steepest_rise=0)
    return members


def fit_sigmoids(corpus: Comparisons, calibration: Calibration) -> Calibration:
    """A copy whose μ and σ (Erzin's eq. 5) are those of this corpus, for each expert that has enough scores in it.

    Pooled over corpora, σ also measures how cameras differ, and the sigmoid grows so flat that impostors score nearly
    as high as members. The slopes stay, since a corpus need not vary every quality measure. So does the μ of an expert
    that a calibrator uses, since the evidence of face and voice rests on it.
    """
    in_evidence = {name for calibrator in (*calibration.face, *calibration.voice) for name in calibrator.weights}
    members = {**calibration.members, **fit_members([corpus])}  # the loop leaves those that had no sigmoid as here
    for name, old in calibration.members.items():
        if name in EXPERTS and (found := corpus.by([name])):
            scores = faultless(found[0], dict(old.slopes))
            mean = old.mean if name in in_evidence else scores.mean()
            spread = np.sqrt(np.mean((scores - mean) ** 2))
            members[name] = Normal(mean=mean, spread=max(spread, 1e-6), slopes=old.slopes)
    return calibration.model_copy(update={"members": members})


def fit_synchrony(corpora: Sequence[tuple[LabelledScores, LabelledScores]]) -> Synchrony:
    live, dubbed = (_normal(side, FAULTS, steepest_rise=0) for side in zip(*corpora, strict=True))
    return Synchrony(live=live, dubbed=dubbed)


def fit_calibration(corpora: Sequence[Comparisons], background: str, base: Calibration) -> Calibration:
    """Fit every calibrator and each expert's mated scores. Whatever has too few scores stays as in `base`."""
    old = {tuple(w.weights): w for w in (*base.face, *base.voice)}

    def calibrator(recipe: Recipe) -> Calibrator:
        if (kept := old.get(recipe.experts)) and kept.across_sittings:  # it owes nothing to the background
            return kept
        if found := samples(corpora, recipe.experts):
            return _calibrator(recipe, found)
        if kept := old.get(recipe.experts) or old.get(recipe.experts[:1]):
            return kept
        raise KioskError(
            f"too few trials to calibrate {' with '.join(recipe.experts)}: it takes {FEWEST_MEMBERS} of members and "
            f"{FEWEST_IMPOSTORS} of impostors, from people with several clips each"
        )

    across_sittings = {name: base.members[name] for names, w in old.items() if w.across_sittings for name in names}
    verifier = [np.quantile(o.scores, 1 - _VERIFIER_FALSE_MATCH_RATE) for _, o in samples(corpora, [VERIFIER])]
    return Calibration(
        background=background,
        networks=network_identities(),
        members={**base.members, **fit_members(corpora), **across_sittings},
        face=tuple(map(calibrator, FACE_RECIPES)),
        voice=tuple(map(calibrator, VOICE_RECIPES)),
        synchrony=base.synchrony,
        verification_bar=max(map(float, verifier), default=base.verification_bar),
        tuning=base.tuning,
    )


def samples(corpora: Sequence[Comparisons], experts: Sequence[str]) -> list[tuple[LabelledScores, LabelledScores]]:
    """The mated and the impostors' scores of these experts, from each corpus that has enough of both."""
    return [found for corpus in corpora if (found := corpus.by(experts))]


def faultless(sample: LabelledScores, slopes: dict[str, float]) -> Array:
    """(n,) the first column's scores, with the fitted effect of their quality loss removed."""
    return np.asarray(sample.scores[:, 0] - Normal(mean=0, spread=1, slopes=slopes).means_at(sample.faults))


def upper_tail(corpora: Sequence[Array]) -> Normal:
    """A normal distribution through the highest 99th percentile of any corpus.

    Its width is the corpora's average from there to the 99.9th; if none is large enough to show that, from the 90th.
    """
    z = NormalDist().inv_cdf
    large = [scores for scores in corpora if len(scores) >= _TAIL_SHOWN_BY]
    low, high = (0.99, 0.999) if large else (0.9, 0.99)
    width = np.mean([np.ptp(np.quantile(scores, [low, high])) for scores in large or corpora])
    spread = max(float(width) / (z(high) - z(low)), 1e-6)
    return Normal(mean=max(float(np.quantile(scores, 0.99)) for scores in corpora) - z(0.99) * spread, spread=spread)


def _faults_of(expert: str) -> Sequence[str]:
    """The quality measures that may move an expert's scores. Lips are scored during speech, so noise counts too."""
    return {Modality.FACE: PICTURE_FAULTS, Modality.VOICE: SOUND_FAULTS}.get(CATALOGUE[expert].modality, FAULTS)


def _slopes(
    corpora: Sequence[LabelledScores], faults: Sequence[str], steepest_rise: float, upper: float = 0.5
) -> dict[str, float]:
    """How far each quality measure moves the scores, with no slope above `steepest_rise`.

    A ridge regression within each corpus, so that a difference between corpora is not blamed on quality. Scores above
    the line have the weight `upper` and the rest its complement, so near 1 the line follows the upper tail.
    """
    columns = [FAULTS.index(name) for name in faults]
    tables = [np.column_stack([sample.scores[:, 0], sample.faults[:, columns]]) for sample in corpora]
    weights = [np.ones(len(table)) for table in tables]
    ridge = np.column_stack([np.zeros(len(columns)), _RIDGE * np.eye(len(columns))])
    for _ in range(_REWEIGHTINGS):
        centred = [table - np.average(table, axis=0, weights=w) for table, w in zip(tables, weights, strict=True)]
        scaled = (
            table * np.sqrt(w / w.sum() / len(tables))[:, None] for table, w in zip(centred, weights, strict=True)
        )
        rows = np.vstack([*scaled, ridge])
        slopes = lsq_linear(rows[:, 1:], rows[:, 0], (-np.inf, steepest_rise), method="bvls").x
        weights = [np.where(table[:, 0] > table[:, 1:] @ slopes, upper, 1 - upper) for table in centred]
    return {name: float(slope) for name, slope in zip(faults, slopes, strict=True) if slope}


def _normal(corpora: Sequence[LabelledScores], faults: Sequence[str], steepest_rise: float) -> Normal:
    slopes = _slopes(corpora, faults, steepest_rise)
    scores = _pooled([faultless(sample, slopes) for sample in corpora])
    return Normal(mean=scores.mean(), spread=max(scores.std(), 1e-6), slopes=slopes)


def _pooled(tables: Sequence[Array]) -> Array:
    """The same number of evenly spaced quantiles from each corpus."""
    return np.concatenate([np.quantile(table, (np.arange(_QUANTILES) + 0.5) / _QUANTILES, axis=0) for table in tables])


def _calibrator(recipe: Recipe, found: Sequence[tuple[LabelledScores, LabelledScores]]) -> Calibrator:
    """The mean of the experts' log-likelihood ratios, each between two normals as wide as its impostors.

    Unlike logistic regression this stays finite when members and impostors do not overlap. Experts on one
    modality are too alike, and the corpora too small, for fitted weights to beat equal ones.
    """
    member_mean, other_mean = (_pooled([s.scores for s in side]).mean(axis=0) for side in zip(*found, strict=True))
    variance = np.mean([others.scores.var(axis=0) for _, others in found], axis=0)
    weights = ((member_mean - other_mean) / (variance + 1e-12) / len(recipe.experts)).clip(0)
    offset = -weights @ (member_mean + other_mean) / 2
    summed = [LabelledScores(others.scores @ weights[:, None] + offset, others.faults) for _, others in found]
    slopes = _slopes(summed, _faults_of(recipe.experts[0]), np.inf, _TAIL_WEIGHT)
    impostors = [faultless(sample, slopes) for sample in summed]
    tail = upper_tail(impostors)
    return Calibrator(
        weights=dict(zip(recipe.experts, weights, strict=True)),
        offset=offset,
        impostors=tail.model_copy(update={"slopes": slopes}),
        bar=float(np.quantile(_pooled(impostors), 1 - recipe.false_match_rate)),
        tail_offset=tail.mean - _pooled(impostors).mean(),
        lowest_bar=recipe.lowest_bar,
        cohort_share=recipe.cohort_share,
    )
