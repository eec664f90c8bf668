import numpy as np
import pytest

from kiosk.features.restoration import Exposure, grain

rng = np.random.default_rng(0)


@pytest.mark.parametrize("share", [0.02, 0.3])
def test_grain_is_the_noise_as_a_share_of_the_brightness(share):
    assert grain(rng.normal(100, 100 * share, (104, 88))) == pytest.approx(share, rel=0.1)


def test_dark_frames_are_averaged_and_brightened_and_one_clear_frame_replaces_them():
    exposure = Exposure()
    for _ in range(30):
        exposure.add(rng.normal(15, 5, (64, 64, 3)), 1 / 3, 15)
    assert exposure.grain == pytest.approx(1 / 3 / np.sqrt(12))
    assert exposure.picture().mean() == pytest.approx(90, abs=1)
    assert exposure.picture().std() < 3  # against 30 for one frame, brightened
    exposure.add(clear := rng.uniform(50, 200, (64, 64, 3)), 0.01, 125)
    assert not exposure.restores
    np.testing.assert_allclose(exposure.picture(), clear, rtol=1e-5)
