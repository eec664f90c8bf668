"""Speaker-dependent recognition of five digits, with models trained on the person's own readings in any language."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise

import numpy as np
from scipy.ndimage import maximum_filter1d

from kiosk.domain.challenge import LENGTH
from kiosk.domain.signals import Array
from kiosk.features.cepstra import deltas, level_dbfs, mfcc
from kiosk.features.endpointing import loudness
from kiosk.liveness.digit_paths import STATES, DigitSearch, Path
from kiosk.models.gmm import Gmm, log_sum_exp

# A sound can pass as one of its 80 likeliest strings at the end, or as its likeliest at one of 20 pauses on the way.
# That is at most 100 of the 100,000 prompts, which is the bound of 0.1 % on a lucky pass.
BEST_STRINGS, EARLY_ENDS = 80, 20
# The rest are set by hand, and no command fits them. They cannot raise that bound; `kiosk evaluate --challenge`
# measures the right answers that are refused with them.
_SHORTEST_WORD_FRAMES = 13
_FURTHEST_FROM_BEST = 400  # in log-likelihood; in clear speech, one wrong digit costs more
_LEAST_CLARITY = 1.5  # see `Answer.clarity`
_FIFTH_WORD_GAINS = 150  # log-likelihood over four words: splitting one of four gains up to 50, a real fifth about 500
_FLOOR = 0.06  # added to every band, as a share of the mean power
_BESIDE_FRAMES = 41  # the window around speech that counts towards normalising the features
_ONSET_FRAMES = 10  # before the first digit, which it may claim
_ANY_DIGITS = [slice(None)] * (LENGTH + 1)


def digit_features(mel: Array, speech: Array | None = None) -> Array:
    """(T, 39) cepstra c0 to c12 with both deltas, from (T, 26) log band energies. A noise floor is added first, so that
    clean and noisy speech look alike.

    They are normalised to zero mean and unit variance over the frames in and beside the (T,) mask `speech`, so that
    long pauses and a phrase do not shift them. If no mask is known yet, the loud frames serve.
    """
    speech = loudness(level_dbfs(mel)).loud if speech is None else speech
    counted = maximum_filter1d(speech, _BESIDE_FRAMES) if speech.any() else ~speech
    power = np.exp(mel)
    floored = np.log(power + _FLOOR * power[counted].mean())
    cepstra = np.column_stack([floored.mean(axis=1), mfcc(floored, 12)])
    speed = deltas(cepstra)
    frames = np.hstack([cepstra, speed, deltas(speed)])
    return np.asarray((frames - frames[counted].mean(axis=0)) / (frames[counted].std(axis=0) + 1e-3), np.float32)


@dataclass(frozen=True)
class Answer:
    """How well a sound fits each of the 100,000 digit strings. The prompt has no influence on the scores."""

    totals: Array  # (100,000,) the log-likelihood of every string
    spoken: Array  # (T,) the frames of the digits
    clarity: float  # for each frame, how much better the likeliest digits explain it than a pause or the phrase
    plain: bool = False  # they are the last five words, and each is of a word's length and loudness

    def passing(self) -> Array:
        """(100,000,) for each string, whether the sound would pass as a reading of it.

        The string must rank among the `BEST_STRINGS` likeliest, with ties counted against it; that alone bounds a lucky
        pass. It must also score near the best string, and the sound must be clearly digits.
        """
        last_out = np.partition(self.totals, -BEST_STRINGS - 1)[-BEST_STRINGS - 1]
        near = self.totals > self.totals.max() - _FURTHEST_FROM_BEST
        return np.asarray((self.totals > last_out) & near & (self.clarity > _LEAST_CLARITY))

    def fits(self, prompt: str) -> bool:
        return bool(self.passing()[int(prompt)])

    def is_plainly(self, prompt: str) -> bool:
        """Whether the digits are complete and the prompt is the single likeliest string, so that listening may stop."""
        return self.plain and (self.totals >= self.totals[int(prompt)]).sum() == 1 and self.clarity > _LEAST_CLARITY


@dataclass(frozen=True)
class _Word:
    start: int  # with its share of the pauses on either side
    stop: int
    spoken: slice
    scores: Array  # (10,)


@dataclass(frozen=True)
class DigitModels:
    states: Gmm  # the Gaussians of every state of every digit, in that order
    pause: Gmm
    phrase: Gmm  # whatever is said before the digits

    def hear(self, mel: Array, prompt: str | None = None) -> Answer | None:
        """The last five digits in the sound; None if it is too short to hold them.

        Noise can hide a soft digit, and pass for one elsewhere. So six are sought as well, and each left out in turn.
        `prompt` only says which five to mark as spoken, so that the voice is judged on the very frames that passed.
        """
        if len(mel) < (LENGTH + 1) * STATES:
            return None
        search, _, lead = self._search(digit_features(mel))
        rough = _words(search, *search.paths(lead, _ANY_DIGITS[:LENGTH], [LENGTH]))
        search, pause, lead = self._search(digit_features(mel, _frames_of(rough, len(mel))))
        fewer, *paths = search.paths(lead, _ANY_DIGITS, [LENGTH - 1, LENGTH, LENGTH + 1])
        five, six = (_words(search, path) for path in paths)
        choices = [five, *(six[:index] + six[index + 1 :] for index in range(len(six)))]

        def rest(words: Sequence[_Word]) -> Array:
            """(T,) the log-likelihood of each frame, were it not one of these digits."""
            return np.where(np.arange(len(mel)) < words[0].spoken.start, lead, pause)

        def totals(words: Sequence[_Word]) -> Array:
            outside = rest(words).sum(dtype=float) - sum(rest(words)[w.start : w.stop].sum(dtype=float) for w in words)
            return np.asarray(outside + reduce(np.add.outer, [word.scores for word in words]).ravel())

        tables = list(map(totals, choices))
        best = int(np.argmax([table.max() for table in tables]))
        said = _frames_of(choices[best], len(mel))
        gain = tables[best].max() - np.where(said, lead, rest(choices[best])).sum(dtype=float)
        marked = best if prompt is None else int(np.argmax([table[int(prompt)] for table in tables]))
        loud = loudness(level_dbfs(mel)).loud
        heard_out = not loud[choices[best][-1].stop :].any()
        complete = paths[0].log_likelihood - fewer.log_likelihood > _FIFTH_WORD_GAINS
        plain = (
            heard_out
            and complete
            and all(
                word.spoken.stop - word.spoken.start >= _SHORTEST_WORD_FRAMES and loud[word.spoken].any()
                for word in choices[best]
            )
        )
        return Answer(
            reduce(np.maximum, tables), _frames_of(choices[marked], len(mel)), float(gain / said.sum()), plain
        )

    def _search(self, frames: Array) -> tuple[DigitSearch, Array, Array]:
        """The search over (T, 39) frames, with their (T,) log-likelihoods as a pause, and as pause or phrase."""
        pause = self.pause.log_likelihood(frames)
        gaussians = self.states.components(frames).reshape(len(frames), 10, STATES, -1)
        spoken = log_sum_exp(np.ascontiguousarray(np.moveaxis(gaussians, -1, 0)), axis=0)
        return DigitSearch(spoken, pause), pause, np.maximum(pause, self.phrase.log_likelihood(frames))


def _words(search: DigitSearch, path: Path) -> list[_Word]:
    """Where the path's digits lie, whichever they are, and how well each digit fits in each place."""
    extents = [path.extent(place) for place in range(path.place[-1] + 1)]
    between = [(stop + start) // 2 for (_, stop), (start, _) in pairwise(extents)]
    cuts = [max(extents[0][0] - _ONSET_FRAMES, 0), *between, len(path.place)]
    return [
        _Word(start, stop, slice(*extent), search.each_digit(start, stop))
        for (start, stop), extent in zip(pairwise(cuts), extents, strict=True)
    ]


def _frames_of(words: Sequence[_Word], length: int) -> Array:
    frames = np.zeros(length, bool)
    for word in words:
        frames[word.spoken] = True
    return frames
