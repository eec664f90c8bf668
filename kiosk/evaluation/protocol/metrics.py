"""Error rates, as shares of 1, with intervals from resampling people."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kiosk.domain.signals import Array
from kiosk.evaluation.protocol.trials import Answers, Trial

RESAMPLES = 1000
_THRESHOLDS = 400


@dataclass(frozen=True)
class Truth:
    positions: Array  # (n,) the speaker's place in the gallery, or -1 for a stranger
    speakers: Array  # (n,) numbered from 0

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> "Truth":
        speakers = np.unique([trial.clip.person for trial in trials], return_inverse=True)[1]
        return cls(np.array([trial.position for trial in trials]), speakers)

    @cached_property
    def members(self) -> Array:
        return np.asarray(self.positions >= 0)

    def by_speaker(self, flags: Array) -> Array:
        """(..., n) flags to (people, ...) counts."""
        order = np.argsort(self.speakers, kind="stable")
        starts = np.searchsorted(self.speakers[order], np.arange(self.speakers.max() + 1))
        return np.asarray(np.add.reduceat(flags[..., order], starts, axis=-1, dtype=float).T)


@dataclass(frozen=True)
class Errors:
    """Flags for each threshold and trial, (K, n). The decision is made again at each threshold."""

    thresholds: Array
    let_in: Array  # a stranger
    turned_away: Array  # a member, named as nobody
    mistaken: Array  # a member, accepted as another

    @classmethod
    def at(cls, thresholds: Array, candidate: Array, accepted: Array, truth: Truth) -> "Errors":
        wrong = candidate != truth.positions
        return cls(thresholds, accepted & ~truth.members, ~accepted & truth.members, accepted & wrong & truth.members)

    @classmethod
    def sweep(cls, answers: Answers, truth: Truth, most: int = _THRESHOLDS) -> "Errors":
        scores = np.unique(answers.best[np.isfinite(answers.best)])
        scores = np.append(scores, np.nextafter(scores[-1], np.inf) if len(scores) else 0)

        def spread(first: int, last: int) -> Array:
            return np.asarray(np.linspace(first, last, min(last - first + 1, most)).round(), int)

        def among(chosen: Array) -> "Errors":
            return cls.at(scores[chosen], *answers.decide(scores[chosen, None])[1:], truth)

        coarse = spread(0, len(scores) - 1)
        # Finer where the two rates cross, or the step between thresholds would pass for errors.
        far, frr = among(coarse).rates(truth)
        crossing = int((frr >= far).argmax())
        return among(np.union1d(coarse, spread(coarse[max(crossing - 1, 0)], coarse[crossing])))

    def rates(self, truth: Truth) -> tuple[Array, Array]:
        """Strangers let in, and members not let in as themselves."""
        refused = (self.turned_away | self.mistaken).sum(axis=-1)
        return self.let_in.sum(axis=-1) / (~truth.members).sum(), refused / truth.members.sum()

    def paper_rates(self, truth: Truth) -> tuple[Array, Array]:
        """Erzin et al., eq. 22: a mistaken member is a false accept, and those are divided by all trials."""
        return (self.let_in | self.mistaken).mean(axis=-1), self.turned_away.sum(axis=-1) / truth.members.sum()

    def resampled_rates(self, truth: Truth, seed: int) -> tuple[Array, Array]:
        """(RESAMPLES, K) each. One seed draws the same people for every system, so differences are paired."""
        people = int(truth.speakers.max()) + 1
        draws = np.random.default_rng(seed).multinomial(people, np.full(people, 1 / people), RESAMPLES)
        sides = (self.let_in, ~truth.members), (self.turned_away | self.mistaken, truth.members)
        far, frr = (
            draws @ truth.by_speaker(bad) / (draws @ truth.by_speaker(of)).clip(1)[:, None] for bad, of in sides
        )
        return far, frr


def equal_error_rate(far: Array, frr: Array) -> Array:
    """Where the two curves, (..., K) by rising threshold, first cross; they start from accepting everyone."""
    edge = np.ones((*far.shape[:-1], 1))
    far, frr = np.concatenate([edge, far, 0 * edge], axis=-1), np.concatenate([0 * edge, frr, edge], axis=-1)
    after = (frr >= far).argmax(axis=-1)[..., None]
    (far0, frr0), (far1, frr1) = (
        [np.take_along_axis(r, at, -1)[..., 0] for r in (far, frr)] for at in (after - 1, after)
    )
    share = (far0 - frr0) / ((far0 - frr0) + (frr1 - far1))
    return np.asarray(far0 + share * (far1 - far0))


def equal_error_threshold(errors: Errors, truth: Truth) -> float:
    """The middle of the thresholds at which the worse of the two rates is least."""
    worse = np.maximum(*errors.rates(truth))
    return float(np.median(errors.thresholds[worse == worse.min()]))


def interval(draws: Array) -> tuple[float, float]:
    low, high = np.quantile(draws, [0.025, 0.975])
    return float(low), float(high)


@dataclass(frozen=True)
class Measurement:
    eer: float
    eer_draws: Array  # (RESAMPLES,)
    paper_eer: float
    curve: tuple[Array, Array]  # false accepts and false rejects, by threshold
    far: float  # these two at the default threshold
    frr: float
    genuine: int
    impostor: int
    mistaken: int
    failed_to_acquire: int


def measure(answers: Answers, truth: Truth, seed: int) -> Measurement:
    errors = Errors.sweep(answers, truth)
    score, candidate, accepted = answers.by_default()
    default = Errors.at(np.zeros(1), candidate, accepted, truth)
    far, frr = default.rates(truth)
    curve = errors.rates(truth)
    return Measurement(
        eer=float(equal_error_rate(*curve)),
        eer_draws=equal_error_rate(*errors.resampled_rates(truth, seed)),
        paper_eer=float(equal_error_rate(*errors.paper_rates(truth))),
        curve=curve,
        far=float(far),
        frr=float(frr),
        genuine=int(truth.members.sum()),
        impostor=int((~truth.members).sum()),
        mistaken=int(default.mistaken.sum()),
        failed_to_acquire=int((np.isinf(score) | answers.unusable).sum()),
    )
