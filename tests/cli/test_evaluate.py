"""`kiosk evaluate`, `fit` and `calibrate` on small inputs. No test holds a corpus to a rate that the docs report."""

import csv
import json
import re
import shutil

import pytest

from kiosk.decision.calibration import Correction
from kiosk.domain.assets import ASSETS
from kiosk.domain.settings import Settings
from kiosk.evaluation.protocol.manifest import read_manifest
from kiosk.recognition.fitted import load_fitted, save_corrections, site_fitted
from tests.media import BABBLE, javanese, persona

pytestmark = pytest.mark.slow

CHANCE = 50  # the equal error rate of guessing, in per cent
DESIGNED = {
    *("A", "L", "F", "AL", "ALms", "product", "max", "modified-max", "rws", "fixed-cascade", "adaptive-cascade"),
    *("gmm-a", "gmm-v", "gmm-av", "time-varying", "face-texture", "kiosk"),
}


@pytest.fixture(scope="module")
def warm_home(tmp_path_factory):
    return tmp_path_factory.mktemp("warm")


@pytest.fixture(autouse=True)
def _shared_cache(home, warm_home, monkeypatch):
    monkeypatch.setenv("KIOSK_HOME", str(warm_home))


@pytest.fixture
def manifest(tmp_path):
    names = {"ada": "=Ada <script>", "ben": "Ben"}
    rows = [f"{persona(key, n)},{name},hello" for key, name in names.items() for n in (1, 2, 3)]
    (tmp_path / "broken.mp4").write_text("?")
    (tmp_path / "clips.csv").write_text("\n".join(["path,person,phrase", *rows, "broken.mp4,Ben,hello"]))
    return tmp_path / "clips.csv"


def rows_of(result):
    assert result.status == 0, result.err
    return {(row["system"], row["condition"]): row for row in json.loads(result.out)}


def test_every_system_has_a_row_a_bad_clip_is_counted_and_a_seed_repeats(kiosk, manifest, tmp_path, warm_home):
    options = [manifest, "--phrase", "--noise", BABBLE, "--snr", "clean,5", "--video", "clean,flicker", "--json"]
    first = kiosk(
        "evaluate",
        *options,
        "--rule",
        "L&face-texture",
        "--report",
        tmp_path / "report",
        "--scores",
        tmp_path / "s.csv",
    )
    rows = rows_of(first)
    assert {system for system, _ in rows} >= DESIGNED | {"L ⊕ face-texture"}
    assert {condition for _, condition in rows} == {"clean", "5", "flicker", "flicker+5"}
    assert "broken.mp4: not a recording" in first.err
    door = rows["kiosk", "clean"]
    assert (door["genuine"], door["impostor"], door["failed_to_acquire"]) == (7, 6, 1)
    assert (door["far"], door["frr"]) == (0, pytest.approx(100 / 7, abs=0.01))

    with (tmp_path / "s.csv").open(encoding="utf-8") as file:
        trials = list(csv.DictReader(file))
    assert len(trials) == 13 * len(rows)
    assert {trial["person"] for trial in trials} == {"'=ada <script>", "ben"}
    page = (tmp_path / "report" / "index.html").read_text("utf-8")
    for part in (
        "Table II",
        "Table III",
        "Table IV",
        "Table 1",
        "Table 2",
        "DET",
        "against SNR",
        "κ sweep",
        "26.5",
        "seed",
    ):
        assert part in page
    assert page.count("<svg") == 5
    assert not re.search(r'<script|src=|href="[^#]', page)
    assert (tmp_path / "report" / "erzin-table-iv.csv").exists()

    shutil.rmtree(warm_home / "cache")
    assert rows_of(kiosk("evaluate", *options, "--rule", "L&face-texture")) == rows


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--snr", "5"], "--snr needs --noise"),
        (["--noise", BABBLE, "--snr", "loud"], "'loud' is not"),
        (["--video", "foggy"], "'foggy' is none of"),
        (["--noise", "missing.wav"], "missing.wav: no such file"),
        (["--rule", "A +"], "ends"),
        (["--conditions", "dark+loud"], "'dark+loud' is not like"),
        (["--ablation"], "--ablation needs --noise"),
        (["--attacks", "--challenge"], "--challenge does not go with --attacks"),
        (["--challenge"], "no single digit"),
    ],
)
def test_a_bad_option_is_one_line(kiosk, manifest, options, cause):
    result = kiosk("evaluate", manifest, *options)
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert cause in result.err


