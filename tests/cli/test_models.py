import json
import shutil

import pytest

from kiosk.admin.settings import load_settings


def state(kiosk):
    return json.loads(kiosk("models", "--json").out)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data[: len(data) // 2], "SHA-256 differs"),
        (lambda data: b"?" + data[1:], "SHA-256 differs"),
        (lambda data: data * 3, "longer than the published file"),
        (lambda _: None, "answered 404"),
    ],
    ids=["cut off", "changed", "too long", "gone"],
)
def test_a_bad_download_leaves_nothing_and_the_next_fetches_only_what_is_missing(
    kiosk, home, mirror, monkeypatch, spoil, cause
):
    monkeypatch.setenv("KIOSK_MODELS_MIRROR", mirror.url)
    mirror.spoil = lambda data: spoil(data) if len(data) > 10**7 else data
    result = kiosk("models", "--download")
    assert (result.status, result.err.strip().count("\n")) == (2, 0)
    assert cause in result.err
    assert sorted(path.suffix for path in (home / "models").iterdir()) == [".bin", ".xml"]
    assert not state(kiosk)["installed"]
    mirror.spoil, mirror.asked = None, []
    assert kiosk("models", "--download").status == 0
    assert (len(mirror.asked), state(kiosk)["installed"]) == (1, True)


@pytest.mark.parametrize("address", ["no-scheme", "http://127.0.0.1:port"])
def test_a_mirror_that_is_no_address_is_one_line(kiosk, monkeypatch, address):
    monkeypatch.setenv("KIOSK_MODELS_MIRROR", address)
    result = kiosk("models", "--download")
    assert (result.status, result.err.strip().count("\n")) == (2, 0)


def test_networks_are_copied_from_a_folder_and_earlier_members_are_listed(kiosk, site, models, tmp_path):
    stick = shutil.copytree(models, tmp_path / "stick", copy_function=shutil.copyfile)
    assert "is not there" in kiosk("models", "--folder", tmp_path).err
    assert kiosk("models", "--folder", stick).out.endswith("     1  Ada\n")
    stick.rename(tmp_path / "pulled out")
    assert state(kiosk)["enrol_again"] == [{"number": 1, "name": "Ada"}]


def test_without_the_networks_it_says_so_and_can_be_told_to_stop_offering(kiosk):
    assert "built-in experts work alone" in kiosk("models").out
    assert load_settings().offer_networks
    assert kiosk("models", "--without").status == 0
    assert not load_settings().offer_networks
