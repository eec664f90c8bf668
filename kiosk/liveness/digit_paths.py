"""Viterbi search through a string of digits: whatever comes first, then each digit with a pause after it.

A state is entered once and then held, so its best score at every frame is a running maximum over the frame of entry.
The search therefore steps from state to state, and takes all frames at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kiosk.domain.signals import Array

STATES = 10  # of a digit; one more stands for the pause after it


@dataclass(frozen=True)
class Path:
    """For each frame, (T,). Before the first digit the place is -1."""

    place: Array
    state: Array
    log_likelihood: float  # of all the frames

    def extent(self, place: int) -> tuple[int, int]:
        """The frames of one digit, without its pause."""
        frames = np.flatnonzero((self.place == place) & (self.state < STATES))
        return int(frames[0]), int(frames[-1]) + 1


class DigitSearch:
    """Log-likelihoods: `spoken` is (T, 10, STATES) and `pause` (T,). Column t of a score covers the frames before t."""

    def __init__(self, spoken: Array, pause: Array) -> None:
        self._spoken, self._pause = _summed(spoken.transpose(2, 1, 0)), _summed(pause)

    def paths(self, lead: Array, places: Sequence[Array | slice], counts: Sequence[int]) -> list[Path]:
        """The best path through each count of places. `places` has the digits that each may hold.

        T must be at least `STATES` for each place.
        """
        leaving, steps = _summed(lead), []
        for choices in places:
            entries, score = [], leaving
            for sums in (*self._spoken[:, choices], self._pause):
                entries.append(score - sums)
                unpaused, score = score, _held(entries[-1], sums)
            ends = np.stack([unpaused, score], axis=1)
            steps.append((entries, ends))
            leaving = ends.max(axis=(0, 1))
        return [_traced(steps[:count], len(lead)) for count in counts]

    def each_digit(self, start: int, stop: int) -> Array:
        """(10,) how well each digit alone, with a pause on either side, explains these frames."""
        pause = self._pause[start : stop + 1]
        score = pause - pause[0]
        for sums in self._spoken[:, :, start : stop + 1]:
            score = _held(score - sums, sums)
        return np.asarray((score - pause).max(axis=1) + pause[-1])


def _summed(scores: Array) -> Array:
    sums = np.zeros((*scores.shape[:-1], scores.shape[-1] + 1))
    np.cumsum(scores, axis=-1, dtype=float, out=sums[..., 1:])
    return sums


def _held(entries: Array, sums: Array) -> Array:
    """The score after at least one frame in a state."""
    score = np.full(entries.shape, -np.inf)
    np.maximum.accumulate(entries[..., :-1], axis=-1, out=score[..., 1:])
    score += sums
    return score


def _traced(steps: Sequence[tuple[list[Array], Array]], length: int) -> Path:
    best = float(steps[-1][1][..., length].max())
    path, stop = Path(np.full(length, -1), np.full(length, STATES), best), length
    for place, (entries, ends) in reversed(list(enumerate(steps))):
        choice, paused = divmod(int(ends[..., stop].argmax()), 2)
        for state in reversed(range(STATES + paused)):
            start = int(entries[state][choice, :stop].argmax())
            path.place[start:stop], path.state[start:stop], stop = place, state, start
    return path