def test_a_copy_is_left_out_a_damaged_cache_is_remade_and_the_list_is_never_overwritten(kiosk, manifest, warm_home):
    expected = rows_of(kiosk("evaluate", manifest, "--json"))
    next((warm_home / "cache").iterdir()).write_bytes(b"cut off")
    shutil.copy(persona("ben", 1), manifest.parent / "again.mp4")
    listed = manifest.parent / "results.csv"
    listed.write_text(text := manifest.read_text() + "\nagain.mp4,Ben,hello")
    result = kiosk("evaluate", listed, "--json", "--report", manifest.parent)
    assert "a copy of" in result.err
    assert {row["genuine"] for row in json.loads(result.out)} == {expected["F", "clean"]["genuine"]}
    assert (result.status, listed.read_text()) == (2, text)


def test_a_fitted_cascade_is_used_once_the_site_points_to_it(kiosk, manifest, tmp_path, monkeypatch):
    result = kiosk("fit", "cascade", manifest, "--phrase", "--rule", "adaptive-cascade", "--out", tmp_path / "fitted")
    tuning = load_fitted(tmp_path / "fitted")[1].tuning
    assert json.loads(result.out) == tuning.model_dump(mode="json")
    assert tuning.threshold != load_fitted(ASSETS)[1].tuning.threshold
    monkeypatch.setenv("KIOSK_FITTED", str(tmp_path / "fitted"))
    kiosk("evaluate", manifest, "--report", tmp_path / "report")
    assert str(tuning.threshold) in (tmp_path / "report" / "provenance.csv").read_text("utf-8")


def subset(data, name, people, folder):
    with (data / name / "clips.csv").open() as file:
        rows = list(csv.DictReader(file))
    kept = sorted({row["person"] for row in rows})[:people]
    lines = [
        f"{data / name / r['path']},{r['person']},{r['phrase']},{r['session']}" for r in rows if r["person"] in kept
    ]
    (folder / f"{name}.csv").write_text("\n".join(["path,person,phrase,session", *lines]))
    return folder / f"{name}.csv"


def test_stills_are_measured_by_the_face_experts_against_a_background_of_other_people(kiosk, data, tmp_path):
    rows = rows_of(kiosk("evaluate", subset(data, "orl", 18, tmp_path), "--fit-background", "--json"))
    assert {system for system, _ in rows} == {"F", "face-texture", "face-pattern"}
    assert rows["F", "clean"]["genuine"] + rows["F", "clean"]["impostor"] == 12 * 10 * 5
    assert all(0 <= row["eer_low"] <= row["eer_high"] <= 100 for row in rows.values())
    assert rows["face-texture", "clean"]["eer"] < CHANCE


def test_voice_backgrounds_are_fitted_only_with_the_means_to_calibrate_them(kiosk, data, tmp_path, background):
    voices, out = subset(data, "librispeech", 8, tmp_path), tmp_path / "fitted"
    assert "too few trials to calibrate" in kiosk("fit", "background", voices, "--out", out).err
    assert not out.exists()
    assert (
        kiosk("fit", "background", voices, "--calibrate", subset(data, "ravdess", 3, tmp_path), "--out", out).status
        == 0
    )
    fitted = load_fitted(out)[0]
    assert (fitted.voice.means != background.voice.means).any()
    assert (fitted.eigenfaces.axes == background.eigenfaces.axes).all()


def test_the_ablation_pools_every_trial_of_its_conditions_for_each_part(kiosk, manifest, models, monkeypatch):
    monkeypatch.setenv("KIOSK_MODELS", str(models))
    options = ["--phrase", "--ablation", "--noise", BABBLE, "--conditions", "clean,slam", "--json"]
    rows = rows_of(kiosk("evaluate", manifest, *options))
    pooled = {system: row for (system, condition), row in rows.items() if condition == "pooled"}
    assert pooled.keys() >= {"kiosk", "equal-sum", "kiosk without quality in the scores"}
    apart = [rows["kiosk", condition] for condition in ("clean", "slam")]
    for kind in ("genuine", "impostor"):
        assert {row[kind] for row in pooled.values()} == {sum(row[kind] for row in apart)}
    assert pooled["kiosk"]["frr"] == pytest.approx(sum(row["frr"] for row in apart) / 2, abs=0.01)
    weighted, equal = (rows[system, "passing"] for system in ("voice-net", "voice-net, unweighted"))
    assert weighted["genuine"] == equal["genuine"] == apart[1]["genuine"]
    assert ("voice-net", "clean") not in rows


