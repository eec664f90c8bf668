"""Which attempts are learnt from, through the real attempt, door controller and store."""

import shutil
import threading
from dataclasses import replace
from datetime import date
from types import SimpleNamespace

import numpy as np
import pytest

from kiosk.admin import learning, people, rules
from kiosk.admin.enrolment import enrol
from kiosk.admin.outputs import add_output
from kiosk.domain.challenge import Question
from kiosk.domain.changes import Details, WallMoment
from kiosk.domain.decision import Reason
from kiosk.domain.events import Kind
from kiosk.domain.outputs import Means, Output
from kiosk.domain.settings import Settings
from kiosk.door.events import Credential
from kiosk.experts.comparators import as_reader
from kiosk.features.vision import Vision
from kiosk.recognition.enrolment import EnrolmentSamples
from kiosk.recognition.learning import Learner, is_plain_grant
from kiosk.recognition.pauses import replayed
from kiosk.recognition.recogniser import Recogniser
from kiosk.recognition.recordings import read_sample
from kiosk.recognition.recordings import sample_of as film_sample
from kiosk.runtime.runner import AttemptRunner
from kiosk.store import later_samples
from kiosk.store.site import Site
from kiosk.store.transaction import LATER_SAMPLES
from tests.damage import damage
from tests.doors import running
from tests.media import actor, answer, persona, readings, sample_of
from tests.servers import until

QUESTION = Question("70428", phrase=True)


@pytest.fixture(scope="module")
def enrolled(models, tmp_path_factory):
    """Ada, who has enrolled with the networks and agreed to learning, and one good attempt of hers."""
    recogniser = Recogniser(Site(Settings(home=tmp_path_factory.mktemp("learning") / "home", models=models)))
    vision = Vision(recogniser.networks)
    takes = [(f"take {n}", recogniser.observe(read_sample(persona("ada", n), vision))) for n in (1, 2, 3)]
    read = [(said, (said, recogniser.observe(film_sample(film, vision, True)))) for said, film in readings("ada")]
    samples = EnrolmentSamples(takes, True, read)
    _, pin = enrol(recogniser, Details("Ada"), samples, "test", learning_consent="I also agree")
    login = sample_of(vision, *answer("ada", QUESTION.digits), with_digits=True)
    judged = recogniser.begin(question=QUESTION).run(replayed(login))
    return SimpleNamespace(recogniser=recogniser, pin=pin, login=login, judged=judged, samples=samples)


@pytest.fixture
def site(enrolled, home, models):
    shutil.copytree(enrolled.recogniser.site.settings.home, home)
    site = Site(Settings(home=home, models=models))
    yield site
    site.close()


@pytest.fixture
def recogniser(site, enrolled, monkeypatch):
    monkeypatch.setattr("kiosk.recognition.recogniser.Networks", lambda _: enrolled.recogniser.networks)
    return Recogniser(site)


@pytest.fixture
def waiting():
    """The jobs that the learner has put off."""
    return []


@pytest.fixture
def learner(recogniser, waiting):
    return Learner(recogniser, lambda _, job: waiting.append(job))


@pytest.fixture
def duress_pin(site, hook, certificate):
    add_output(site.store, "test", Output("Guard", Means.WEBHOOK, hook.url, None), certificate[0])
    return people.set_duress_pin(site.store, "test", 1)


def present(door, learner, judged):
    answered = door.present_biometrics(judged.detail)
    learner.consider(judged, answered)
    return answered.decision.reason


def learnt(site, waiting):
    """How many samples Ada has, once the time for which they are held has passed."""
    while waiting:
        waiting.pop(0)()
    return len(later_samples.samples_of(site.store, site.roster.find("1")))


def cosines(recogniser, digits):
    recogniser.refresh()
    scores = recogniser.matcher.comparators.score(digits, [as_reader(recogniser.gallery[1])]).gallery
    return np.array([scores["face-net"][0], scores["voice-net"][0]])


def test_a_sure_grant_is_learnt_once_raises_her_scores_and_is_undone(site, enrolled, recogniser, learner, waiting):
    digits = enrolled.judged.digits
    before, members = cosines(recogniser, digits), site.store.directory().members
    with running(site) as door:
        assert [present(door, learner, enrolled.judged) for _ in range(2)] == [Reason.MATCH] * 2
    assert np.array_equal(cosines(recogniser, digits), before)
    assert learnt(site, waiting) == 1
    gain = cosines(recogniser, digits) - before
    assert 0 < gain.min() <= gain.max() <= 0.0501
    assert site.store.directory().members is members  # so nothing had to pass over everyone
    learning.unlearn(site.store, "test", 1)
    assert np.array_equal(cosines(recogniser, digits), before)


