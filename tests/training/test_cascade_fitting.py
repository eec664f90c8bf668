import numpy as np
import pytest

from kiosk.decision.cascade import normalised
from kiosk.domain.quality import FAULTS
from kiosk.domain.scores import UNKNOWN, Scores
from kiosk.evaluation.protocol.metrics import Errors, Truth
from kiosk.evaluation.protocol.trials import Answers
from kiosk.experts.catalogue import EXPERTS
from kiosk.training.calibration_fitting import fit_sigmoids
from kiosk.training.cascade_fitting import _least, fit_threshold
from kiosk.training.comparisons import Comparisons, LabelledScores


def corpus_of(expert, mated, blur=0.0):
    """One expert's mated scores, all with this much blur, beside 100 of impostors."""

    def table(column):
        scores, faults = np.full((len(column), len(EXPERTS)), UNKNOWN), np.zeros((len(column), len(FAULTS)))
        scores[:, EXPERTS.index(expert)], faults[:, FAULTS.index("blur")] = column, blur
        return LabelledScores(scores, faults)

    return Comparisons(table(mated), table(np.zeros(100)), same_phrase=True)


def threshold_for(members, strangers):
    best = np.concatenate([members, strangers])[:, None]
    truth = Truth(np.repeat([0, -1], [len(members), len(strangers)]), np.zeros(len(best), int))
    return fit_threshold(Errors.sweep(Answers(best, np.zeros(best.shape, int), (), 0), truth), truth)


@pytest.mark.parametrize(("expert", "score"), [("F", 3.0), ("F", 15.0), ("face-texture", -0.6)])
def test_as_shipped_a_score_that_is_usual_for_a_stranger_is_no_accept(calibration, expert, score):
    scores = Scores({expert: np.array([score])}, {expert: np.array([score])})
    assert normalised(scores, calibration.members, {})[expert].best < calibration.tuning.threshold / 2


def test_a_sigmoid_is_fitted_to_the_scores_less_their_quality_loss_and_keeps_its_slopes(calibration):
    old = calibration.members["F"]
    mated = np.tile([47.0, 53.0], 10) + old.slopes["blur"] / 2
    members = fit_sigmoids(corpus_of("F", mated, blur=0.5), calibration).members
    assert (members["F"].mean, members["F"].spread) == pytest.approx((50, 3))
    assert members["F"].slopes == old.slopes
    assert {**members, "F": old} == calibration.members


def test_fitting_the_sigmoids_keeps_the_means_on_which_the_evidence_rests(calibration):
    mean = calibration.members["A"].mean
    fitted = fit_sigmoids(corpus_of("A", mean + 4 + np.tile([-3, 3], 10)), calibration).members["A"]
    assert (fitted.mean, fitted.spread) == pytest.approx((mean, 5))


def test_an_expert_that_had_no_sigmoid_gets_one(calibration):
    without = calibration.model_copy(update={"members": {"A": calibration.members["A"]}})
    fitted = fit_sigmoids(corpus_of("F", np.tile([47.0, 53.0], 50)), without).members["F"]
    assert (fitted.mean, fitted.spread) == pytest.approx((50, 3), rel=0.01)


def test_where_members_and_strangers_lie_apart_the_threshold_lets_one_stranger_in_a_hundred_pass():
    assert threshold_for(np.linspace(0.8, 0.9, 100), np.arange(1, 101) / 500) == pytest.approx(0.2)


def test_where_they_overlap_the_threshold_makes_the_errors_equal():
    assert threshold_for(np.linspace(0.4, 0.9, 100), np.linspace(0.1, 0.6, 100)) == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(("rates", "chosen"), [([0.050, 0.049], 0), ([0.050, 0.040], 1)])
def test_the_present_tuning_is_left_only_for_a_gain_that_is_not_negligible(rates, chosen):
    assert _least(np.array(rates), moves=np.array([0, 0.2])) == chosen
