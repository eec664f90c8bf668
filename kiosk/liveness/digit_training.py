"""Digit models from a few strings of known digits, and from copies of them in hiss and babble."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from kiosk.domain.signals import SAMPLE_RATE, Array
from kiosk.features import cepstra
from kiosk.features.endpointing import loudness
from kiosk.liveness.digit_paths import STATES, DigitSearch
from kiosk.liveness.digits import DigitModels, digit_features
from kiosk.models.gmm import Gmm, fit_gmm

_PAUSE = 10 * STATES  # the label after the digits' states
_ALIGNMENTS = 4
_SHRINKAGE_FRAMES = 60
_SNRS_DB = ((60, 15), (10, 5), (0, -4))  # over the take, pauses too; each state has a Gaussian for each group
_FITTED_FRAMES = 4000
_VOICES = 6
_MISREAD_PAST_RANK = 2000  # of 100,000


def train_digits(readings: Sequence[tuple[str, Array]], phrases: Sequence[Array]) -> DigitModels:
    """Each reading is its digits and its (T, 26) log band energies; `phrases` are what may come before digits."""
    rng = np.random.default_rng(0)
    mels = [mel for _, mel in readings]
    labels = align(readings)
    noises = _noises(np.exp(np.vstack([mel[own < _PAUSE] for mel, own in zip(mels, labels, strict=True)])), rng)

    def copies(sources: Sequence[tuple[Array, Array | None]], snrs_db: Sequence[float]) -> Array:
        mixes = product(snrs_db, noises, sources)
        return np.vstack(
            [digit_features(_with_noise(mel, noise(len(mel)), snr), on) for snr, noise, (mel, on) in mixes]
        )

    groups = [
        copies([(mel, own < _PAUSE) for mel, own in zip(mels, labels, strict=True)], snrs_db) for snrs_db in _SNRS_DB
    ]
    repeated = np.resize(np.concatenate(labels), len(groups[0]))
    means, variances = (
        np.stack(part, axis=1)[:_PAUSE].reshape(_PAUSE * len(groups), -1)
        for part in zip(*(_gaussians(frames, repeated) for frames in groups), strict=True)
    )

    def mixture(frames: Array, components: int) -> Gmm:
        fitted = fit_gmm(rng.permutation(frames)[:_FITTED_FRAMES], components)
        return replace(fitted, variances=np.maximum(fitted.variances, 0.15 * variances.mean(axis=0)))

    rest = repeated == _PAUSE
    rest[[0, -1]] = True  # digits that fill their takes leave little else to learn a pause from
    repeats = 1 + 8 // rest.sum()  # a mixture needs more frames than it has components
    pause = mixture(np.tile(np.vstack([frames[rest] for frames in groups]), (repeats, 1)), 16)
    states = Gmm(np.full(len(means), 1 / len(groups), np.float32), means, variances)
    return DigitModels(
        states,
        pause,
        mixture(copies([(mel, None) for mel in phrases], np.ravel(_SNRS_DB).tolist()), 32) if phrases else pause,
    )


def misread(readings: Sequence[tuple[str, Array]]) -> int | None:
    """The index of a reading that seems not to hold its digits, or None. Each is tested with models of the others."""
    if not readings:
        return None
    features, labels, ranks = [digit_features(mel) for _, mel in readings], align(readings), []
    for index, (digits, mel) in enumerate(readings):
        others = (np.concatenate([*parts[:index], *parts[index + 1 :]]) for parts in (features, labels))
        means, variances = _gaussians(*others)
        pause = Gmm(np.ones(1), means[_PAUSE:], np.maximum(variances[_PAUSE:], 0.3 * variances.mean(axis=0)))
        answer = DigitModels(Gmm(np.ones(_PAUSE), means[:_PAUSE], variances[:_PAUSE]), pause, pause).hear(mel)
        ranks.append(np.inf if answer is None else (answer.totals >= answer.totals[int(digits)]).sum())
    return int(np.argmax(ranks)) if max(ranks) > _MISREAD_PAST_RANK else None


def align(readings: Sequence[tuple[str, Array]]) -> list[Array]:
    """For each reading, (T,) labels: `STATES` times the digit plus its state, or the pause (Viterbi training)."""
    features = [digit_features(mel) for _, mel in readings]
    digits = [np.array([int(digit) for digit in text]) for text, _ in readings]
    labels = [_first_guess(mel, said) for (_, mel), said in zip(readings, digits, strict=True)]
    for _ in range(_ALIGNMENTS):
        means, variances = _gaussians(np.vstack(features), np.concatenate(labels))
        # One variance for all states, or the first that fits well would draw every frame to itself.
        variances[:_PAUSE] = variances[:_PAUSE].mean(axis=0)
        variances[_PAUSE] = np.maximum(variances[_PAUSE], 0.3 * variances[0])
        model, labels = Gmm(np.ones(_PAUSE + 1), means, variances), []
        for frames, said in zip(features, digits, strict=True):
            scores = model.components(frames)
            pause = scores[:, _PAUSE]
            search = DigitSearch(scores[:, :_PAUSE].reshape(-1, 10, STATES), pause)
            (path,) = search.paths(pause, list(said[:, None]), [len(said)])
            labels.append(np.where(path.state < STATES, said[path.place] * STATES + path.state, _PAUSE))
    return labels


def _first_guess(mel: Array, digits: Array) -> Array:
    """The sound is cut at its longest pauses, or into equal parts where the digits run together."""
    loud = np.flatnonzero(loudness(cepstra.level_dbfs(mel)).loud)
    gaps = np.diff(loud)
    cuts = np.sort(np.argsort(-gaps, kind="stable")[: len(digits) - 1])
    words = np.split(loud, cuts + 1)
    lengths = [len(word) for word in words]
    if min(lengths) < 8 or max(lengths) > 0.45 * len(loud) or gaps[cuts].min() < 4:
        words = np.array_split(loud, len(digits))
    labels = np.full(len(mel), _PAUSE)
    for digit, word in zip(digits, words, strict=True):
        labels[word] = digit * STATES + np.arange(len(word)) * STATES // max(len(word), 1)
    return labels


def _gaussians(frames: Array, labels: Array) -> tuple[Array, Array]:
    """The mean and variance of each label's frames. Variances are drawn towards that of all digits' states."""
    members = np.eye(_PAUSE + 1, dtype=np.float32)[labels].T
    counts = members.sum(axis=1, keepdims=True)
    means = members @ frames / (counts + 1e-3)
    squares = (frames - means[labels]) ** 2
    pooled = squares[labels < _PAUSE].mean(axis=0) + 1e-3
    return means, (members @ squares + _SHRINKAGE_FRAMES * pooled) / (counts + _SHRINKAGE_FRAMES)


def _noises(speech: Array, rng: np.random.Generator) -> list[Callable[[int], Array]]:
    """Band energies of pink noise, and of three crowds made of the person's own (T, 26) speech."""
    spectrum = np.fft.rfft(rng.normal(size=10 * SAMPLE_RATE))
    pink = np.exp(cepstra.log_mel(np.fft.irfft(spectrum / np.sqrt(np.arange(len(spectrum)) + 500))))

    def stretch(source: Array, length: int) -> Array:
        return np.take(source, np.arange(length) + rng.integers(len(source)), axis=0, mode="wrap")

    def crowd(length: int) -> Array:
        voices = np.sum([stretch(speech, length) ** 0.7 for _ in range(_VOICES)], axis=0)
        return np.asarray(voices * rng.gamma(4, size=voices.shape))

    return [lambda length: stretch(pink, length), crowd, crowd, crowd]


def _with_noise(mel: Array, noise: Array, snr_db: float) -> Array:
    power = np.exp(mel)
    return np.asarray(np.log(power + noise * (power.mean() / noise.mean() * 10 ** (-snr_db / 10))))
