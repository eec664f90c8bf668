"""The operator's forms change what the operator changed, and nothing else."""

from dataclasses import asdict
from datetime import date, time

import pytest
from PySide6.QtWidgets import QCheckBox, QComboBox

from kiosk.admin import people, rules
from kiosk.domain.access import SitePolicy
from kiosk.store.transaction import DOOR, GROUP, SCHEDULE
from kiosk.text.changes import parse_details
from kiosk.text.dates import parse_days
from tests.damage import damage
from tests.ui.test_office import show


@pytest.fixture
def store(site):
    rules.set_schedule(site.store, "test", "Nights", "daily 22:00-06:00")
    rules.set_group(site.store, "test", "Cleaners", doors=(1,), schedule=None)
    rules.add_holiday(site.store, "test", parse_days("2031-12-25"), "Christmas")
    return site.store


@pytest.fixture
def form(site, store, open_window, wait):
    """Opens a form, and returns a function that fills it in, sends it and gives what it said."""
    window = open_window(site)
    office = window.office
    panels = dict(zip(("groups", "schedules", "holidays"), office.rules, strict=True))
    panels |= {"people": office.people, "doors": office.doors[0], "site": office.site[0]}

    def opened(where, title, row=None):
        show(window, panel := panels[where])
        if row:
            wait(lambda: any(row in cells.values() for cells in panel.model.rows))
            panel.table.selectRow(next(at for at, cells in enumerate(panel.model.rows) if row in cells.values()))
        panel.buttons[title].click()
        dialog = panel.form

        def send(**values):
            for name, value in values.items():
                setters = {QCheckBox: "setChecked", QComboBox: "setCurrentText"}
                getattr(dialog.inputs[name], setters.get(type(dialog.inputs[name]), "setText"))(value)
            dialog.go.click()
            wait(lambda: panel.form is None or dialog.message.text())
            if panel.form is None:
                return ""
            said = dialog.message.text()
            dialog.leave.click()
            return said

        return send

    return opened


def test_correcting_a_name_keeps_what_was_set_meanwhile(store, form):
    send = form("people", "Edit", "Ada")
    people.edit(store, "test", 1, parse_details(groups="Cleaners", expires="2031-01-04", suspended="yes"))
    assert send(name="Ada Example") == ""
    ada = store.directory().person("Ada Example")
    assert (ada.groups, ada.expires, ada.suspended) == (("Cleaners",), date(2031, 1, 4), True)


def test_renaming_a_door_keeps_the_pin_that_was_demanded_meanwhile(store, form):
    send = form("doors", "Edit", "Main door")
    rules.set_door(store, "test", None, with_pin=True)
    assert send(name="Front") == ""
    door = store.directory().get(DOOR, 1)
    assert (door.name, door.with_pin) == ("Front", True)


def test_editing_a_group_a_schedule_or_the_policy_keeps_what_was_set_meanwhile(store, form):
    send = form("groups", "Edit", "Cleaners")
    rules.set_group(store, "test", "Cleaners", schedule="Nights")
    send(doors="all")
    send = form("schedules", "Edit", "Nights")
    rules.set_schedule(store, "test", "Nights", "mon 22:00-23:00")
    send()
    send = form("site", "Policy")
    rules.set_policy(store, "test", {"offline_hours": 1})
    send(log_days="30")
    site = store.directory()
    assert asdict(site.get(GROUP, "Cleaners")) == {"name": "Cleaners", "doors": None, "schedule": "Nights"}
    assert (site.get(SCHEDULE, "Nights").hours, site.policy.offline_hours, site.policy.log_days) == (
        "mon 22:00-23:00",
        1,
        30,
    )


def test_a_field_that_someone_else_has_changed_too_is_refused(store, form):
    send = form("people", "Edit", "Ada")
    people.edit(store, "test", 1, parse_details(expires="2031-01-04"))
    assert "“Last day” has been changed since" in send(name="Ada Example", expires="2035-01-01")
    assert store.directory().person("Ada").expires == date(2031, 1, 4)


def test_editing_brings_back_no_group_or_schedule_that_has_gone(store, form):
    send = form("groups", "Edit", "Cleaners")
    rules.remove_group(store, "test", "Cleaners")
    assert "no group called Cleaners" in send(doors="all")
    send = form("schedules", "Edit", "Nights")
    rules.remove_schedule(store, "test", "Nights")
    assert "no schedule called Nights" in send(hours="daily 0-24")


def test_a_group_whose_schedule_is_damaged_does_not_become_always(site, store, form):
    rules.set_group(store, "test", "Cleaners", schedule="Nights")
    damage(site, "schedule", "Nights")
    form("groups", "Edit", "Cleaners")(doors="all")
    assert store.directory().get(GROUP, "Cleaners").schedule == "Nights"


@pytest.mark.parametrize("damaged", [False, True])
def test_adding_replaces_nothing(site, store, form, damaged):
    if damaged:
        for kind, key in (("group", "Cleaners"), ("schedule", "Nights"), ("holiday", "2031-12-25")):
            damage(site, kind, key)
    before = store.directory()
    assert "already" in form("groups", "Add")(name=" cleaners", doors="all", schedule="always")
    assert "already" in form("schedules", "Add")(name="NIGHTS", hours="daily 0-24")
    assert "already" in form("holidays", "Add")(day="2031-12-24..2031-12-26")
    assert store.directory().by_kind == before.by_kind


@pytest.mark.parametrize("chosen", [{}, {"doors": "all"}, {"schedule": "always"}])
def test_a_new_groups_doors_and_hours_must_be_chosen(form, chosen):
    assert "Choose the group's doors and its schedule" in form("groups", "Add")(name="Guests", **chosen)


def test_a_visitors_doors_must_be_chosen(store, form):
    assert "doors must be chosen" in form("people", "Add")(name="Guest", visitor=True)
    assert "doors must be chosen" in form("people", "Edit", "Ada")(visitor=True)
    assert form("people", "Edit", "Ada")(visitor=True, groups="everyone") == ""
    assert form("people", "Edit", "Ada")(expires="2031-01-04 19:00") == ""
    assert form("people", "Edit", "2031-01-04 19:00")(name="A Guest") == ""
    guest = store.directory().person("A Guest")
    assert (guest.visitor, guest.groups, guest.expiry_time) == (True, ("everyone",), time(19))


def test_the_form_of_a_damaged_policy_needs_every_value(site, store, form):
    rules.set_policy(store, "test", {"erase_after_days": 3000})
    damage(site, "policy", "site")
    assert "is damaged" in form("site", "Policy")(log_days="30")
    assert form("site", "Policy")(**dict.fromkeys(asdict(SitePolicy()), "9")) == ""
    assert store.directory().policy.erase_after_days == 9
