import json
import re
import subprocess
import sys

import numpy as np
import pytest

from tests.media import PROMPTS, answer, persona, pictures, readings, write

pytestmark = pytest.mark.slow

BEN = [persona("ben", n) for n in (1, 2, 3)]


def test_enrol_identify_list_and_remove(kiosk):
    enrolled = kiosk("enroll", " Bén  Ω ", *BEN, "--consent")
    assert re.fullmatch(r"Enrolled Bén Ω as member 1, with PIN \d{6}\.\n", enrolled.out)
    [person] = json.loads(kiosk("people", "list", "--json").out)
    assert (person["number"], person["name"], person["takes"], person["same_phrase"]) == (1, "Bén Ω", 3, False)
    granted = kiosk("identify", persona("ben", 6), "--json")
    assert (granted.status, json.loads(granted.out)["person"]) == (0, "Bén Ω")
    assert set(json.loads(granted.out)["abstained"]) == {"A", "ALms", "face-net", "voice-net"}
    assert kiosk("people", "remove", "bén ω").status == 2
    assert kiosk("people", "remove", "bén ω", "--yes").status == 0
    assert kiosk("people", "list", "--json").out == "[]\n"
    assert kiosk("identify", persona("ben", 6)).status == 1


def test_identify_answers_each_readable_clip_in_order_and_names_the_rest(site, tmp_path):
    nothing = write(tmp_path / "nothing.mkv", [np.zeros((64, 64, 3), np.uint8)] * 5, np.zeros(8000))
    (tmp_path / "notes.mp4").write_text("not a video")
    clips = [persona("ada", 6), tmp_path / "notes.mp4", nothing, persona("stranger", 1)]
    run = subprocess.run([sys.executable, "-m", "kiosk", "identify", "--json", *clips], capture_output=True, text=True)
    member, empty, stranger = map(json.loads, run.stdout.splitlines())
    assert run.returncode == 2
    assert run.stderr == f"kiosk: {clips[1]}: not a recording that can be decoded, or a damaged one\n"
    assert (member["decision"], member["person"], member["reason"]) == ("granted", "Ada", "match")
    assert member["checks"] == {"lip_motion": True, "lip_sync": True, "challenge": None}
    assert {"M0", "M1", "M2", "A", "F", "ALms", "time-varying", "face-texture"} <= set(member["experts"])
    assert member["experts"][member["decided_by"]]["candidate"] == "Ada"
    assert (empty["decision"], empty["score"], empty["candidate"]) == ("inconclusive", None, None)
    assert (stranger["decision"], stranger["person"], stranger["candidate"]) == ("denied", None, "Ada")
    assert stranger["score"] < member["score"]
    assert site.log.latest(1) == []


def test_a_claim_must_name_someone_enrolled(site, kiosk):
    assert kiosk("identify", persona("ada", 6), "--claim", "1").status == 0
    assert kiosk("identify", persona("ada", 6), "--claim", "Bob").err == "kiosk: nobody is enrolled as Bob\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["Ben", *BEN], "consent"),
        (["Ben", *BEN[:2], "--consent"], "3 to 30 recordings, not 2"),
        (["Ben", *BEN, "lost\nfile.mp4", "--consent"], r"lost\nfile.mp4: no such file"),
        (["  ", *BEN, "--consent"], "name is empty"),
        (["42", *BEN, "--consent"], "member number"),
        (["Ben", *BEN, "--consent", "--digits", "take.mp4"], "like take.mp4=37194"),
        (["Ben", *BEN, "--consent", "--digits", "a=b.mp4=3719"], "a=b.mp4: '3719' is not 5 digits"),
        (["Ben", *BEN, "--consent", *(f"--digits=a.mp4={p}" for p in PROMPTS[:3])], "not so 2, 4, 6, 7, 9"),
        (["Ben", *BEN, "--consent", "--again"], "nobody is enrolled as Ben"),
        (["Ben\x1b[2J", *BEN, "--consent"], "control character"),
    ],
)
def test_bad_input_to_enroll_is_one_line_and_stores_nothing(kiosk, arguments, cause):
    result = kiosk("enroll", *arguments)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err
    assert kiosk("people", "list", "--json").out == "[]\n"


def test_enroll_names_the_take_that_is_not_good_enough(kiosk, tmp_path):
    result = kiosk("enroll", "Ben", *BEN, write(tmp_path / "mute.mkv", pictures(BEN[0])), "--consent")
    assert result.err.endswith("mute.mkv: no speech was heard\n")
    assert kiosk("people", "list", "--json").out == "[]\n"


def test_help_loads_no_heavy_library():
    script = "import sys, kiosk.cli.main; print({'numpy', 'PySide6', 'sqlalchemy', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_someone_without_digits_is_sent_to_finish_and_then_passes_only_their_own_challenge(kiosk, tmp_path):
    login = write(tmp_path / "login.mkv", *answer("ben", "20581"))

    def tried(digits):
        line = json.loads(kiosk("identify", login, "--json", "--challenge", digits).out)
        return line["reason"], line["checks"]["challenge"]

    assert "asks for digits" in kiosk("enroll", "Ben", *BEN, "--consent", "--phrase").err
    assert json.loads(kiosk("people", "list", "--json").out)[0]["enrol_again_for"] == ["digits"]
    assert tried("20581") == ("no_digits", False)
    options = [
        f"--digits={write(tmp_path / f'{digits}.mkv', sound=film.whole_sound().samples)}={digits}"
        for digits, film in readings("ben")
    ]
    assert "again as member 1" in kiosk("enroll", "ben", *BEN, "--consent", "--phrase", "--again", *options).out
    assert [tried("2 0 5 8 1"), tried("73946")] == [("match", True), ("wrong_digits", False)]
    assert "would be lost" in kiosk("enroll", "1", *BEN, "--consent", "--again").err
    assert (
        kiosk("identify", login, "--challenge", "2058").err
        == "kiosk: --challenge: '2058' is not 5 digits, like 37194\n"
    )


@pytest.mark.parametrize("typed", ["1e-6", "0.000001", "1/1000000", "1 in 1,000,000", "1:1 000 000"])
def test_the_level_is_saved_as_typed_beside_the_other_settings(kiosk, home, typed):
    home.mkdir()
    (home / "settings.toml").write_text('camera = "2"  # by the stairs\n')
    assert "1 in 1,000,000" in kiosk("level", typed).out
    # Half the squares of 4.892 and 4.753, the normal's points of one in two million and of one in a million.
    assert "evidence of 12.0, or 11.3 without" in kiosk("level").out
    assert (home / "settings.toml").read_text().startswith('camera = "2"  # by the stairs\n')


@pytest.mark.parametrize("typed", ["0.5", "0", "high", "nan", "10000"])
def test_a_bad_level_is_not_saved(kiosk, home, typed):
    assert (kiosk("level", typed).status, (home / "settings.toml").exists()) == (2, False)
