import sqlite3
from contextlib import closing

import cv2
import numpy as np
import pytest

from kiosk.domain.decision import Outcome, Reason
from kiosk.domain.errors import KioskError
from kiosk.domain.settings import Settings
from kiosk.engine.enrolment import live_fault
from kiosk.engine.recogniser import Recogniser
from kiosk.engine.recordings import read_take
from kiosk.engine.site import Site
from kiosk.features.vision import Vision
from tests.media import javanese, persona, pictures, samples, take_of, waved

ADA, STRANGER = persona("ada", 6), persona("stranger", 1)


@pytest.fixture
def recogniser(site):
    return Recogniser(site)


def decide(recogniser, vision, images, sound):
    return recogniser.identify(take_of(vision, images, sound))[0]


def test_the_first_person_enrolled_gets_in_and_a_stranger_with_her_phrase_does_not(recogniser, vision):
    assert recogniser.identify(read_take(ADA, vision))[0].person == 1
    assert recogniser.identify(read_take(STRANGER, vision))[0].outcome is Outcome.DENIED


def test_a_recording_alone_a_silent_video_and_a_photo_with_a_recording_stay_out(recogniser, vision):
    images, sound = pictures(ADA), samples(ADA)
    attempts = [
        ([], sound),
        (images, None),
        (images, 0 * sound),
        ([images[8]] * 40, sound),
        (waved(images[8], 40), sound),
    ]
    decisions = [decide(recogniser, vision, *attempt) for attempt in attempts]
    assert {decision.outcome for decision in decisions} == {Outcome.INCONCLUSIVE}
    assert [d.reason for d in decisions] == [Reason.NO_FACE, *[Reason.NO_SPEECH] * 2, *[Reason.STILL_LIPS] * 2]


