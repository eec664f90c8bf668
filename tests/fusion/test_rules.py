import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import norm

from kiosk.experts.classifiers import parse_rule
from kiosk.fusion import time_weights
from kiosk.fusion.opinion import Opinion, reliabilities, sigmoid
from kiosk.fusion.rules import cascade, line_up, verdict
from kiosk.fusion.tuning import Tuning

RULES = ["product", "max", "modified-max", "rws", "fixed-cascade", "adaptive-cascade", "A ⊕ F ⊕ ALms", "A → F"]
seeds, sizes, rules = st.integers(0, 10**6), st.integers(1, 40), st.sampled_from(RULES)


def opinions(**scores):
    return {name: Opinion(name, np.array(row), np.zeros(1)) for name, row in scores.items()}


def random_opinions(seed, size):
    rng = np.random.default_rng(seed)
    return {name: Opinion(name, rng.random(size) ** 3, rng.random(3) ** 5) for name in ("A", "F", "ALms")}


def ruling(rule, experts, tau=0.5, **tuning):
    return verdict(line_up(parse_rule(rule), experts, Tuning(**tuning)), tau)


def test_the_sigmoid_is_equation_5():
    scores = np.array([-1e4, 0, 7, 10, 1e4])
    np.testing.assert_allclose(sigmoid(scores, mean=10, spread=3), expit((scores - 10) / 3 + 1))
    assert sigmoid(np.array([-np.inf]), 10, 3) == 0


def test_reliability_is_equations_10_to_12():
    clear, unclear = math.exp(1.7) + math.exp(-0.45) - 2, math.exp(0.6) + math.exp(0.65) - 2
    found = reliabilities(list(opinions(A=[0.1, 0.9], F=[0.5, 0.4]).values()), kappa=1.25)
    np.testing.assert_allclose(found, np.array([clear, unclear]) / (clear + unclear))


def test_in_a_gallery_of_one_the_cohort_is_the_runner_up():
    assert Opinion("A", np.array([0.8]), np.array([0.1, 0.3])).margin == pytest.approx(0.5)
    assert Opinion("A", np.array([0.2]), np.array([0.1, 0.3])).margin == 0


def test_the_product_rule_averages_and_rws_weighs_by_reliability():
    experts = opinions(A=[0.1, 0.9], F=[0.5, 0.4])
    np.testing.assert_allclose(ruling("A + F", experts).decider.gallery, [0.3, 0.65])
    a, f = math.exp(1.7) + math.exp(0.65 - 1.7) - 2, math.exp(0.6) + math.exp(0.65 - 0.6) - 2
    np.testing.assert_allclose(
        ruling("A & F", experts).decider.gallery, [(0.1 * a + 0.5 * f) / (a + f), (0.9 * a + 0.4 * f) / (a + f)]
    )


def test_the_max_rule_hears_the_highest_score_and_the_modified_one_a_strong_reject():
    experts = opinions(A=[0.6, 0.1], F=[0.05, 0.01])
    assert [(r.decider.name, r.accepted) for r in (ruling("A | F", experts), ruling("A * F", experts))] == [
        ("A", True),
        ("F", False),
    ]


@pytest.mark.parametrize(
    ("best", "decider"),
    [
        ([0.85, 0.99, 0.0], 0),
        ([0.1, 0.99, 1.0], 0),
        ([0.6, 0.75, 1.0], 1),
        ([0.6, 0.6, 0.1], 2),
        ([0.75, 0.6, 0.55], 0),
    ],
)
def test_the_first_confident_classifier_decides_or_else_the_most_confident(best, decider):
    assert cascade(np.array(best), 0.5, (0.3, 0.2)) == decider


def test_the_adaptive_cascade_asks_by_reliability_and_the_fixed_one_as_written():
    experts = opinions(A=[0.85, 0.84], F=[0.1, 0.9])
    assert [o.name for o in ruling("A o F", experts).asked] == ["A"]
    assert [o.name for o in ruling("A @ F", experts).asked] == ["F"]


def test_only_the_three_most_reliable_are_asked():
    experts = opinions(A=[0.7, 0], F=[0.72, 0], ALms=[0.74, 0], L=[0.15, 0])
    assert [o.name for o in ruling("L @ A @ F @ ALms", experts).asked] == ["ALms", "F", "A"]


def test_identification_then_verification_judges_only_the_one_identified():
    result = ruling("A > F", opinions(A=[0.9, 0.8], F=[0.2, 0.95]))
    assert (result.decider.candidate, result.decider.best, result.accepted) == (0, 0.2, False)


@given(seeds, sizes, st.floats(0.05, 2))
def test_reliabilities_are_weights_that_add_up_to_one(seed, size, kappa):
    found = reliabilities(list(random_opinions(seed, size).values()), kappa)
    assert (found > 0).all()
    assert found.sum() == pytest.approx(1)


@given(seeds, sizes, rules, st.floats(0, 1))
def test_the_order_of_people_does_not_matter_in_a_gallery_of_any_size(seed, size, rule, tau):
    experts, order = random_opinions(seed, size), np.random.default_rng(seed).permutation(size)
    shuffled = {name: Opinion(name, o.gallery[order], o.cohort) for name, o in experts.items()}
    first, second = ruling(rule, experts, tau), ruling(rule, shuffled, tau)
    assert (first.accepted, first.decider.name) == (second.accepted, second.decider.name)
    assert first.decider.candidate == order[second.decider.candidate]
    assert 0 <= first.decider.best <= 1


@given(seeds, sizes, st.sampled_from("+&|*o@"), st.integers(0, 3), st.floats(0, 1))
def test_an_abstaining_expert_changes_nothing(seed, size, operator, place, tau):
    experts, names = random_opinions(seed, size), ["A", "F", "ALms"]
    without = ruling(f" {operator} ".join(names), experts, tau)
    names.insert(place, "L")
    within = ruling(f" {operator} ".join(names), experts, tau)
    assert without.accepted == within.accepted
    np.testing.assert_array_equal(without.decider.gallery, within.decider.gallery)


def test_combinations_that_abstentions_reduce_to_one_expert_count_once():
    assert [o.name for o in line_up(parse_rule("adaptive-cascade"), opinions(F=[0.4]), Tuning()).opinions] == ["F"]
    assert line_up(parse_rule("adaptive-cascade"), {}, Tuning()) is None


def test_coverage_is_the_likelihood_of_the_means_under_the_windows_gaussian():
    rng = np.random.default_rng(0)
    frames, means, weights = rng.normal(size=(200, 3)), rng.normal(size=(4, 3)), rng.dirichlet(np.ones(4))
    window = frames[75:126]
    expected = np.exp(
        weights @ norm(window.mean(axis=0), np.sqrt(window.var(axis=0) + 0.01)).logpdf(means).mean(axis=1)
    )
    assert time_weights.coverage(frames, means, weights)[100] == pytest.approx(expected)


def test_deviation_is_the_scores_spread_about_their_local_estimate():
    scores = np.linspace(0, 50, 400) + np.r_[np.zeros(200), np.tile([-2, 2], 100)]
    assert time_weights.deviation(scores)[[100, 300]] == pytest.approx([0, 2], abs=0.05)


@given(seeds)
def test_the_shares_of_the_streams_add_up_to_one_and_an_absent_stream_has_none(seed):
    rng = np.random.default_rng(seed)
    present = np.stack([np.ones(30, bool), rng.random(30) < 0.7])
    shares = time_weights.shares(rng.random((2, 30)) * rng.integers(0, 2, (2, 30)), present)
    np.testing.assert_allclose(shares.sum(axis=0), 1)
    assert not shares[~present].any()
