"""Replacing one network voids what that network made, and nothing else."""

import hashlib
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from kiosk.decision.calibration import Correction
from kiosk.domain.assets import ASSETS
from kiosk.domain.errors import KioskError
from kiosk.domain.scores import UNKNOWN
from kiosk.experts.catalogue import CATALOGUE, NETWORK_EXPERTS
from kiosk.experts.comparators import Comparators
from kiosk.models.network_catalogue import FACE_NETWORK, NETWORK_NAMES, VOICE_NETWORK
from kiosk.recognition.fitted import load_corrections, load_fitted, save_corrections
from kiosk.recognition.gallery import Gallery, index_entry_of

pytestmark = pytest.mark.slow

EARLIER = {"face-net": f"earlier {VOICE_NETWORK.identity}", "voice-net": f"{FACE_NETWORK.identity} earlier"}


@pytest.fixture
def sample_of(ada_takes):
    """Person n's embeddings are the nth unit vectors."""

    def sample(number, networks=NETWORK_NAMES):
        embeddings = {"face_embeddings": np.eye(256)[[number]], "voice_embeddings": np.eye(192)[[number]]}
        return replace(ada_takes[0][1].feature_set, **embeddings, face_weights=np.ones(1), networks=networks)

    return sample


@pytest.mark.parametrize("replaced", EARLIER)
def test_only_the_replaced_networks_template_is_void(background, sample_of, replaced):
    comparators, [kept] = Comparators(background, NETWORK_EXPERTS), set(EARLIER) - {replaced}
    current = comparators.enrol([sample_of(2)], same_phrase=False)
    stored = {name: comparators.experts[name].enrol([sample_of(1, EARLIER[replaced])]) for name in EARLIER}
    remade = comparators.enrol([sample_of(1, EARLIER[replaced])], same_phrase=False)
    scores = comparators.score(sample_of(1), [stored, remade, current]).gallery
    assert scores[kept].tolist() == pytest.approx([1, 1, 0])
    assert scores[replaced].tolist() == [UNKNOWN, UNKNOWN, 0]


@pytest.mark.parametrize("stored_by", ["release 0.2", "an earlier voice network"])
def test_the_gallery_still_finds_people_by_the_face_network(background, sample_of, stored_by):
    comparators, gallery = Comparators(background, NETWORK_EXPERTS), Gallery(dict, background, NETWORK_NAMES)
    networks = NETWORK_NAMES if stored_by == "release 0.2" else EARLIER["voice-net"]
    for number in range(1, 21):
        entry = index_entry_of(comparators.enrol([sample_of(number, networks)], same_phrase=False), background)
        if stored_by == "release 0.2":
            entry = hashlib.sha256(b"face-reidentification-retail-0095 campplus-zh-en").digest()[:8] + entry[8:]
        gallery.put(number, entry)
    assert all(number in gallery.shortlist(sample_of(number)).numbers for number in range(1, 21))


def test_thresholds_that_were_fitted_for_another_network_are_refused(tmp_path, monkeypatch):
    shutil.copy(ASSETS / "background.npz", tmp_path)
    unnamed = json.loads((ASSETS / "calibration.json").read_text())
    del unnamed["networks"]  # as release 0.2 wrote it
    (tmp_path / "calibration.json").write_text(json.dumps(unnamed))
    (tmp_path / "corrections.json").write_text('{"voice-net": {"level": 0.5, "bar": 0}}')
    save_corrections(tmp_path / "face", {"face-net": Correction(level=1)})
    save_corrections(tmp_path / "voice", {"voice-net": Correction(level=1)})
    assert load_fitted(tmp_path)[1] == load_fitted(ASSETS)[1]
    assert load_corrections(tmp_path) == {"voice-net": Correction(level=0.5)}

    later = replace(CATALOGUE["voice-net"], network=replace(VOICE_NETWORK, identity="later"))
    monkeypatch.setitem(CATALOGUE, "voice-net", later)
    for load, folder in [
        (load_fitted, ASSETS),
        (load_fitted, tmp_path),
        (load_corrections, tmp_path),
        (load_corrections, tmp_path / "voice"),
    ]:
        with pytest.raises(KioskError, match="voice-net were fitted for campplus-zh-en, not later"):
            load(folder)
    assert load_corrections(tmp_path / "face") == {"face-net": Correction(level=1)}
