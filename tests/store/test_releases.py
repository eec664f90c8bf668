"""releases/ holds a site in each format, as it was written: the synthetic Ada, a throwaway key, and one attempt."""

import json
import shutil
from pathlib import Path

import pytest

from kiosk.domain.challenge import Question
from kiosk.domain.decision import Reason
from kiosk.domain.settings import Settings
from kiosk.experts.background import Background
from kiosk.files.arrays import flatten, to_bytes
from kiosk.recognition.recogniser import Recogniser
from kiosk.recognition.recordings import read_sample
from kiosk.store.backup import restore
from kiosk.store.site import Site
from tests.doors import try_pin
from tests.media import answer, persona, sample_of

PINS = {"0001": "432799", "0003.backup": "420206"}


@pytest.mark.parametrize("rule", ["kiosk", "L @ AL @ F"], ids=["stored templates", "refitted from features"])
@pytest.mark.parametrize("release", PINS)
def test_a_site_from_every_release_opens_whole(home, vision, release, rule):
    stored = Path(__file__).with_name("releases") / release
    shutil.copytree(stored, home) if stored.is_dir() else restore(stored, home, "a throwaway passphrase", False, "test")
    site = Site(Settings(home=home, rule=rule))
    [attempt] = site.log.latest(5)
    assert "events verify" in site.log.verify()
    assert site.roster.find("1").consent.startswith("I agree")
    assert site.roster.names() == {1: "Ada Example"}
    assert (attempt.decision.person, bool(attempt.trace.phi_audio)) == (1, True)
    assert try_pin(site, 1, PINS[release]).decision.person == 1
    recogniser = Recogniser(site)
    assert recogniser.identify(read_sample(persona("ada", 7), vision)).person == 1
    challenged = recogniser.identify(sample_of(vision, *answer("ada", "52907"), True), question=Question("52907"))
    assert challenged.reason is (Reason.NO_DIGITS if release == "0001" else Reason.MATCH)


def test_a_folder_fitted_by_the_first_release_still_decides(site, background, vision, tmp_path):
    arrays = {key: array for key, array in flatten(background).items() if not key.startswith("patterns/")}
    (tmp_path / "background.npz").write_bytes(to_bytes(arrays))
    calibration = json.loads((Path(__file__).with_name("releases") / "0001-calibration.json").read_text())
    calibration["background"] = Background.load(tmp_path).fingerprint
    (tmp_path / "calibration.json").write_text(json.dumps(calibration))
    recogniser = Recogniser(Site(site.settings.model_copy(update={"fitted": tmp_path})))
    clips = persona("ada", 7), persona("stranger", 1)
    assert [recogniser.identify(read_sample(clip, vision)).person for clip in clips] == [1, None]
