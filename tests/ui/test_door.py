import os
import re
from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractButton, QLabel, QLineEdit

from kiosk.admin import people
from kiosk.domain.changes import Details
from kiosk.domain.decision import Outcome
from kiosk.domain.settings import Challenge, Theme
from kiosk.domain.signals import Frame
from kiosk.runtime.prompts import chime
from kiosk.store.site import Site
from kiosk.ui.theme import COLOURS, Tone
from tests.media import actor


def with_settings(site, **settings):
    return Site(site.settings.model_copy(update=settings))


def test_by_keyboard_alone_in_german_and_then_nothing_of_the_person_stays(
    qtbot, wait, site, ada_pin, open_window, monkeypatch
):
    monkeypatch.setattr("kiosk.ui.door.page.RESULT_MS", 700)
    played = []
    window = open_window(site, replace(actor("ada").devices, play=played.append), signed_in=False)
    door = window.door
    wait(lambda: window.focusWidget() is door.start)
    reached = []
    for _ in range(2):
        qtbot.keyClick(window.focusWidget(), Qt.Key.Key_Tab)
        reached.append(window.focusWidget())
    assert reached == [door.use_pin, door.language]
    qtbot.keyClick(door.language, Qt.Key.Key_Return)
    wait(lambda: (door.headline.text(), door.use_pin.text()) == ("Hallo", "Mit PIN"))
    for key in f"1\r{ada_pin}\r":
        qtbot.keyClick(window.focusWidget(), Qt.Key.Key_Return if key == "\r" else key)
    wait(lambda: door.headline.text() == "Willkommen, Ada")
    assert (door.badge.isVisible(), door.badge.outcome) == (True, Outcome.GRANTED)
    wait(lambda: door.headline.text() == "Hello")
    assert not any("Ada" in text.text() for kind in (QLabel, QLineEdit) for text in window.findChildren(kind))
    assert [np.array_equal(sound, chime(Outcome.GRANTED)) for sound in played] == [True]


def test_an_external_button_starts_an_attempt_and_more_time_is_offered_once_someone_needs_it(wait, site, open_window):
    theirs, ours = os.openpty()
    site = with_settings(site, button=os.ttyname(ours), challenge=Challenge.OFF)
    door = open_window(site, actor("ada").devices, signed_in=False).door
    wait(door.start.isEnabled)
    assert not door.more_time.isVisible()
    os.write(theirs, b"1")
    wait(lambda: door.headline.text() == "Welcome, Ada")
    people.edit(site.store, "test", 1, Details(more_time=True))
    wait(door.more_time.isVisible)
    os.close(theirs)
    wait(lambda: "button" in door.window().problem.text())


def test_the_hint_follows_where_the_person_stands_and_an_empty_room_is_not_shown(wait, site, open_window):
    player, scene = actor("ada"), [lambda image: image]
    moved = replace(player.devices, frames=lambda stop: (Frame(f.t_s, scene[0](f.image)) for f in player.frames(stop)))
    door = open_window(site, moved, signed_in=False).door
    scenes = {
        "Step into the light": lambda image: image // 6,
        "Come closer": lambda image: cv2.resize(image, None, fx=0.25, fy=0.25),
        "Move into the oval": lambda image: np.ascontiguousarray(np.roll(image, 190, axis=1)),
        "Look at the camera, and press Start.": lambda image: 0 * image + 120,
    }
    for hint, scene[0] in scenes.items():
        wait(lambda hint=hint: door.hint.text() == hint)
    wait(lambda: door.live.video.frame is None)


@pytest.mark.parametrize("size", [(800, 480), (1280, 800), (1080, 1920)])
def test_at_each_size_the_digits_are_large_and_every_control_is_named_and_in_view(qtbot, wait, site, open_window, size):
    window = open_window(site, actor("ada").devices, signed_in=False)
    window.resize(*size)
    door = window.door
    wait(door.start.isEnabled)
    door.start.click()
    wait(lambda: door.digits.digits)
    assert window.size().toTuple() == size
    assert door.digits.font_px > min(size) / 6
    door.use_pin.click()
    qtbot.wait(100)
    controls = [w for kind in (QAbstractButton, QLineEdit) for w in door.findChildren(kind) if w.isVisible()]
    assert len(controls) == 15
    for control in controls:
        assert control.accessibleName() or control.text()
        assert control.visibleRegion().boundingRect() == control.rect()
        assert control.height() >= min(size) / 30


def linear(code):
    shares = np.array(QColor(code).getRgbF()[:3])
    return np.where(shares > 0.04045, ((shares + 0.055) / 1.055) ** 2.4, shares / 12.92)


@pytest.mark.parametrize("theme", Theme)
def test_all_text_has_the_contrast_that_wcag_asks_for(theme):
    light = {tone: linear(code) @ [0.2126, 0.7152, 0.0722] + 0.05 for tone, code in COLOURS[theme].items()}
    inks = set(Tone) - {Tone.GROUND, Tone.CARD, Tone.LINE, Tone.NOTICE}
    assert [ink for ink in inks if abs(np.log(light[ink] / light[Tone.CARD])) < np.log(4.5)] == []


@pytest.mark.parametrize("family", [(Tone.FACE, Tone.VOICE, Tone.LIPS), (Tone.GOOD, Tone.BAD, Tone.UNSURE)])
@pytest.mark.parametrize(
    "sight",  # Viénot, Brettel and Mollon's simulations
    [
        [[0.11238, 0.88762, 0], [0.11238, 0.88762, 0], [0.00401, -0.00401, 1]],
        [[0.29275, 0.70725, 0], [0.29275, 0.70725, 0], [-0.02234, 0.02234, 1]],
    ],
    ids=["protanopia", "deuteranopia"],
)
def test_bars_that_stand_together_differ_without_red_or_green(family, sight):
    seen = np.float32([[sight @ linear(COLOURS[Theme.DARK][tone]) for tone in family]]).clip(0, 1)
    assert min(np.linalg.norm(a - b) for a, b in combinations(cv2.cvtColor(seen, cv2.COLOR_LRGB2Lab)[0], 2)) > 10


def test_the_keypad_says_that_it_is_paused_before_anything_is_typed(wait, site, open_window):
    window = open_window(site, signed_in=False)
    for number in range(2, 12):
        window.backend.door.enter_pin(number, "000000")
    window.door.use_pin.click()
    wait(lambda: window.door.headline.text() == "PINs are paused")
    assert re.fullmatch(r"Too many were wrong\. Wait [1-9]\d? s\.", window.door.hint.text())
    assert window.door.pin_pad.isVisible()