def test_the_attack_suite_lets_members_in_and_no_photo_recording_or_replay(kiosk, data, models, tmp_path, monkeypatch):
    monkeypatch.setenv("KIOSK_MODELS", str(models))
    monkeypatch.setattr("kiosk.evaluation.studies.challenge_attacks.LOGINS", 3)
    clips = [(person, javanese(data, person, 2, mood)) for person in (1, 3, 5) for mood in (1, 2, 3, 4)]
    (tmp_path / "clips.csv").write_text("path,person,sex\n" + "".join(f"{clip},{who},F\n" for who, clip in clips))
    result = kiosk("evaluate", tmp_path / "clips.csv", "--attacks", "--voices", data / "digits" / "clips.csv", "--json")
    rows = {(row["kind"], row["counted"]): row for row in json.loads(result.out)}
    opened = {kind: row["rate"] for (kind, counted), row in rows.items() if counted == "opened"}
    assert len(opened) == 22
    assert {kind for kind, rate in opened.items() if rate} <= {
        "member's video, stranger's voice",
        "chimeric: whole login replayed, against every other prompt",
    }
    assert 0 < opened["chimeric: whole login replayed, against every other prompt"] <= 0.1
    assert rows["live member", "refused"]["rate"] < 100
    assert rows["chimeric: live member, phrase and digits", "refused"]["rate"] < 100


def test_the_challenge_passes_right_answers_and_keeps_to_its_bound_on_wrong_prompts(kiosk, data, monkeypatch):
    monkeypatch.setattr("kiosk.evaluation.studies.challenge.RIGHT_ANSWERS", 20)
    options = ["--challenge", "--noise", data / "noise" / "babble.flac", "--snr", "clean,5", "--json"]
    rows = rows_of(kiosk("evaluate", data / "digits" / "clips.csv", *options))
    assert {condition for _, condition in rows} == {"clean", "5", "connected", "connected+5", "phrase", "phrase+5"}
    for row in rows.values():
        assert (row["genuine"], row["impostor"]) == (20, 20 * 99_999)
        assert row["frr"] < 100
        assert 0 < row["far"] <= 0.1  # the bound that the ranking of strings guarantees


def test_chimeric_people_who_share_a_voice_are_never_compared(kiosk, data, models, tmp_path, monkeypatch):
    monkeypatch.setenv("KIOSK_MODELS", str(models))
    result = kiosk(
        "evaluate", subset(data, "orl", 6, tmp_path), "--voices", subset(data, "ravdess", 3, tmp_path), "--json"
    )
    door = rows_of(result)["kiosk", "clean"]
    assert (door["genuine"], door["impostor"], door["voices"]) == (60, 60 * 4, 3)
    assert door["eer"] < CHANCE
    assert "3 voices repeat" in result.err


def test_the_row_door_enrols_on_the_first_session_and_tries_the_others(kiosk, data, models, tmp_path, monkeypatch):
    monkeypatch.setenv("KIOSK_MODELS", str(models))
    clips = read_manifest(data / "timit-swapped" / "clips.csv")
    men = sorted({clip.person for clip in clips if clip.person.startswith("m")})[:3]
    chosen = [clip for clip in clips if clip.person in men]
    first = min(clip.session for clip in chosen)
    chosen = [clip for clip in chosen if clip.session != first or clip.path.stem < "sx"]
    listed = tmp_path / "clips.csv"
    listed.write_text("path,person,session,sex\n" + "".join(f"{c.path},{c.person},{c.session},m\n" for c in chosen))
    door = rows_of(kiosk("evaluate", listed, "--voices", listed, "--json"))["door", "clean"]
    later = sum(clip.session != first for clip in chosen)
    assert (door["genuine"], door["impostor"], door["other_voice_trials"]) == (later, later, 2 * later)
    assert (door["chimeric"], door["far"]) == (False, 0)
    assert door["frr"] < CHANCE


def test_calibrating_tightens_by_itself_and_loosens_only_when_told(kiosk, data, tmp_path, monkeypatch, warm_home):
    home, voices = tmp_path / "site", subset(data, "ravdess", 3, tmp_path)
    monkeypatch.setenv("KIOSK_HOME", str(home))
    save_corrections(home, {"voice-gmm + gmm-a": Correction(level=9)})
    assert "Nothing was changed" in kiosk("calibrate", voices, "--loosen", "--dry-run").out
    assert "--loosen allows" in kiosk("calibrate", voices).err
    assert site_fitted(Settings())[1].voice[-1].correction.level == 9
    assert kiosk("calibrate", voices, "--loosen").status == 0
    assert 0 <= site_fitted(Settings())[1].voice[-1].correction.level < 3
