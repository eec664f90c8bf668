"""Fitting the calibration to labelled scores. Each corpus counts the same, however large."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, median

import numpy as np

from kiosk.domain.errors import KioskError
from kiosk.domain.scores import EXPERTS, PHRASE_EXPERTS, UNKNOWN
from kiosk.domain.signals import Array
from kiosk.evaluation.conditions import CLEAN
from kiosk.evaluation.observations import Corpus
from kiosk.evaluation.protocol import ScoredRound, rounds, score_rounds
from kiosk.experts.panel import Panel
from kiosk.fusion.calibration import Calibration, Normal, Witness
from kiosk.fusion.safety import VERIFIER

# The share of impostors that each witness may support on its own. The built-in voice models cannot
# be held to less without turning away many members, which is why they are too weak for a lock.
_FACE_WITNESSES = {("face-net",): 0.002, ("face-texture",): 0.003}
_VOICE_WITNESSES = {("voice-net",): 0.003, ("A", "voice-gmm", "gmm-a"): 0.3, ("voice-gmm", "gmm-a"): 0.3}
_VERIFIER_FALSE_MATCH_RATE = 0.2
_FEWEST_REPEATS = 4
_FEWEST_MEMBERS = 20
_FEWEST_IMPOSTORS = 100
_QUANTILES = 5000
_TAIL_SHOWN_BY = 2000  # impostor scores


@dataclass(frozen=True)
class Comparisons:
    """One corpus's clean scores: a row for each probe against each person, a column for each expert."""

    members: Array
    impostors: Array
    same_phrase: bool

    @classmethod
    def of(cls, scored: Sequence[ScoredRound], same_phrase: bool) -> "Comparisons":
        rows, own = [np.zeros((0, len(EXPERTS)))], [np.zeros(0, bool)]
        for one in scored:
            for clip, scores in one.scores[CLEAN].items():
                blank = np.full(len(one.people), UNKNOWN)
                rows.append(np.stack([scores.gallery.get(name, blank) for name in EXPERTS], axis=1))
                own.append(np.array(one.people) == clip.person)
        table, member = np.vstack(rows), np.concatenate(own)
        return cls(table[member], table[~member], same_phrase)

    def by(self, experts: Sequence[str]) -> tuple[Array, Array] | None:
        """The rows in which all of these experts answered, if there are enough."""
        columns = [EXPERTS.index(name) for name in experts]
        members, impostors = (
            t[:, columns][(t[:, columns] > UNKNOWN).all(axis=1)] for t in (self.members, self.impostors)
        )
        return (members, impostors) if len(members) >= _FEWEST_MEMBERS and len(impostors) >= _FEWEST_IMPOSTORS else None


def compare(corpus: Corpus, panel: Panel) -> Comparisons:
    """Score a corpus with every expert. One whose people do not repeat their phrases is taken as free speech."""
    repeats = Counter((clip.person, clip.phrase) for clip in corpus.clips if clip.phrase)
    same_phrase = bool(repeats) and median(repeats.values()) >= _FEWEST_REPEATS
    return Comparisons.of(score_rounds(corpus, rounds(corpus.clips, same_phrase), panel, phrase=True), same_phrase)


def fit_members(corpora: Sequence[Comparisons]) -> dict[str, Normal]:
    """The μ and σ of Erzin's eq. 5, for each expert that has enough scores."""
    members = {}
    for name in EXPERTS:
        # A phrase expert is measured on free speech only if no corpus repeats a phrase for it.
        repeated = [corpus for corpus in corpora if corpus.same_phrase or name not in PHRASE_EXPERTS]
        if found := _scores(repeated, [name]) or _scores(corpora, [name]):
            own = _pooled([own for own, _ in found])
            members[name] = Normal(mean=own.mean(), spread=max(own.std(), 1e-6))
    return members


def fit_calibration(corpora: Sequence[Comparisons], background: str, base: Calibration) -> Calibration:
    """Whatever the corpora hold too few scores for stays as it is in `base`."""
    old = {tuple(w.weights): w for w in (*base.face, *base.voice)}

    def witness(experts: tuple[str, ...]) -> Witness:
        if found := _scores(corpora, experts):
            return _witness(experts, found)
        if experts not in old:
            raise KioskError(
                f"too few trials to calibrate {' with '.join(experts)}: it takes {_FEWEST_MEMBERS} of members and "
                f"{_FEWEST_IMPOSTORS} of impostors, from people with several clips each"
            )
        return old[experts]

    verifier = [
        float(np.quantile(others, 1 - _VERIFIER_FALSE_MATCH_RATE)) for _, others in _scores(corpora, [VERIFIER])
    ]
    pairs = [np.corrcoef(others.T)[0, 1] for _, others in _scores(corpora, ["face-net", "voice-net"])]
    return Calibration(
        background=background,
        members={**base.members, **fit_members(corpora)},
        face=tuple(map(witness, _FACE_WITNESSES)),
        voice=tuple(map(witness, _VOICE_WITNESSES)),
        correlation=max([*pairs, base.correlation]),
        verification_bar=max(verifier, default=base.verification_bar),
        tuning=base.tuning,
    )


def _scores(corpora: Sequence[Comparisons], experts: Sequence[str]) -> list[tuple[Array, Array]]:
    return [scores for corpus in corpora if (scores := corpus.by(experts))]


def _pooled(tables: Sequence[Array]) -> Array:
    """The same number of evenly spaced quantiles from each corpus."""
    return np.vstack([np.quantile(table, (np.arange(_QUANTILES) + 0.5) / _QUANTILES, axis=0) for table in tables])


def _witness(experts: tuple[str, ...], found: Sequence[tuple[Array, Array]]) -> Witness:
    """The mean of the experts' log-likelihood ratios, each between two normals as wide as its impostors.

    Unlike logistic regression this stays finite when members and impostors do not overlap. Experts on one
    modality are too alike, and the corpora too small, for fitted weights to beat equal ones.
    """
    member_mean, other_mean = (_pooled(side).mean(axis=0) for side in zip(*found, strict=True))
    variance = np.mean([others.var(axis=0) for _, others in found], axis=0)
    weights = ((member_mean - other_mean) / (variance + 1e-12) / len(experts)).clip(0)
    offset = -weights @ (member_mean + other_mean) / 2
    impostors = [others @ weights + offset for _, others in found]
    return Witness(
        weights=dict(zip(experts, weights, strict=True)),
        offset=offset,
        impostors=_upper_tail(impostors),
        bar=float(np.quantile(_pooled(impostors), 1 - (_FACE_WITNESSES | _VOICE_WITNESSES)[experts])),
    )


def _upper_tail(corpora: Sequence[Array]) -> Normal:
    """A normal distribution through the highest 99th percentile of any corpus.

    Its width is the corpora's average from there to the 99.9th; if none is large enough to show that, from the 90th.
    """
    z = NormalDist().inv_cdf
    large = [scores for scores in corpora if len(scores) >= _TAIL_SHOWN_BY]
    low, high = (0.99, 0.999) if large else (0.9, 0.99)
    width = np.mean([np.ptp(np.quantile(scores, [low, high])) for scores in large or corpora])
    spread = max(float(width) / (z(high) - z(low)), 1e-6)
    return Normal(mean=max(float(np.quantile(scores, 0.99)) for scores in corpora) - z(0.99) * spread, spread=spread)
