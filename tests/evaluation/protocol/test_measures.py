from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from kiosk.domain.errors import KioskError
from kiosk.domain.scores import Scores
from kiosk.evaluation.protocol.conditions import CLEAN, Condition, noise_for, spoil_sound
from kiosk.evaluation.protocol.folds import ScoredRound, galleries, rounds, set_background_apart
from kiosk.evaluation.protocol.manifest import Clip
from kiosk.evaluation.protocol.metrics import Errors, Truth, interval, measure
from kiosk.evaluation.protocol.trials import Answers
from kiosk.evaluation.studies.closed_set import closed_set
from kiosk.evaluation.studies.reliability import ReliabilityStudy

labels = st.lists(st.tuples(st.sampled_from("abcdefg"), st.sampled_from("xy"), st.sampled_from("123")), max_size=60)


def clips_of(rows, **more):
    return [Clip(Path(f"{index:03}"), *row, **more) for index, row in enumerate(rows)]


@given(labels, st.booleans())
def test_no_clip_or_session_is_on_both_sides_and_no_clip_is_tested_twice(rows, phrase):
    clips = clips_of(rows)
    divisions = rounds(clips, phrase)
    assert divisions == rounds(clips[::-1], phrase)
    tested = [clip for one in divisions for clip in one.probes]
    assert len(tested) == len(set(tested))
    for one in divisions:
        enrolled = [clip for own in one.enrolments.values() for clip in own]
        assert not set(enrolled) & {clip for other in divisions if other.turn == one.turn for clip in other.probes}
        assert not phrase or len({clip.phrase for clip in (*enrolled, *one.probes)}) == 1
        for person, own in one.enrolments.items():
            sittings = {c.session for c in clips if c.person == person and (not phrase or c.phrase == own[0].phrase)}
            probed = {clip.session for clip in one.probes if clip.person == person}
            assert len(sittings) == 1 or not probed & {clip.session for clip in own}


@given(st.integers(2, 30), st.integers(0, 99))
def test_everyone_is_a_member_in_some_folds_and_a_stranger_in_others(count, seed):
    folds = galleries(rounds(clips_of([(f"p{n}",) for n in range(count)] * 2), False), seed)
    assert all(0 < sum(f"p{n}" in fold for fold in folds) < len(folds) for n in range(count))


def test_a_corpus_with_its_own_split_keeps_it():
    rows = [("a", "", "", "enroll"), ("a", "", "", "test"), ("b", "", "", "test"), ("c", "", "", "background")]
    clips = clips_of(rows)
    (one,) = rounds(clips, False)
    assert (one.enrolments, one.probes, galleries([one], 0)) == ({"a": clips[:1]}, clips[1:3], [{"a"}])
    with pytest.raises(KioskError, match="a is both"):
        set_background_apart(clips_of([*rows, ("a", "", "", "background")]), 0)


def answers(scores, candidates, threshold=0.5):
    return Answers(np.array(scores, float)[:, None], np.array(candidates)[:, None], (), threshold)


def test_rates_by_hand_ours_and_the_papers():
    # Four members: right, refused, mistaken, unreadable. Two strangers: let in, refused.
    truth = Truth(np.array([0, 0, 1, 1, -1, -1]), np.arange(6))
    said = answers([0.9, 0.2, 0.8, -np.inf, 0.6, 0.1], [0, 0, 0, -1, 1, 1])
    found = measure(said, truth, seed=0)
    assert (found.far, found.frr, found.mistaken, found.failed_to_acquire) == (1 / 2, 3 / 4, 1, 1)
    assert Errors.at(np.zeros(1), *said.by_default()[1:], truth).paper_rates(truth) == (2 / 6, 2 / 4)


@pytest.mark.parametrize("separation", [0, 2, 30])
def test_the_equal_error_rate_of_two_normals_is_the_textbooks_and_inside_its_interval(separation):
    rng, member = np.random.default_rng(0), np.arange(20_000) % 2 == 0
    truth = Truth(np.where(member, 0, -1), np.arange(20_000) // 200)
    found = measure(answers(rng.normal(separation * member), np.zeros(20_000, int)), truth, seed=0)
    assert found.eer == pytest.approx(norm.cdf(-separation / 2), abs=0.01)
    low, high = interval(found.eer_draws)
    assert low <= found.eer <= high < low + 0.03


def test_a_cascade_decides_again_at_each_threshold():
    said = Answers(np.array([[0.5, 0.9, 0.1]]), np.array([[0, 1, 2]]), (0.3, 0.3), 0.5)
    assert said.decide(np.array([[0.1], [0.4], [0.7]]))[1].ravel().tolist() == [0, 1, 2]


def test_identification_followed_by_verification_by_hand():
    clips = clips_of([("a",)] * 4)
    rows = [([2, 1], [5, 0]), ([2, 1], [0.5, 0]), ([1, 2], [4, 3]), ([1, 2], [6, 0])]
    scores = {c: Scores({"s-id": np.array(i), "s": np.array(v)}, {}) for c, (i, v) in zip(clips, rows, strict=True)}
    found = closed_set([ScoredRound(0, ["a", "b"], clips, {CLEAN: scores}, {})], CLEAN, "s", bar=1)
    assert (found.identification_error, found.correct, found.inconclusive, found.wrong) == (0.5, 0.25, 0.5, 0.25)
    assert (found.claims, found.verification_eer) == (8, 0.25)


def test_pairs_of_a_right_and_a_wrong_classifier_by_hand():
    true = np.array([[True, False, False], [True, True, True]])
    study = ReliabilityStudy(
        np.array([[0.3, 0.2, 0.5], [0.1, 0.2, 0.7]]), np.array([[0.9, 0.2, 0.5], [0, 0, 0]]), true, true
    )
    assert (study.pairs.sum(), study.wins(study.reliability), study.wins(study.confidence)) == (2, 1, 2)


@given(st.floats(-10, 40))
def test_noise_is_added_at_the_ratio_asked_for(snr_db):
    rng = np.random.default_rng(0)
    speech = rng.normal(0, 0.1, 5000)
    assert 10 * np.log10(speech.var() / noise_for(speech, rng.normal(0, 3, 700), snr_db, rng).var()) == pytest.approx(
        snr_db, abs=1e-3
    )


def test_noise_in_bursts_leaves_the_rest_of_the_speech_alone():
    rng = np.random.default_rng(0)
    speech = rng.normal(0, 0.1, 3000)
    assert (
        spoil_sound(speech, 1000, rng.normal(size=700), Condition(snr_db=0, bursts=True), rng) != speech
    ).mean() == pytest.approx(0.4, abs=0.01)
