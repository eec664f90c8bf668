import random
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kiosk.domain.challenge import enrolment_prompts
from kiosk.domain.errors import KioskError
from kiosk.liveness.digit_paths import STATES, DigitSearch
from kiosk.liveness.digits import Answer
from kiosk.text.numbers import parse_digits

seeds = st.integers(0, 2**32 - 1)


@given(seeds, st.sampled_from([0, 1e-9, 1, 1e6]), st.sampled_from([1, 2, 10**6]))
def test_whatever_is_heard_at_most_one_prompt_in_a_thousand_passes(seed, scale, levels):
    answer = Answer(scale * np.random.default_rng(seed).integers(levels, size=100_000), None, clarity=99)
    assert answer.passing().sum() <= (100 if scale and levels > 1 else 0)


def test_the_likeliest_string_passes_unless_the_sound_is_unclear_or_a_score_is_not_a_number():
    totals = np.random.default_rng(0).normal(size=100_000)
    totals[[3719, 3718]] = 1000, 100
    assert np.flatnonzero(Answer(totals, None, 20).passing()).tolist() == [3719]
    assert [Answer(totals, None, clarity).fits("03719") for clarity in (20, 0, np.nan)] == [True, False, False]
    totals[5] = np.nan
    assert not Answer(totals, None, 20).fits("03719")


@settings(max_examples=20)
@given(seeds)
def test_one_digit_scores_as_the_best_of_all_ways_to_share_out_the_frames(seed):
    rng, length = np.random.default_rng(seed), STATES + 3
    spoken, pause = rng.normal(size=(length, 10, STATES)), rng.normal(size=length)

    def total(digit, cuts):
        parts = np.split(np.arange(length), cuts)
        return (
            pause[parts[0]].sum()
            + pause[parts[-1]].sum()
            + sum(spoken[f, digit, s].sum() for s, f in enumerate(parts[1:-1]))
        )

    best = [max(total(digit, cuts) for cuts in combinations(range(length + 1), STATES + 1)) for digit in (0, 9)]
    assert DigitSearch(spoken, pause).each_digit(0, length)[[0, 9]] == pytest.approx(best)
    (path,) = DigitSearch(spoken, pause).paths(pause, [slice(1)], [1])
    assert np.where(
        path.state < STATES, spoken[np.arange(length), 0, path.state % STATES], pause
    ).sum() == pytest.approx(best[0])


def test_digits_are_found_with_or_without_a_pause_between_them():
    states = [*[STATES] * 4, *range(STATES), *np.repeat(range(STATES), 2), *[STATES] * 3, *range(STATES)]
    fits = 10.0 * np.eye(STATES + 1)[states]
    spoken = np.broadcast_to(fits[:, None, :STATES], (len(states), 2, STATES))
    (path,) = DigitSearch(spoken, fits[:, STATES]).paths(fits[:, STATES], [slice(None)] * 3, [3])
    assert [path.extent(place) for place in range(3)] == [(4, 14), (14, 34), (37, 47)]


@given(seeds)
def test_enrolment_asks_for_each_digit_three_times_in_six_strings(seed):
    prompts = enrolment_prompts(random.Random(seed))
    assert (list(map(len, prompts)), Counter("".join(prompts))) == ([5] * 6, dict.fromkeys("0123456789", 3))


@pytest.mark.parametrize("typed", ["03719", " 0 3 7 1 9", "0-3-7-1-9", "0,3,7,1,9", "٠٣٧١٩"])
def test_digits_are_read_as_people_type_them(typed):
    assert parse_digits(typed) == "03719"


@pytest.mark.parametrize("typed", ["", "3719", "037190", "0371x", "0371²"])
def test_anything_but_five_digits_is_refused(typed):
    with pytest.raises(KioskError, match="not 5 digits"):
        parse_digits(typed)
