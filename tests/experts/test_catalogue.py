"""An expert is declared in one place, and is never left out of a decision in silence."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import kiosk
from kiosk.domain.assets import ASSETS
from kiosk.domain.errors import KioskError
from kiosk.experts.catalogue import expert
from kiosk.experts.comparators import NO_BACKGROUND, Comparators
from kiosk.experts.entry import Modality
from kiosk.models.subspace import Subspace
from tests.media import persona

LAST_LINE = "# New entries go above this line"
TOY = """
class MeanFace:
    def enrol(self, takes):
        return {"mean": sum(take.face_dct.mean(axis=0) for take in takes) / len(takes)}

    def sample(self, rng):
        return {"mean": rng.normal(size=255)}

    def score(self, feature_set, templates):
        from kiosk.experts.protocol import stacked

        return -abs(stacked(templates, "mean") - feature_set.face_dct.mean(axis=0)).mean(axis=1)


@expert("toy", "Mean face", Modality.FACE, [Need.FACE])
def _toy(background):
    return MeanFace()


"""


def test_a_new_expert_takes_one_entry_and_a_calibration(site, tmp_path):
    copy = tmp_path / "copy"
    shutil.copytree(Path(kiosk.__file__).parent, copy / "kiosk")
    shutil.copytree(ASSETS, copy / "assets")
    catalogue = copy / "kiosk" / "experts" / "catalogue.py"
    catalogue.write_text(catalogue.read_text("utf-8").replace(LAST_LINE, TOY + LAST_LINE), "utf-8")

    def identify():
        command = [sys.executable, "-m", "kiosk", "identify", "--json", persona("ada", 7)]
        environment = os.environ | {"PYTHONPATH": str(copy), "KIOSK_RULE": "toy"}
        return subprocess.run(command, cwd=copy, env=environment, capture_output=True, text=True)

    refused = identify()
    assert refused.returncode == 2
    assert "the expert toy has no calibration" in refused.stderr

    file = copy / "assets" / "calibration.json"
    calibration = json.loads(file.read_text())
    calibration["members"]["toy"] = {"mean": -1, "spread": 1}
    file.write_text(json.dumps(calibration))
    line = json.loads(identify().stdout)
    assert (line["decision"], line["decided_by"]) == ("granted", "toy")


def test_two_experts_cannot_have_names_that_a_rule_would_confuse():
    with pytest.raises(ValueError, match="two experts"):
        expert("FACE-NET", "Again", Modality.FACE, [])(lambda background: None)


def test_an_expert_that_an_older_fitted_folder_lacks_abstains_by_name(background, calibration, ada_takes):
    members = {name: normal for name, normal in calibration.members.items() if name != "face-pattern"}
    old_calibration = calibration.model_copy(update={"members": members})
    old_background = replace(background, patterns=Subspace(np.zeros(0), np.zeros(0), np.zeros(0)))
    with pytest.raises(KioskError, match="face-pattern has no calibration"):
        old_calibration.require(["face-pattern"], background)
    old_calibration.require(["face-pattern"], old_background)
    comparators, probe = Comparators(old_background, ["F", "face-pattern"]), ada_takes[0][1].feature_set
    scores = comparators.score(probe, [comparators.enrol([probe], same_phrase=False)])
    assert (list(scores.gallery), scores.abstentions) == (["F"], {"face-pattern": NO_BACKGROUND})


def test_checking_a_rule_in_the_settings_loads_no_heavy_library():
    script = (
        "import sys; from kiosk.admin import settings as s; s.load_settings(rule='A & face-net'); print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "kiosk.experts.catalogue" in loaded
    assert not loaded & {"scipy", "cv2", "sklearn", "mediapipe", "openvino", "kaldi_native_fbank", "pooch"}
