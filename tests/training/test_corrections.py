import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kiosk.decision.calibration import Correction
from kiosk.training.calibration_fitting import _slopes
from kiosk.training.comparisons import LabelledScores
from kiosk.training.site_calibration import accepted

corrections = st.builds(Correction, level=st.floats(-3, 3), bar=st.floats(-3, 3))


@given(corrections, corrections, st.integers(100, 10**5), st.integers(2, 100))
def test_unless_told_to_loosen_no_level_or_bar_falls(old, new, count, people):
    now = accepted({"w": (new, count)}, {"w": old}, False, people)["w"]
    assert now.level == max(old.level, new.level)
    assert now.level + now.bar == pytest.approx(max(old.level + old.bar, new.level + new.bar))


@pytest.mark.parametrize(("count", "people", "level"), [(5000, 20, -1), (500, 20, 0), (5000, 5, 0)])
def test_loosening_goes_below_the_shipped_level_only_on_enough_people_and_only_so_far(count, people, level):
    assert accepted({"w": (Correction(level=-2), count)}, {"w": Correction(level=1)}, True, people)["w"].level == level


def test_a_faults_effect_is_measured_within_each_corpus_and_not_between_them():
    rng, corpora = np.random.default_rng(0), []
    for level, least_noise in ((0.9, 0.0), (0.2, 0.3)):
        faults = np.zeros((5000, 8))
        faults[:, 0] = least_noise + rng.choice([0, 0.7], 5000)
        corpora.append(LabelledScores((level - 0.2 * faults[:, 0] + rng.normal(0, 0.05, 5000))[:, None], faults))
    assert _slopes(corpora, ["noise", "blur"], steepest_rise=0) == pytest.approx({"noise": -0.2}, abs=0.01)
