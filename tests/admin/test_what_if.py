from dataclasses import replace

import pytest

from kiosk.admin.what_if import replay
from kiosk.decision.findings import Earlier
from kiosk.domain.decision import Trace
from kiosk.domain.events import Filter
from kiosk.domain.settings import Challenge, Settings
from kiosk.recognition.attempt import Judged
from kiosk.store.site import Site
from tests.decision.findings import cosines, decided, login, with_digits
from tests.doors import log_attempt


@pytest.fixture
def summary(home, calibration):
    """Logs a grant on a voice just over its threshold, and replays it at the strictest level."""
    site = Site(Settings(home=home))

    def replayed(challenge, earlier=None):
        findings = replace(with_digits(login(calibration), cosines(calibration, 0.9, 0.58)), earlier=earlier)
        decision = decided(calibration, findings)
        assert decision.person == 11
        log_attempt(site, Judged(decision, findings, Trace()).detail)
        return replay(site, Filter(), Settings(home=home, false_accept_rate=1e-9, challenge=challenge)).summary

    yield replayed
    site.close()


@pytest.mark.parametrize(("challenge", "asks_more"), [(Challenge.ADAPTIVE, True), (Challenge.ONLY, False)])
def test_a_grant_that_would_become_a_second_prompt_is_told_apart_from_a_refusal(summary, challenge, asks_more):
    words = summary(challenge)
    assert "and 1 fewer" in words
    assert ("1 would be asked for five more digits" in words) == asks_more


def test_an_attempt_with_a_second_prompt_is_said_to_be_replayed_on_both(summary):
    words = summary(Challenge.ADAPTIVE, Earlier(11, face_likeness=0.9, voice_likeness=0.7))
    assert "1 had a second prompt" in words
    assert "five more digits" not in words
