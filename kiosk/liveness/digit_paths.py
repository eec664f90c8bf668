"""Viterbi search through a string of digits: whatever comes first, then each digit with a pause after it."""

from dataclasses import dataclass

import numpy as np

from kiosk.domain.signals import Array

STATES = 10  # of a digit; one more stands for the pause after it
_NEVER = -1e30


@dataclass(frozen=True)
class Path:
    """For each frame, (T,). Before the first digit the place is -1."""

    place: Array
    state: Array

    def extent(self, place: int) -> tuple[int, int]:
        """The frames of one digit, without its pause."""
        frames = np.flatnonzero((self.place == place) & (self.state < STATES))
        return int(frames[0]), int(frames[-1]) + 1


def best_path(lead: Array, spoken: Array, pause: Array) -> Path:
    """Log-likelihoods: `spoken` is (T, places, choices, STATES), the others (T,). T is at least places x STATES."""
    length, places, choices, _ = spoken.shape
    alpha = np.full((places, choices, STATES + 1), _NEVER)
    arriving = np.empty_like(alpha)
    moved = np.empty((length, *alpha.shape), bool)
    exits = np.empty((length, places), int)  # the choice and state by which each place was best left
    before = np.concatenate([[0], np.cumsum(lead, dtype=float)])
    leaving = np.full(places, _NEVER)
    for t in range(length):
        arriving[..., 1:] = alpha[..., :-1]
        arriving[0, :, 0], arriving[1:, :, 0] = before[t], leaving[:-1, None]
        np.greater(arriving, alpha, out=moved[t])
        np.maximum(arriving, alpha, out=alpha)
        alpha[..., :STATES] += spoken[t]
        alpha[..., STATES] += pause[t]
        ends = alpha[..., -2:].reshape(places, -1)
        exits[t], leaving = ends.argmax(axis=1), ends.max(axis=1)

    path = Path(np.full(length, -1), np.full(length, STATES))
    t = length - 1
    for place in reversed(range(places)):
        choice, paused = divmod(int(exits[t, place]), 2)
        state = STATES - 1 + paused
        while state >= 0:
            path.place[t], path.state[t] = place, state
            state -= int(moved[t, place, choice, state])
            t -= 1
    return path


def each_digit(spoken: Array, pause: Array) -> Array:
    """(10,) how well each digit alone, with a pause on either side, explains (T, 10, STATES) log-likelihoods."""
    quiet = np.broadcast_to(pause[:, None, None], (*spoken.shape[:2], 1))
    alpha = np.full((spoken.shape[1], STATES + 2), _NEVER)
    alpha[:, 0] = 0
    for frame in np.concatenate([quiet, spoken, quiet], axis=2):
        alpha[:, 1:] = np.maximum(alpha[:, 1:], alpha[:, :-1])
        alpha += frame
    return np.asarray(alpha[:, -2:].max(axis=1))
