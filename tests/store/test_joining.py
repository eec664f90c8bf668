import pytest

from kiosk.admin import rules
from kiosk.domain.events import Event, Kind
from kiosk.store.sharing import revoke_door
from kiosk.store.transaction import DOOR, GROUP


@pytest.fixture
def run_join(kiosk, site, address, tmp_path, monkeypatch):
    def run(name, *options):
        monkeypatch.setenv("KIOSK_HOME", str(tmp_path / name))
        result = kiosk("site", "join", address, "--name", name, *options)
        assert result.status == 0, result.err
        site.store.sync()
        return result.out

    return run


def test_everyone_gains_a_new_door_only_when_the_operator_says_so(site, run_join):
    def doors_of_everyone():
        return site.store.directory().get(GROUP, "everyone").doors

    run_join("Desk", "--desk")
    assert doors_of_everyone() == (1,)
    rules.set_group(site.store, "test", "Guards", doors=None)
    said = run_join("Vault")
    assert doors_of_everyone() == (1,)
    assert ("may use it: Guards." in said, "kiosk groups set" in said, "locked" in said) == (True, True, False)
    assert "may use it: everyone, Guards." in run_join("Back", "--for-everyone")
    assert doors_of_everyone() == (1, 4)


@pytest.mark.parametrize("which", [[], ["1"]], ids=["the site", "one door"])
def test_a_door_that_joins_during_a_lockdown_is_locked_down_and_says_so(kiosk, site, run_join, which):
    assert kiosk("doors", "lockdown", *which).status == 0
    assert "It is locked down" in run_join("Back")
    assert site.store.directory().get(DOOR, 2).locked_down


def test_a_revoked_doors_attempts_are_not_lost_by_its_joining_another_site(
    kiosk, site, join, postgres, tmp_path, monkeypatch
):
    back, elsewhere = join("Back"), postgres.new_database()
    back.log.add(Event(Kind.ATTEMPT, "pin", 2))
    revoke_door(site.store, "Back", "test")
    monkeypatch.setenv("KIOSK_HOME", str(tmp_path / "other"))
    kiosk("site", "move", elsewhere)
    monkeypatch.setenv("KIOSK_HOME", str(back.settings.home))
    assert "joining would replace" in kiosk("site", "join", elsewhere, "--name", "Back").err