def test_with_a_damaged_record_she_gets_in_on_her_enrolment(site, enrolled, recogniser, learner, waiting):
    before = cosines(recogniser, enrolled.judged.digits)
    with running(site) as door:
        present(door, learner, enrolled.judged)
    assert learnt(site, waiting) == 1
    assert not np.array_equal(cosines(recogniser, enrolled.judged.digits), before)
    damage(site, LATER_SAMPLES)
    assert np.array_equal(cosines(recogniser, enrolled.judged.digits), before)
    assert recogniser.identify(enrolled.login, question=QUESTION).person == 1


def test_enrolling_again_with_the_first_consent_alone_ends_learning(site, enrolled, recogniser, learner, waiting):
    enrol(recogniser, site.roster.find("Ada"), enrolled.samples, "test")
    recogniser.refresh()
    with running(site) as door:
        assert present(door, learner, enrolled.judged) is Reason.MATCH
    assert waiting == []


@pytest.mark.parametrize(
    "doubt",
    [
        {"prompts": 2},
        {"challenge": None},
        {"challenge": False},
        {"lip_motion": None},
        {"evidence": None, "digits_evidence": None},  # so lip sync was not judged
        {"advice": Reason.TOO_DARK},
        {"reason": Reason.MATCH_AND_PIN},
    ],
    ids=str,
)
def test_a_grant_with_any_doubt_is_not_plain(enrolled, doubt):
    assert is_plain_grant(enrolled.judged.decision)
    assert not is_plain_grant(replace(enrolled.judged.decision, **doubt))


def test_a_voice_that_is_not_sure_is_not_learnt_though_the_door_opened(site, enrolled, learner, waiting):
    digits = enrolled.judged.digits
    unsure = replace(digits, voice_embeddings=np.roll(digits.voice_embeddings, 1, axis=1))
    with running(site) as door:
        assert present(door, learner, replace(enrolled.judged, digits=unsure)) is Reason.MATCH
    assert waiting == []


def test_a_trial_a_claim_and_a_match_that_the_rules_refuse_teach_nothing(site, enrolled, learner, waiting):
    judged = enrolled.judged
    with running(site) as door:
        answered = door.present_biometrics(judged.detail)
        learner.consider(judged, replace(answered, event=replace(answered.event, kind=Kind.TRIAL)))
        learner.consider(replace(judged, findings=replace(judged.findings, claim=1)), answered)
        people.edit(site.store, "test", 1, Details(expires=WallMoment(date(2020, 1, 1))))
        assert present(door, learner, judged) is Reason.EXPIRED
    assert waiting == []


def test_a_pin_teaches_nothing_before_or_after_the_biometrics(site, enrolled, learner, waiting, duress_pin):
    rules.set_door(site.store, "test", None, with_pin=True)
    with running(site) as door:
        for pin in (enrolled.pin, duress_pin):
            assert door.enter_pin(1, pin).decision.reason is Reason.BIOMETRICS_NEEDED
            assert door.begin(Credential.BIOMETRICS).claim == 1
            assert present(door, learner, enrolled.judged) is Reason.MATCH_AND_PIN
            assert present(door, learner, enrolled.judged) is Reason.PIN_NEEDED
            assert door.enter_pin(1, pin).decision.reason is Reason.MATCH_AND_PIN
    assert waiting == []


@pytest.mark.parametrize("under_duress", [False, True])
def test_a_duress_pin_soon_after_drops_the_sample(site, enrolled, learner, waiting, duress_pin, under_duress):
    with running(site) as door:
        present(door, learner, enrolled.judged)
        door.enter_pin(1, duress_pin if under_duress else enrolled.pin)
    assert learnt(site, waiting) == (0 if under_duress else 1)


def test_an_error_in_learning_does_not_reach_the_attempt(site, enrolled, learner, monkeypatch, caplog):
    monkeypatch.setattr("kiosk.recognition.learning.is_sure", lambda *_: 1 / 0)
    with running(site) as door:
        assert present(door, learner, enrolled.judged) is Reason.MATCH
    assert "nothing was learnt" in caplog.text


def test_the_running_door_learns_from_a_live_grant(site, monkeypatch):
    monkeypatch.setattr("kiosk.recognition.learning.HELD_FOR_S", 0)
    with running(site) as door:
        runner = AttemptRunner(site, door, actor("ada").devices)
        try:
            until(lambda: runner.pipeline.picture)
            assert runner.attempt(threading.Event()).decision.person == 1
        finally:
            runner.pipeline.close()
    until(lambda: learnt(site, []) == 1)
