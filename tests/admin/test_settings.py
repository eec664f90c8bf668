import pytest

from kiosk.admin.settings import load_settings
from kiosk.domain.errors import KioskError


def save(home, text):
    home.mkdir()
    (home / "settings.toml").write_text(text, "utf-8-sig")


def test_an_option_beats_the_environment_which_beats_the_file(home, monkeypatch):
    save(home, 'camera = 1\nmicrophone = "file"\nrule = "A ⊕ F"\n')
    monkeypatch.setenv("KIOSK_MICROPHONE", "environment")
    settings = load_settings(camera=None)
    assert (settings.camera, settings.microphone, settings.rule) == ("1", "environment", "A ⊕ F")
    assert load_settings(microphone="option").microphone == "option"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("false_accept_rate = 0.5", "false_accept_rate"),
        ("false_accept_rate = nan", "false_accept_rate"),
        ("\nrule = A", "line 2"),
        ('rule = "A + Z"', "'Z' is none of"),
        ("camra = 1", "line 1: camra: there is no such setting"),
        ('# the door\r\n\r\ncamera = 1\r\n  theme = "pink"', "line 4: theme: should be 'dark' or 'light'"),
        ("camera = 1\n[door]\nsounds = 1", "line 2: door"),
    ],
)
def test_a_bad_setting_names_the_file_and_the_cause(home, text, cause):
    save(home, text)
    with pytest.raises(KioskError, match=rf"settings\.toml.*{cause}"):
        load_settings()
