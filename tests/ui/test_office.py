import json
import re

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox

from kiosk.admin import operators, rules
from kiosk.admin.outputs import add_output
from kiosk.admin.settings import change_settings, load_settings
from kiosk.capture.devices import choose_devices
from kiosk.domain.access import Role
from kiosk.domain.decision import Decision, Outcome, Reason
from kiosk.domain.errors import KioskError
from kiosk.domain.events import Filter
from kiosk.domain.outputs import Means, Output
from kiosk.domain.settings import Settings
from kiosk.runtime.runner import AttemptRunner
from kiosk.store.log import Detail
from kiosk.store.site import Site
from kiosk.ui.backend import Backend
from kiosk.ui.window import Window
from tests.media import actor, persona
from tests.store.test_later_samples import held, learn
from tests.ui.conftest import PASSWORD


@pytest.fixture
def act(qtbot, wait):
    def fill_in(window, panel, title, row=None, **values):
        """What the form says when it is done; nothing, if it just closes."""
        show(window, panel)
        if row:
            wait(lambda: any(row in cells.values() for cells in panel.model.rows))
            panel.table.selectRow(next(at for at, cells in enumerate(panel.model.rows) if row in cells.values()))
        qtbot.mouseClick(panel.buttons[title], Qt.MouseButton.LeftButton)
        form = panel.form
        for name, value in values.items():
            widget = form.inputs[name.rstrip("_")]
            setters = {QCheckBox: "setChecked", QComboBox: "setCurrentText"}
            getattr(widget, setters.get(type(widget), "setText"))(value)
        qtbot.mouseClick(form.go, Qt.MouseButton.LeftButton)
        wait(lambda: panel.form is None or form.message.text())
        if panel.form is None:
            return ""
        said = form.message.text()
        form.leave.click()
        return said

    return fill_in


def show(window, panel):
    window.pages.setCurrentWidget(next(page for page in window.office.pages.values() if page.isAncestorOf(panel)))


def type_in(qtbot, page, **texts):
    for name, text in texts.items():
        getattr(page, name).setText(text)
    qtbot.mouseClick(page.go, Qt.MouseButton.LeftButton)


def test_the_first_run_creates_an_operator_whose_recovery_code_works_once(qtbot, wait, home, open_window):
    site = Site(Settings(home=home, offer_networks=False))
    window = open_window(site, signed_in=False)
    page = window.sign_in
    assert (page.isVisible(), page.go.text(), page.back.isVisible()) == (True, "Create", False)
    type_in(qtbot, page, name="Olga", password="short", again="short")
    wait(lambda: "10 to 1000" in page.message.text())
    type_in(qtbot, page, password=PASSWORD, again=PASSWORD)
    wait(lambda: "recovery code is" in page.about.text())
    code = re.search(r"\w{5}(-\w{5}){3}", page.about.text())[0]
    page.go.click()
    assert window.office.enrolment.isVisible()

    window.account.click()
    wait(window.door.isVisible)
    window.account.click()
    page.forgot.click()
    type_in(qtbot, page, name="olga", code=code.lower(), password="a new password", again="a new password")
    wait(lambda: "recovery code is" in page.about.text())
    assert operators.sign_in(site, "Olga", "a new password", print).number == 1
    for stale in (
        lambda: operators.sign_in(site, "Olga", PASSWORD, print),
        lambda: operators.recover(site, "Olga", code, PASSWORD, print),
    ):
        with pytest.raises(KioskError, match="is wrong"):
            stale()


def test_guessing_a_password_is_paused(site):
    operators.add_operator(site.store, None, "Olga", PASSWORD)
    for password in (*"abcde", PASSWORD):
        with pytest.raises(KioskError, match="wait a while"):
            operators.sign_in(site, "Olga", password, print)
    with pytest.raises(KioskError, match="has an operator already"):
        operators.add_operator(site.store, None, "Mallory", PASSWORD)


def test_an_idle_operator_is_signed_out_and_what_was_open_is_closed(qtbot, wait, site, open_window):
    window = open_window(site)
    window.office.enrolment.name.setText("Half done")
    show(window, window.office.people)
    window.office.people.buttons["Add"].click()
    rules.set_policy(site.store, "test", {"idle_minutes": 0.01})
    wait(lambda: window.backend.operator is None)
    assert (window.door.isVisible(), window.office.people.form, window.office.enrolment.name.text()) == (True, None, "")
    qtbot.keyClick(window.pages, Qt.Key.Key_Tab, Qt.KeyboardModifier.ControlModifier)
    assert window.door.isVisible()
    wait(lambda: site.log.find(Filter(), 1)[0].what == "sign out")


