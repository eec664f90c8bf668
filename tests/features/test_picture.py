import cv2
import numpy as np
import pytest
from scipy.fft import dctn

from kiosk.domain.signals import Frame
from kiosk.features.appearance import texture, zigzag_dct
from kiosk.features.articulation import motion_patch, unexplained_change
from tests.media import persona, pictures

rng = np.random.default_rng(0)


def test_the_dct_is_read_in_jpegs_zigzag_order_after_the_dc_term():
    crop = rng.integers(0, 256, (40, 64)).astype(np.uint8)
    spectrum = dctn(crop / (crop.std() + 1), norm="ortho")
    order = [(0, 1), (1, 0), (2, 0), (1, 1), (0, 2), (0, 3), (1, 2), (2, 1), (3, 0), (4, 0)]
    assert zigzag_dct(crop, 60).shape == (60,)
    np.testing.assert_allclose(zigzag_dct(crop, 60)[:10], [spectrum[at] for at in order], atol=1e-4)


def test_texture_counts_every_pixel_once_whatever_the_light():
    face = rng.integers(0, 128, (104, 88)).astype(np.uint8)
    assert texture(face).sum() == 98 * 82
    np.testing.assert_array_equal(texture(face), texture(2 * face))
    assert texture(np.zeros_like(face)).sum() == 98 * 82


def test_moving_a_patch_explains_its_change_and_opening_a_hole_does_not():
    patch = cv2.GaussianBlur(rng.uniform(0, 255, (40, 64)), (0, 0), 2)
    moved = 1.1 * cv2.warpAffine(patch, np.array([[1.02, 0.01, -1], [0, 0.99, 0.8]]), (64, 40), borderMode=1)
    opened = cv2.ellipse(patch.copy(), (32, 20), (14, 4), 0, 0, 360, 40, -1)
    flat, articulated = (unexplained_change(motion_patch(patch), motion_patch(after)) for after in (moved, opened))
    assert 10 * flat < articulated


@pytest.mark.parametrize(("roll", "scale"), [(20, 1), (0, 0.6), (-15, 1.3)])
def test_the_lip_crop_follows_the_lips_through_roll_and_scale(vision, roll, scale):
    image, warp = pictures(persona("ada", 1))[7], cv2.getRotationMatrix2D((320, 240), roll, scale)
    views = []
    for picture in (image, cv2.warpAffine(image, warp, (640, 480), borderMode=1)):
        vision.forget()
        views += [vision.see(Frame(t_s, picture)) for t_s in (0, 0.1)][-1].faces
    upright, turned = views
    expected = complex(*warp @ [upright.lip_centre.real, upright.lip_centre.imag, 1])
    assert abs(turned.lip_centre - expected) < 4 * max(scale, 1)
    assert np.corrcoef(upright.lip_dct, turned.lip_dct)[0, 1] > 0.85


def test_nothing_that_identifies_is_taken_in_passing(vision):
    vision.forget()
    (view,) = vision.see(Frame(0, pictures(persona("ada", 1))[0]), portraits=False).faces
    assert view.portrait is None