def test_lips_that_move_only_in_a_silence_stay_out(recogniser, vision):
    images, sound = pictures(ADA), samples(ADA)
    gap = np.zeros(len(images) * 16000 // 15 + 16000)
    frozen = len(sound) * 15 // 16000 + 8
    film = [*[images[0]] * frozen, *images, *[images[-1]] * frozen]
    assert decide(recogniser, vision, film, np.concatenate([sound, gap, sound])).reason is Reason.STILL_LIPS


def test_a_rule_whose_experts_all_abstain_says_so(site, vision):
    recogniser = Recogniser(Site(Settings(home=site.settings.home, rule="N0")))
    assert recogniser.identify(read_take(ADA, vision))[0].reason is Reason.NO_EXPERT


def test_of_two_faces_the_one_that_speaks_is_judged(recogniser, vision):
    def beside(speaker, bystander):
        still = pictures(bystander)[0][:, 120:520]
        return [np.hstack([still, image[:, 120:520]]) for image in pictures(speaker)]

    assert decide(recogniser, vision, beside(ADA, STRANGER), samples(ADA)).person == 1
    holding_her_photo = decide(recogniser, vision, beside(STRANGER, ADA), samples(ADA))
    assert holding_her_photo.person is None
    assert holding_her_photo.evidence.face < 0


@pytest.mark.parametrize(
    ("picture", "sound", "fault"),
    [
        (lambda image: image // 8, lambda s: s, Reason.TOO_DARK),
        (lambda image: cv2.resize(image, None, fx=0.25, fy=0.25), lambda s: s, Reason.TOO_FAR),
        (lambda image: image, lambda s: s / 60, Reason.TOO_QUIET),
        (lambda image: image, lambda s: s[:26000], Reason.CUT_OFF),
        (lambda image: image, lambda s: s, None),
    ],
)
def test_a_take_for_enrolment_is_checked_at_once(vision, picture, sound, fault):
    assert live_fault(take_of(vision, map(picture, pictures(ADA)), sound(samples(ADA))).observe(None)) is fault


def test_the_same_take_twice_is_refused_and_nothing_is_stored(recogniser, ada_takes):
    with pytest.raises(KioskError, match="again: the same recording as take 1"):
        recogniser.enrol("Eve", [*ada_takes[:2], ("again", ada_takes[0][1])], same_phrase=True)
    assert recogniser.site.roster.names() == {1: "Ada"}


def test_a_removal_by_another_program_holds_at_the_next_attempt(recogniser, vision):
    Site(recogniser.site.settings).roster.remove(1)
    assert recogniser.identify(read_take(ADA, vision))[0].reason is Reason.NOBODY_ENROLLED


def test_a_rule_with_other_experts_is_fitted_from_the_stored_features(site, vision):
    recogniser = Recogniser(Site(Settings(home=site.settings.home, rule="time-varying-id > AL")))
    decision = recogniser.identify(read_take(ADA, vision))[0]
    assert (decision.person, decision.decided_by) == (1, "time-varying-id → AL")


def test_a_damaged_template_shuts_out_that_person_alone(recogniser, vision, home, caplog):
    ben = [(str(n), read_take(persona("ben", n), vision).observe(None)) for n in (1, 2, 3)]
    recogniser.enrol("Ben", ben, same_phrase=True)
    with closing(sqlite3.connect(home / "kiosk.db")) as connection, connection:
        connection.execute("UPDATE enrolments SET templates = x'00' WHERE number = 1")
    restarted = Recogniser(recogniser.site)
    assert [restarted.identify(read_take(clip, vision))[0].person for clip in (ADA, persona("ben", 6))] == [None, 2]
    assert "member 1" in caplog.text


@pytest.fixture(scope="module")
def real(data, models, tmp_path_factory):
    """Two women of javanese-av, enrolled with the networks."""
    recogniser = Recogniser(Site(Settings(home=tmp_path_factory.mktemp("real"), models=models)))
    vision = Vision(recogniser.networks)
    for person in (1, 3):
        takes = [
            (str(m), read_take(javanese(data, person, 2, m), vision).observe(recogniser.networks))
            for m in (1, 3, 4, 5, 6)
        ]
        recogniser.enrol(f"j{person}", takes, same_phrase=True)
    return recogniser, vision


def test_with_real_people_only_a_members_own_face_and_voice_open(data, real):
    clips = {person: javanese(data, person, 2, 2) for person in (1, 3, 5)}
    opened = {
        (face, voice): person
        for face in clips
        for voice in clips
        if (person := decide(*real, pictures(clips[face]), samples(clips[voice])).person)
    }
    assert opened == {(1, 1): 1, (3, 3): 2}
    assert decide(*real, waved(pictures(clips[1])[20], 45), samples(clips[1])).reason is Reason.STILL_LIPS


def test_the_door_does_not_weaken_when_the_networks_vanish(data, real, vision):
    without = Recogniser(Site(Settings(home=real[0].site.settings.home)))
    assert without.identify(read_take(javanese(data, 1, 2, 2), vision))[0].reason is Reason.NETWORKS_MISSING


def test_a_take_in_quite_another_voice_is_not_enrolled(data, real):
    recogniser, vision = real
    clips = [javanese(data, 5, 1, mood) for mood in (1, 2, 3)]
    sounds = [*map(samples, clips[:2]), samples(data / "grid" / "s1" / "bbaf2n.mp4")]
    takes = [take_of(vision, pictures(c), s).observe(recogniser.networks) for c, s in zip(clips, sounds, strict=True)]
    with pytest.raises(KioskError, match="c: the voice is not the one in"):
        recogniser.enrol("Two", list(zip("abc", takes, strict=True)), True)


def test_takes_of_two_people_are_not_enrolled_as_one(data, real):
    recogniser, vision = real
    clips = [javanese(data, 5, 1, 1), javanese(data, 5, 1, 2), javanese(data, 7, 1, 1)]
    with pytest.raises(KioskError, match=r"07-01-01_01\.mp4: the face is not the one in"):
        recogniser.enrol("Two", [(c.name, read_take(c, vision).observe(recogniser.networks)) for c in clips], True)