def test_a_door_starts_in_full_screen_offers_no_set_up_and_takes_an_operator_to_leave(qtbot, wait, home, open_window):
    site = Site(Settings(home=home, offer_networks=False))
    rules.set_door(site.store, "test", None, role=Role.DOOR)
    window = open_window(site, signed_in=False)
    assert (window.isFullScreen(), window.door.isVisible(), window.pages.tabBar().isVisible()) == (True, True, False)
    window.account.click()
    assert (window.sign_in.go.text(), window.play_demo.isVisible()) == ("Sign in", False)
    operators.add_operator(site.store, "test", "Olga", PASSWORD)
    type_in(qtbot, window.sign_in, name="Olga", password=PASSWORD)
    wait(window.full_screen.isVisible)
    window.full_screen.click()
    assert not window.isFullScreen()
    window.account.click()
    wait(window.isFullScreen)


def test_a_desk_shows_no_door(site, open_window):
    rules.set_door(site.store, "test", None, role=Role.DESK)
    window = open_window(site, signed_in=False)
    assert (window.sign_in.isVisible(), window.sign_in.back.isVisible(), window.pages.isTabEnabled(0)) == (
        True,
        False,
        False,
    )


def test_an_operator_sets_up_rules_people_and_a_relay_from_the_window(site, open_window, act, wait, board, tmp_path):
    window = open_window(site)
    (groups, schedules, holidays), (doors, outputs), (whole, staff) = (
        window.office.rules,
        window.office.doors,
        window.office.site,
    )
    assert "the day or the night" in act(window, schedules, "Add", name="Office", hours="mon-fri 9-5")
    assert (
        act(window, schedules, "Add", name="Office", hours="daily 0-24")
        == act(window, holidays, "Add", day="2031-12-25")
        == ""
    )
    assert act(window, groups, "Add", name="Staff", doors="Main door", schedule="Office") == ""
    pin = re.search(r"PIN (\d+)", act(window, window.office.people, "Add", name="<i>Bo</i>", groups="staff"))[1]
    assert act(window, outputs, "Add", name="Strike", target=board.port) == ""
    assert act(window, outputs, "Test", "Strike") == "Sent."
    wait(lambda: board.commands()[-2:] == ["on", "off"])
    assert window.backend.door.enter_pin(2, pin).decision.person == 2
    act(window, window.office.people, "Edit", "<i>Bo</i>", suspended=True)
    assert window.backend.door.enter_pin(2, pin).decision.reason is Reason.SUSPENDED
    act(window, doors, "Lock down")
    wait(lambda: window.door.headline.text() == "This door is closed")

    (tmp_path / "list.csv").write_text("number,name\n9,Cy\n10,")
    assert "line 3: the name is empty" in act(window, window.office.people, "Import", file=str(tmp_path / "list.csv"))
    assert act(window, whole, "Back up", file=str(tmp_path / "b"), secret=PASSWORD, again=PASSWORD).startswith(
        "Written"
    )
    assert "only operator" in act(window, staff, "Remove", "Olga")
    assert "events verify" in act(window, window.office.log, "Verify")
    window.office.log.choices["kind"].setCurrentText("attempt")
    wait(lambda: [row["what"] for row in window.office.log.model.rows] == ["suspended", "pin"])
    done = {event.what for event in site.log.every(Filter()) if event.actor == "operator 1"}
    assert done == {
        *("set schedule", "add holiday", "set group", "add person", "add output", "test output", "edit person"),
        *("lock down", "back up"),
    }


def test_a_dead_output_is_shown_to_the_operator_and_not_to_the_public(site, open_window, act, wait, tmp_path):
    add_output(site.store, "test", Output("Strike", Means.RELAY, str(tmp_path / "unplugged"), 1))
    window = open_window(site)
    assert "its port is not there" in act(window, window.office.doors[0], "Unlock")
    wait(lambda: "Output Strike failed" in window.problem.text())
    window.sign_out()
    wait(lambda: not window.banner.isVisible())


