import json
import os
import shutil
import socket
import subprocess
import sys

import numpy as np
import pytest

from kiosk.domain.decision import Decision, Outcome, Reason
from kiosk.store.log import Detail
from tests.doors import log_attempt
from tests.media import persona, pictures, samples, write

pytestmark = pytest.mark.slow

ADA = persona("ada", 6)


def test_the_doctor_finds_a_sound_machine_sound(kiosk, site, monkeypatch):
    monkeypatch.setattr("kiosk.admin.device_checks.LISTEN_S", 4)
    result = kiosk("doctor", "--camera", ADA, "--microphone", ADA, "--json")
    states = {finding["subject"]: finding["state"] for finding in json.loads(result.out)}
    assert states.pop("screen") == ("ok" if os.environ.get("DISPLAY") else "note")
    assert states == dict.fromkeys(("libraries", "permissions", "store", "camera", "microphone", "delay"), "ok") | {
        "models": "note"
    }
    assert result.status == 0


def test_the_doctor_says_how_to_mend_a_delay_open_files_and_a_lost_key(kiosk, site, home, tmp_path, monkeypatch):
    monkeypatch.setattr("kiosk.admin.device_checks.LISTEN_S", 4)
    late = write(tmp_path / "late.mkv", pictures(ADA), np.pad(samples(ADA), (9600, 0)))
    (home / "kiosk.db").chmod(0o644)
    (home / "site.key").unlink()
    result = kiosk("doctor", "--camera", late, "--microphone", late, "--json")
    faults = {finding["subject"]: finding for finding in json.loads(result.out) if finding["state"] == "FAULT"}
    assert (result.status, list(faults)) == (1, ["permissions", "store", "delay"])
    assert ("chmod" in faults["permissions"]["mend"], "key is missing" in faults["store"]["words"]) == (True, True)
    assert float(faults["delay"]["mend"].split("= ")[1][:4]) == pytest.approx(0.6, abs=0.15)


def test_the_doctor_names_missing_devices_and_makes_no_site(kiosk, home):
    result = kiosk("doctor", "--camera", "97", "--microphone", "No Such Headset")
    assert (result.status, result.out.count("was not found"), home.exists()) == (1, 2, False)


def test_the_benchmark_decides_rightly_among_synthetic_people_and_leaves_the_site_alone(kiosk, home):
    figures = json.loads(kiosk("bench", "--people", 30, "--attempts", 4, "--json").out)
    assert (figures["granted"], figures["member_shortlisted"], figures["gallery"]) == (4, 4, "synthetic")
    assert figures["decision_ms_p95"] > 0
    assert figures["hmm_relative_error"] < 1e-6
    assert figures["attempt_bytes"] < 8000
    assert not home.exists()


def test_a_clip_without_sound_or_picture_is_named_and_the_rest_are_judged(kiosk, site, tmp_path):
    clips = write(tmp_path / "mute.mkv", pictures(ADA)), write(tmp_path / "blind.mkv", sound=samples(ADA)), ADA
    result = kiosk("identify", *clips, "--json")
    assert [json.loads(line)["person"] for line in result.out.splitlines()] == [None, None, "Ada"]
    assert result.err == f"kiosk: {clips[0]}: it holds no sound\nkiosk: {clips[1]}: it holds no picture\n"


def test_the_log_explains_advises_and_replays_from_the_command_line(kiosk, site):
    attempt = log_attempt(site, Detail(Decision(Outcome.DENIED, Reason.WRONG_DIGITS, challenge=False)))
    assert (
        kiosk("log", "show", attempt.event.id).out
        == "Refused: the digits said were not the ones shown.\nFAILED  Right digits\n"
    )
    assert kiosk("log", "show", 1).err == "kiosk: the log has no attempt 1\n"
    assert kiosk("log", "advice").out == "The traces call for no change.\n"
    assert kiosk("log", "what-if", "--level", "1/1000").err == "No attempt in this period has scores to replay.\n"


def test_a_second_look_is_added_from_recordings(kiosk, site):
    clips = [persona("ada", n) for n in (4, 5, 6)]
    assert "add --phrase" in kiosk("enroll", "Ada", *clips, "--consent", "--second-look").err
    assert kiosk("enroll", "Ada", *clips, "--consent", "--second-look", "--phrase").status == 0
    assert (site.roster.find("Ada").takes, kiosk("identify", persona("ada", 7)).status) == (6, 0)


def test_with_ci_unset_the_app_and_a_decision_attempt_no_connection(site, home, tmp_path, request):
    if not shutil.which("strace"):
        pytest.skip("needs strace")
    shared = request.config.rootpath.parent / "shared" / "models"
    environment = {name: value for name, value in os.environ.items() if name != "CI"} | {"HOME": str(tmp_path)}
    environment |= {"KIOSK_MODELS": str(shared) if shared.is_dir() else "", "NOTIFY_SOCKET": str(tmp_path / "n")}
    environment["QT_QPA_PLATFORM"] = "offscreen"

    def traced(name, *arguments):
        strace = ["strace", "--seccomp-bpf", "-fqo", tmp_path / name, "-e", "trace=connect,sendto,sendmsg,sendmmsg"]
        return subprocess.Popen([*strace, sys.executable, *arguments], env=environment, start_new_session=True)

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices, socket.create_server(("127.0.0.1", 0)) as server:
        notices.bind(environment["NOTIFY_SOCKET"])
        notices.settimeout(120)
        app = traced("app", "-m", "kiosk", "--camera", ADA, "--microphone", ADA)
        while b"STATUS=Ready" not in notices.recv(999):
            pass
        assert traced("decision", "-m", "kiosk", "identify", ADA).wait() == 0
        traced("control", "-c", f"import socket; socket.create_connection({server.getsockname()})").wait()
        os.killpg(app.pid, 15)
        assert app.wait() == 0
    assert ["AF_INET" in (tmp_path / name).read_text() for name in ("app", "decision", "control")] == [
        False,
        False,
        True,
    ]
