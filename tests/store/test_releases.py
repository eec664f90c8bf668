"""Each folder in releases/ is a site as a release wrote it: the synthetic Ada, a throwaway key, and one attempt."""

import shutil
from pathlib import Path

import pytest

from kiosk.domain.settings import Settings
from kiosk.engine.recogniser import Recogniser
from kiosk.engine.recordings import read_take
from kiosk.engine.site import Site
from tests.media import persona

PINS = {"0001": "432799"}


@pytest.mark.parametrize("rule", ["kiosk", "L @ AL @ F"], ids=["stored templates", "refitted from features"])
@pytest.mark.parametrize("release", PINS)
def test_a_site_from_every_release_opens_whole(home, vision, release, rule):
    shutil.copytree(Path(__file__).with_name("releases") / release, home)
    site = Site(Settings(home=home, rule=rule))
    [attempt] = site.log.latest(5)
    assert site.roster.names() == {1: "Ada Example"}
    assert (attempt.decision.person, bool(attempt.trace.phi_audio)) == (1, True)
    assert site.attempt_pin(1, PINS[release]).decision.person == 1
    assert Recogniser(site).identify(read_take(persona("ada", 7), vision))[0].person == 1
