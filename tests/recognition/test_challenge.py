import numpy as np
import pytest

from kiosk.admin.enrolment import enrol
from kiosk.domain.challenge import Question
from kiosk.domain.changes import Details
from kiosk.domain.decision import Outcome, Reason
from kiosk.domain.errors import MisreadError
from kiosk.domain.signals import Sound
from kiosk.evaluation.protocol.forgery import music, one_track
from kiosk.features.sample import Sample
from kiosk.recognition.analysis import hear_digits
from kiosk.recognition.enrolment import EnrolmentSamples
from kiosk.recognition.recogniser import Recogniser
from tests.media import BABBLE, answer, sample_of, samples

pytestmark = pytest.mark.slow

DIGITS = "70428"
FRAMES, SAMPLES = 60, 64000  # that the five digits take


@pytest.fixture
def recogniser(site):
    return Recogniser(site)


@pytest.fixture(scope="module")
def login(vision):
    images, sound = answer("ada", DIGITS)
    return sample_of(vision, images, None).sights, sound


def decide(recogniser, sights, sound, digits=DIGITS, phrase=None):
    sample = Sample.of(sights, Sound(0, np.float32(sound)), with_digits=True)
    return recogniser.identify(sample, question=Question(digits, phrase))


def test_the_phrase_and_the_right_digits_open_and_the_same_login_fails_another_challenge(recogniser, login):
    right, replayed = (decide(recogniser, *login, digits) for digits in (DIGITS, "82407"))
    assert (right.person, right.challenge, right.lip_sync, "A" in right.votes) == (1, True, True, True)
    assert (replayed.outcome, replayed.reason, replayed.challenge) == (Outcome.DENIED, Reason.WRONG_DIGITS, False)


def test_the_digits_alone_open_unless_the_door_asked_for_the_phrase_too(recogniser, vision):
    images, sound = answer("ada", DIGITS, phrase=False)
    sights = sample_of(vision, images, None).sights
    reasons = [decide(recogniser, sights, sound, phrase=phrase).reason for phrase in (None, False, True)]
    assert reasons == [Reason.MATCH, Reason.MATCH, Reason.TOO_SHORT]


def test_the_phrase_alone_passes_no_challenge(recogniser, login):
    sights, sound = login[0][:-FRAMES], login[1][:-SAMPLES]
    heard = hear_digits(Sample.of(sights, Sound(0, sound), True), recogniser.gallery[1])
    assert decide(recogniser, sights, sound, f"{heard.totals.argmax():05}", phrase=True).person is None


def test_her_phrase_and_then_another_voice_reading_the_right_digits_stays_out(recogniser, login):
    sights, sound = login
    decision = decide(
        recogniser, sights, np.concatenate([sound[:-SAMPLES], answer("ben", DIGITS, False)[1]]), phrase=True
    )
    assert decision.evidence.voice > decision.evidence.voice_bar
    assert decision.digits_evidence.voice < decision.digits_evidence.voice_bar
    assert decision.reason is Reason.OTHER_READER


def test_another_face_on_her_digits_stays_out_even_if_the_tracker_holds_on(recogniser, vision, login):
    sights, sound = login
    other = sample_of(vision, answer("ben", DIGITS, False)[0], None).sights
    swapped = one_track([*sights[:-FRAMES], *other], [sight.t_s for sight in sights])
    assert decide(recogniser, swapped, sound).reason is Reason.OTHER_READER


@pytest.mark.parametrize(
    "spoil",
    [
        lambda images: [*images[:-FRAMES], *[images[-FRAMES]] * FRAMES],
        lambda images: [*images[:-14], *[0 * images[0]] * 14],
        lambda images: [*images[: -FRAMES - 6], *[0 * images[0]] * 10, *images[-FRAMES + 4 :]],
    ],
    ids=["frozen for the digits", "gone before the last", "gone between the parts"],
)
def test_the_face_must_speak_and_stay_from_the_phrase_to_the_last_digit(recogniser, vision, spoil):
    images, sound = answer("ada", DIGITS)
    assert decide(recogniser, sample_of(vision, spoil(images), None).sights, sound, phrase=True).person is None


@pytest.mark.parametrize("kind", ["babble", "hiss", "music", "silence"])
def test_sound_that_is_no_answer_stays_out_even_with_the_luckiest_prompt(recogniser, login, kind):
    sights, sound = login
    rng = np.random.default_rng(0)
    sounds = {"babble": samples(BABBLE), "hiss": rng.normal(size=SAMPLES), "music": music(SAMPLES, rng)}
    noise = sounds.get(kind, np.zeros(SAMPLES))[:SAMPLES]
    forged = np.concatenate([sound[:-SAMPLES], noise * sound.std() / (noise.std() + 1e-9)], dtype=np.float32)
    heard = hear_digits(Sample.of(sights, Sound(0, forged), True), recogniser.gallery[1])
    assert decide(recogniser, sights, forged, f"{heard.totals.argmax():05}", phrase=True).person is None


def test_a_take_with_the_wrong_digits_is_named_and_nobody_is_enrolled(recogniser, ada_takes, ada_readings):
    mislabelled = [*ada_readings[:4], (ada_readings[4][0][::-1], ada_readings[4][1]), ada_readings[5]]
    with pytest.raises(MisreadError, match="05862: it does not sound like 26850"):
        enrol(recogniser, Details("Eve"), actor="test", samples=EnrolmentSamples(ada_takes, True, mislabelled))
    assert recogniser.site.roster.names() == {1: "Ada"}
