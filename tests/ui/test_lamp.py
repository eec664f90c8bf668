from dataclasses import replace
from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtGui import QImage

from kiosk.domain.signals import Frame
from kiosk.features.vision import Sight
from kiosk.ui.door.lamp import LampSwitch
from tests.media import actor

DARK_ROOM, LIT_ROOM = Sight(0, 10, ()), Sight(0, 120, ())


def face(brightness, grain=0.02):
    return Sight(0, 10, (SimpleNamespace(brightness=brightness, grain=grain, eye_distance_px=60),))


def states(sights, in_attempt=False):
    """After each of these sights, which come ten to a second."""
    switch, found = LampSwitch(), []
    for index, sight in enumerate(sights):
        switch.follow(sight, in_attempt, index / 10)
        found.append(switch.is_on)
    return found


def test_a_dim_or_grainy_face_lights_the_lamp_and_a_lit_face_or_a_passing_shadow_does_not():
    assert states([face(30)] * 5)[-1]
    assert states([face(110, grain=0.15)] * 5)[-1]
    assert not any(states([face(110), face(30), face(30)] * 10))


def test_an_empty_dark_room_is_lit_only_for_an_attempt():
    assert not any(states([DARK_ROOM] * 50))
    assert states([DARK_ROOM] * 5, in_attempt=True)[-1]
    assert not any(states([LIT_ROOM, None] * 25, in_attempt=True))


@given(st.lists(st.integers(0, 255), max_size=100))
def test_whatever_its_light_does_to_the_face_the_lamp_stays_on(brightnesses):
    assert all(states([*[face(30)] * 5, *map(face, brightnesses)])[4:])


def test_the_lamp_outlasts_a_face_that_is_lost_for_a_moment_and_goes_out_when_it_has_left():
    found = states([face(30)] * 5 + [DARK_ROOM] * 20 + [face(90)] * 5 + [DARK_ROOM] * 50)
    assert all(found[4:60])
    assert not found[-1]


def light_of(window):
    """The mean grey level of the whole window, from 0 to 1."""
    image = window.grab().toImage().convertToFormat(QImage.Format.Format_Grayscale8)
    return np.frombuffer(image.constBits(), np.uint8).mean() / 255


def test_the_screen_is_bright_for_someone_in_the_dark_but_not_for_the_operators_pages(wait, site, open_window):
    player, dimmed_by = actor("ada"), [1]
    devices = replace(
        player.devices, frames=lambda stop: (Frame(f.t_s, f.image // dimmed_by[0]) for f in player.frames(stop))
    )
    window = open_window(site, devices, signed_in=False)
    wait(lambda: window.door.live.video.frame)
    assert light_of(window) < 0.3
    dimmed_by[0] = 6
    wait(lambda: light_of(window) > 0.8)
    window.account.click()
    wait(lambda: light_of(window) < 0.3)