def test_at_a_lock_the_built_in_experts_are_followed_by_the_pin(qtbot, site, ada_pin, open_window, press, wait, board):
    add_output(site.store, "test", Output("Strike", Means.RELAY, board.port, 1))
    door = open_window(site, actor("ada").devices, signed_in=False).door
    press(door.start)
    assert (door.headline.text(), "on" in board.commands()) == ("Now your PIN", False)
    for key in (*ada_pin, "OK"):
        press(door.pin_pad.keys[key])
    wait(lambda: door.headline.text() == "Welcome, Ada" and "on" in board.commands())


def test_during_a_pause_the_door_offers_the_pin_alone(site, open_window, wait):
    window = open_window(site, actor("ada").devices, signed_in=False)
    wait(window.door.start.isEnabled)
    for _ in range(5):
        window.backend.door.present_biometrics(Detail(Decision(Outcome.DENIED, Reason.NO_MATCH)))
    wait(lambda: window.door.hint.text().startswith("Or wait"))
    assert (window.door.start.isEnabled(), window.door.use_pin.isEnabled()) == (False, True)


def test_where_there_is_a_lock_the_public_cannot_create_the_first_operator(home, open_window, board):
    site = Site(Settings(home=home))
    add_output(site.store, "test", Output("Strike", Means.RELAY, board.port, 1))
    window = open_window(site, signed_in=False)
    window.account.click()
    assert (window.sign_in.go.text(), "kiosk operators add" in window.sign_in.about.text()) == ("Sign in", True)


def test_settings_are_saved_only_if_all_are_good_and_a_new_camera_shows_in_the_preview(qtbot, wait, site, windows):
    change_settings(site, "test", {"camera": "97", "microphone": str(persona("ada", 6))})
    windows.append(
        window := Window(
            Backend(
                site,
                lambda door: AttemptRunner(site, door, choose_devices(site.settings.camera, site.settings.microphone)),
            )
        )
    )
    window.show()
    window.admit(operators.add_operator(site.store, "test", "Olga", PASSWORD)[0])
    window.pages.setCurrentWidget(page := window.office.settings)
    wait(lambda: "Camera 97 was not found" in window.problem.text())
    page.boxes["camera"].setEditText(str(persona("ada", 6)))
    page.boxes["theme"].setCurrentText("Light")
    page.boxes["false_accept_rate"].setEditText("1 in 2")
    qtbot.mouseClick(page.save, Qt.MouseButton.LeftButton)
    wait(lambda: page.message.text().startswith("Nothing was saved. False accepts: '1 in 2' is not a rate"))
    assert (load_settings().camera, load_settings().theme) == ("97", "dark")
    page.boxes["false_accept_rate"].setEditText("1 in 1,000,000")
    qtbot.mouseClick(page.save, Qt.MouseButton.LeftButton)
    wait(lambda: page.live.video.frame and page.live.face.value > 0.5 and not window.banner.isVisible())
    assert (load_settings().false_accept_rate, window.grab().toImage().pixelColor(1, 1).name()) == (1e-6, "#eceff4")


def test_a_person_can_be_given_a_longer_unlock(site, ada_pin, open_window, act, hook, certificate):
    add_output(site.store, "test", Output("Controller", Means.WEBHOOK, hook.url, 1), certificate[0])
    window = open_window(site)
    assert "less than or equal to 60" in act(window, window.office.people, "Edit", "Ada", unlock_s="600")
    for typed in ("20", ""):
        assert act(window, window.office.people, "Edit", "Ada", unlock_s=typed) == ""
        window.backend.door.enter_pin(1, ada_pin)
    assert [json.loads(body)["seconds"] for _, body in hook.heard] == [20, 5]


def test_an_operator_records_consent_to_learning_unlearns_and_stops_it(site, open_window, act):
    window = open_window(site)

    def choose(change):
        return act(window, window.office.people, "Learning", "Ada", change=change)

    assert "has not agreed" in choose("only show what is held")
    assert "has agreed" in choose("record that they agree")
    learn(site)
    assert len(held(site)) == 1
    assert "has agreed" in choose("erase what was learnt")
    assert held(site) == []
    assert "has not agreed" in choose("erase it, and stop learning")
