"""The running door with the networks: digits alone, and five more where they leave doubt."""

import shutil
import threading
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest

from kiosk.admin.enrolment import enrol
from kiosk.admin.explanation import sentence
from kiosk.capture.player import Player
from kiosk.capture.recording import Recording
from kiosk.decision.calibration import Correction
from kiosk.demo.acting import Persona
from kiosk.domain.changes import Details
from kiosk.domain.decision import Reason
from kiosk.domain.errors import CancelledError, KioskError
from kiosk.domain.settings import Challenge, Settings
from kiosk.domain.signals import Frame
from kiosk.door.limits import STREAK
from kiosk.door.service import DoorService
from kiosk.features.summary import observe
from kiosk.features.vision import Vision
from kiosk.recognition.enrolment import EnrolmentSamples
from kiosk.recognition.recogniser import Recogniser
from kiosk.recognition.recordings import read_sample, sample_of
from kiosk.runtime.runner import AttemptRunner
from kiosk.store.site import Site
from tests.media import persona, readings
from tests.servers import until

ada, ben = Persona("ada").at_door, Persona("ben").at_door
OUT_OF_REACH = Correction(bar=10)


@pytest.fixture(scope="module")
def enrolled_home(tmp_path_factory, models):
    site = Site(Settings(home=tmp_path_factory.mktemp("networks") / "home", models=models))
    recogniser = Recogniser(site)
    networks, vision = recogniser.networks, Vision(recogniser.networks)
    phrases = [(str(n), observe(read_sample(persona("ada", n), vision), networks, enrolling=True)) for n in (1, 2, 3)]
    digits = [(d, (d, observe(sample_of(film, vision, with_digits=True), networks))) for d, film in readings("ada")]
    enrol(recogniser, Details("Ada"), actor="test", samples=EnrolmentSamples(phrases, True, digits))
    site.close()
    return site.settings.home


@pytest.fixture
def visit(enrolled_home, home, models):
    """Runs one attempt. Each answer is a film for the question, and whether the voice's threshold is out of reach."""
    shutil.copytree(enrolled_home, home)
    opened = []

    def run(*answers, cancel=None, **settings):
        asked, site = [], Site(Settings(home=home, models=models, **settings))

        def answer(question):
            film, is_in_doubt = answers[len(asked)]
            asked.append(question)
            corrections = {"voice-net": OUT_OF_REACH} if is_in_doubt else {}
            matcher.policy = replace(matcher.policy, calibration=matcher.policy.calibration.corrected(corrections))
            return film(question)

        runner = AttemptRunner(site, DoorService(site.store), Player(Recording(persona("ada", 6)), answer).devices)
        matcher = runner.recogniser.matcher
        opened.append(runner)
        until(lambda: runner.pipeline.picture)
        if cancel:
            with pytest.raises(CancelledError):
                runner.attempt(cancel)
        else:
            runner.attempt(threading.Event())
        (logged,) = site.log.latest(5)
        with site.store.copy.read() as transaction:
            tries = transaction.local(STREAK).denials
        return SimpleNamespace(asked=asked, decision=logged.decision, tries=tries, why=sentence(logged, {1: "Ada"}))

    yield run
    for runner in opened:
        runner.pipeline.close()
        runner.door.close()
        runner.site.close()


def test_a_member_is_let_in_on_five_digits_with_no_phrase(visit):
    result = visit((ada, False))
    assert [question.phrase for question in result.asked] == [False]
    assert (result.decision.person, result.decision.prompts) == (1, 1)


@pytest.mark.parametrize("challenge", [Challenge.ADAPTIVE, Challenge.ON])
def test_doubt_brings_five_new_digits_and_both_prompts_are_one_attempt(visit, challenge):
    result = visit((ada, True), (ada, False), challenge=challenge)
    first, second = result.asked
    assert (second.phrase, second.digits == first.digits) == (False, False)
    assert (result.decision.person, result.decision.prompts, result.tries) == (1, 2, 0)
    assert result.why.startswith("Let in (Ada) after a second prompt")


def test_doubt_that_remains_is_one_failed_try_and_no_third_prompt_follows(visit):
    result = visit((ada, True), (ada, True))
    assert (result.decision.person, result.decision.prompts, result.tries) == (None, 2, 1)


def test_another_face_cannot_answer_the_second_prompt(visit):
    def bens_face(question):
        return SimpleNamespace(path="dub", frames=ben(question).frames, whole_sound=ada(question).whole_sound)

    decision = visit((ada, True), (bens_face, False)).decision
    assert (decision.person, decision.prompts) == (None, 2)


def test_a_stranger_who_takes_over_the_second_prompt_does_not_take_the_try_off_the_members_count(visit):
    def in_the_dark(question):
        frames = [Frame(frame.t_s, 0 * frame.image) for frame in ben(question).frames()]
        return SimpleNamespace(path="dark", frames=lambda: iter(frames), whole_sound=ben(question).whole_sound)

    decision = visit((ada, True), (in_the_dark, True)).decision
    assert (decision.person, decision.resembles, decision.prompts) == (None, 1, 2)


def test_a_site_with_a_rule_of_its_own_still_asks_for_the_phrase(visit):
    assert [question.phrase for question in visit((ada, False), rule="rws").asked] == [True]


def test_the_first_answer_played_again_does_not_answer_the_second_prompt(visit):
    questions = []

    def first_answer(question):
        questions.append(question)
        return ada(questions[0])

    assert visit((first_answer, True), (first_answer, False)).decision.reason is Reason.WRONG_DIGITS


def test_walking_away_from_the_second_prompt_still_counts_as_a_failed_try(visit):
    cancel = threading.Event()
    result = visit((ada, True), (lambda question: (cancel.set(), ada(question))[1], False), cancel=cancel)
    assert (result.decision.person, result.tries) == (None, 1)


def test_a_door_that_is_set_to_ask_once_does_not_ask_again(visit):
    result = visit((ada, True), challenge=Challenge.ONLY)
    assert (len(result.asked), result.decision.person) == (1, None)


def test_someone_who_only_resembles_the_one_member_can_enrol_and_the_member_cannot_twice(enrolled_home, home, models):
    shutil.copytree(enrolled_home, home)
    with closing(Site(Settings(home=home, models=models))) as site:
        recogniser = Recogniser(site)
        vision = Vision(recogniser.networks)

        def samples(name):
            seen = [(str(n), recogniser.observe(read_sample(persona(name, n), vision))) for n in (4, 5, 6)]
            return EnrolmentSamples(seen, True)

        with pytest.raises(KioskError, match="enrolled already"):
            enrol(recogniser, Details("Double"), samples("ada"), "test")
        assert enrol(recogniser, Details("Ben"), samples("ben"), "test")[0].number == 2
