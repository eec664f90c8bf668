"""Who stays signed in, who may set a site up, and what the next person at the screen can bring back."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from kiosk.admin import operators, rules
from kiosk.admin.outputs import add_output
from kiosk.domain.outputs import Means, Output
from kiosk.domain.settings import Settings
from kiosk.store.site import Site
from tests.damage import damage
from tests.ui.conftest import PASSWORD
from tests.ui.test_office import show, type_in

NEW = "another long password"
CONTROL = Qt.KeyboardModifier.ControlModifier


def catch_up(window, wait):
    """Until the window has seen a change that was made after all that came before."""
    site = window.backend.site
    rules.set_schedule(site.store, "test", "Marker", "daily 0-24")
    wait(lambda: window.backend.supervisor.site.version == site.store.directory().version)
    window.backend.tick.emit()


def test_an_operator_is_signed_out_when_their_password_is_changed_elsewhere(site, open_window, wait):
    window = open_window(site)
    operators.set_password(site.store, "test", "Olga", NEW)
    catch_up(window, wait)
    assert window.backend.operator is None


def test_an_operator_who_sets_their_own_password_sees_the_code_and_stays(site, open_window, wait):
    window = open_window(site)
    show(window, staff := window.office.site[1])
    wait(lambda: staff.model.rows)
    staff.table.selectRow(0)
    staff.buttons["Set password"].click()
    for line in staff.form.inputs.values():
        line.setText(NEW)
    staff.form.go.click()
    wait(lambda: staff.form.message.text())
    catch_up(window, wait)
    assert "recovery code is" in staff.form.message.text()
    operators.set_password(site.store, "test", "Olga", PASSWORD)
    catch_up(window, wait)
    assert window.backend.operator is None


@pytest.mark.parametrize("changed_again", [False, True])
def test_a_recovered_operator_is_let_in_unless_the_password_has_changed_again(
    qtbot, site, open_window, wait, changed_again
):
    code = operators.add_operator(site.store, "test", "Olga", PASSWORD)[1]
    window = open_window(site, signed_in=False)
    window.account.click()
    window.sign_in.forgot.click()
    type_in(qtbot, window.sign_in, name="Olga", code=code, password=NEW, again=NEW)
    wait(lambda: "recovery code is" in window.sign_in.about.text())
    if changed_again:
        operators.set_password(site.store, "test", "Olga", PASSWORD)
    window.sign_in.go.click()
    window.backend.tick.emit()
    assert (window.backend.operator is None) == changed_again


@pytest.mark.parametrize("kind", ["operator", "output"])
def test_a_damaged_record_does_not_offer_the_public_to_create_an_operator(home, open_window, board, kind):
    site = Site(Settings(home=home, offer_networks=False))
    if kind == "operator":
        key = operators.add_operator(site.store, "test", "Olga", PASSWORD)[0].number
    else:
        key = add_output(site.store, "test", Output("Strike", Means.RELAY, board.port, 1)).name
    damage(site, kind, key)
    window = open_window(site, signed_in=False)
    window.account.click()
    assert window.sign_in.go.text() == "Sign in"


def test_undo_brings_back_nothing_that_the_last_person_typed(qtbot, site, open_window):
    window = open_window(site)
    pad, page, enrolment = window.door.pin_pad, window.sign_in, window.office.enrolment
    lines = [pad.number, pad.pin, page.name, page.code, page.password, page.again]
    lines += [enrolment.name, enrolment.groups, enrolment.phrase]
    for line in lines:
        qtbot.keyClicks(line, "4711")
    for forget in (pad.clear, page.reset, enrolment.reset):
        forget()
    for line in lines:
        qtbot.keyClick(line, Qt.Key.Key_Z, CONTROL)
    assert [line.text() for line in lines] == [""] * len(lines)


def test_the_publics_fields_neither_show_the_clipboard_nor_fill_it(qtbot, site, open_window):
    window = open_window(site, signed_in=False)
    QApplication.clipboard().setText("123456")
    for line in (window.door.pin_pad.number, window.sign_in.name, window.sign_in.code):
        qtbot.keyClick(line, Qt.Key.Key_V, CONTROL)
        qtbot.keyClicks(line, "42")
        for key in (Qt.Key.Key_A, Qt.Key.Key_C):
            qtbot.keyClick(line, key, CONTROL)
        assert (line.text(), line.contextMenuPolicy()) == ("42", Qt.ContextMenuPolicy.PreventContextMenu)
    qtbot.keyClick(window.sign_in.password, Qt.Key.Key_V, CONTROL)
    assert window.sign_in.password.text() == "123456"
