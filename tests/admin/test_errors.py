"""A caller can tell why a change was refused, without reading the message."""

from datetime import date

import pytest

from kiosk.admin import lockdown, operators, people, rules
from kiosk.admin.settings import change_settings
from kiosk.domain.changes import Details, WallMoment
from kiosk.domain.errors import (
    AlreadyExistsError,
    ConflictError,
    InvalidValueError,
    KioskError,
    NotFoundError,
    NotSignedInError,
)
from kiosk.domain.settings import Settings
from kiosk.store.site import Site

PASSWORD = "long enough to pass"
REFUSALS = {
    "an unknown member": (NotFoundError, lambda site: people.remove(site.store, "test", 9)),
    "a PIN for an unknown member": (NotFoundError, lambda site: people.renew_pin(site.store, "test", 9)),
    "an unknown group": (
        NotFoundError,
        lambda site: people.edit(site.store, "test", 1, Details(groups=("None such",))),
    ),
    "an unknown door in a group": (
        NotFoundError,
        lambda site: rules.set_group(site.store, "test", "Staff", doors=(9,)),
    ),
    "a lockdown of door 0": (NotFoundError, lambda site: lockdown.end_lockdown(site.store, "test", 0)),
    "a name that is taken": (
        AlreadyExistsError,
        lambda site: operators.add_operator(site.store, "test", "olga", PASSWORD),
    ),
    "a group with members": (ConflictError, lambda site: rules.remove_group(site.store, "test", "Staff")),
    "too long an unlock": (InvalidValueError, lambda site: rules.set_door(site.store, "test", 1, unlock_s=61)),
    "no groups": (InvalidValueError, lambda site: people.edit(site.store, "test", 1, Details(groups=()))),
    "a placeholder for an expiry": (
        InvalidValueError,
        lambda site: people.edit(site.store, "test", 1, Details(expires=WallMoment(date(1970, 1, 1)))),
    ),
    "a rule with no such expert": (InvalidValueError, lambda site: change_settings(site, "test", {"rule": "A + Z"})),
}


@pytest.fixture
def small_site(home):
    site = Site(Settings(home=home))
    rules.set_group(site.store, "test", "Staff")
    people.add(site.store, "test", Details("Ada", ("Staff",)))
    operators.add_operator(site.store, "test", "Olga", PASSWORD)
    yield site
    site.close()


@pytest.mark.parametrize("case", REFUSALS)
def test_a_refusal_has_its_kind_and_changes_nothing(small_site, case):
    kind, change = REFUSALS[case]
    before = small_site.store.directory().version
    with pytest.raises(KioskError) as refusal:
        change(small_site)
    assert (refusal.type, small_site.store.directory().version) == (kind, before)


def test_a_wrong_password_is_told_from_a_bad_value(small_site):
    with pytest.raises(NotSignedInError):
        operators.sign_in(small_site, "Olga", "a guess", lambda *_: None)
