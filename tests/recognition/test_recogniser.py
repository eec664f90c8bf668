import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np
import pytest

from kiosk.admin import people
from kiosk.admin.enrolment import enrol
from kiosk.capture.recording import Recording
from kiosk.domain.changes import Details
from kiosk.domain.decision import Outcome, Reason
from kiosk.domain.errors import DoubtfulFaceError, KioskError
from kiosk.domain.settings import Settings
from kiosk.domain.signals import Sound
from kiosk.evaluation.protocol.conditions import spoil_picture
from kiosk.evaluation.protocol.forgery import dubbed, hoarse, one_track
from kiosk.features.sample import Sample
from kiosk.features.summary import observe
from kiosk.features.vision import Vision
from kiosk.recognition.enrolment import EnrolmentSamples, live_fault
from kiosk.recognition.recogniser import Recogniser
from kiosk.recognition.recordings import read_sample
from kiosk.store.site import Site
from tests.doors import try_pin
from tests.media import javanese, persona, pictures, sample_of, samples, waved

pytestmark = pytest.mark.slow

ADA, STRANGER = persona("ada", 6), persona("stranger", 1)


@pytest.fixture
def recogniser(site):
    return Recogniser(site)


def decide(recogniser, vision, images, sound):
    return recogniser.identify(sample_of(vision, images, sound))


def test_the_first_person_enrolled_gets_in_and_a_stranger_with_her_phrase_does_not(recogniser, vision):
    assert recogniser.identify(read_sample(ADA, vision)).person == 1
    assert recogniser.identify(read_sample(STRANGER, vision)).outcome is Outcome.DENIED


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
    assert recogniser.identify(read_sample(ADA, vision)).reason is Reason.NO_EXPERT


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
    assert live_fault(observe(sample_of(vision, map(picture, pictures(ADA)), sound(samples(ADA))), None)) is fault


def test_the_same_take_twice_is_refused_and_nothing_is_stored(recogniser, ada_takes):
    with pytest.raises(KioskError, match="again: the same recording as take 1"):
        enrol(
            recogniser,
            Details("Eve"),
            actor="test",
            samples=EnrolmentSamples([*ada_takes[:2], ("again", ada_takes[0][1])], True),
        )
    assert recogniser.site.roster.names() == {1: "Ada"}


def test_a_removal_by_another_program_holds_at_the_next_attempt(recogniser, vision):
    people.remove(Site(recogniser.site.settings).store, "test", 1)
    assert recogniser.identify(read_sample(ADA, vision)).reason is Reason.NOBODY_ENROLLED


def test_a_rule_with_other_experts_is_fitted_from_the_stored_features(site, vision):
    recogniser = Recogniser(Site(Settings(home=site.settings.home, rule="time-varying-id > AL")))
    decision = recogniser.identify(read_sample(ADA, vision))
    assert (decision.person, decision.decided_by) == (1, "time-varying-id → AL")


def test_a_damaged_template_shuts_out_that_person_alone(recogniser, vision, home, caplog):
    ben = [(str(n), observe(read_sample(persona("ben", n), vision), None)) for n in (1, 2, 3)]
    enrol(recogniser, Details("Ben"), actor="test", samples=EnrolmentSamples(ben, True))
    with closing(sqlite3.connect(home / "kiosk.db")) as connection, connection:
        connection.execute("UPDATE records SET sealed = x'00' WHERE kind = 'templates' AND key = '1'")
    restarted = Recogniser(recogniser.site)
    assert [restarted.identify(read_sample(clip, vision)).person for clip in (ADA, persona("ben", 6))] == [None, 2]
    assert "member 1" in caplog.text


@pytest.fixture(scope="module")
def real(data, models, tmp_path_factory):
    """Two women of javanese-av, enrolled with the networks."""
    recogniser = Recogniser(Site(Settings(home=tmp_path_factory.mktemp("real"), models=models)))
    vision = Vision(recogniser.networks)
    for person in (1, 3):
        takes = [
            (str(m), observe(read_sample(javanese(data, person, 2, m), vision), recogniser.networks))
            for m in (1, 3, 4, 5, 6)
        ]
        enrol(recogniser, Details(f"j{person}"), actor="test", samples=EnrolmentSamples(takes, True))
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
    assert without.identify(read_sample(javanese(data, 1, 2, 2), vision)).reason is Reason.NETWORKS_MISSING


def test_a_take_in_quite_another_voice_is_not_enrolled(data, real):
    recogniser, vision = real
    clips = [javanese(data, 5, 1, mood) for mood in (1, 2, 3)]
    sounds = [*map(samples, clips[:2]), samples(data / "grid" / "s1" / "bbaf2n.mp4")]
    takes = [
        observe(sample_of(vision, pictures(c), s), recogniser.networks) for c, s in zip(clips, sounds, strict=True)
    ]
    with pytest.raises(KioskError, match="c: the voice is not the one in"):
        enrol(
            recogniser,
            Details("Two"),
            actor="test",
            samples=EnrolmentSamples(list(zip("abc", takes, strict=True)), True),
        )


def test_takes_of_two_people_are_not_enrolled_as_one(data, real):
    recogniser, vision = real
    clips = [javanese(data, 5, 1, 1), javanese(data, 5, 1, 2), javanese(data, 7, 1, 1)]
    with pytest.raises(KioskError, match=r"07-01-01_01\.mp4: the face is not the one in"):
        enrol(
            recogniser,
            Details("Two"),
            actor="test",
            samples=EnrolmentSamples([(c.name, recogniser.observe(read_sample(c, vision))) for c in clips], True),
        )


def test_in_a_mixed_gallery_each_is_judged_by_what_they_enrolled_with_until_they_enrol_again(
    data, models, real, home, vision
):
    shutil.copytree(real[0].site.settings.home, home)
    clips = [javanese(data, 5, 2, mood) for mood in (1, 3, 4, 5, 6)]
    early = Recogniser(Site(Settings(home=home)))
    person, pin = enrol(
        early,
        Details("j5"),
        actor="test",
        samples=EnrolmentSamples([(c.name, early.observe(read_sample(c, vision))) for c in clips], True),
    )
    recogniser = Recogniser(Site(Settings(home=home, models=models)))
    assert [p.lacks(recogniser.network_names, False) for p in recogniser.site.roster.everyone()] == [
        [],
        [],
        ["networks"],
    ]

    def tried():
        return [recogniser.identify(read_sample(javanese(data, who, 2, 2), real[1])) for who in (1, 3, 5, 9)]

    first, _, late, _ = decisions = tried()
    assert [decision.person for decision in decisions] == [1, 2, 3, None]
    assert ("face-net" in first.lineup, "face-net" in late.lineup) == (True, False)
    takes = EnrolmentSamples([(c.name, recogniser.observe(read_sample(c, real[1]))) for c in clips], True)
    renewed, _ = enrol(recogniser, person, takes, "test")
    assert (renewed.number, renewed.with_networks, "face-net" in tried()[2].lineup) == (3, True, True)
    assert try_pin(recogniser.site, 3, pin).decision.person == 3
    with pytest.raises(KioskError, match="networks, which are missing"):
        enrol(early, renewed, takes, "test")


def test_a_template_is_never_compared_with_another_networks_embedding(data, real, monkeypatch):
    recogniser, vision = real
    monkeypatch.setattr(recogniser.networks, "names", "a-later-pair")
    decision = recogniser.identify(read_sample(javanese(data, 1, 2, 2), vision))
    assert {"face-net", "voice-net"} <= decision.abstentions.keys()
    assert decision.reason is Reason.NETWORKS_MISSING


def test_a_members_photo_that_gives_way_to_a_live_face_does_not_open(data, real):
    member, other = (pictures(javanese(data, person, 2, 2)) for person in (1, 5))
    sound = samples(javanese(data, 1, 2, 2))
    sample = sample_of(real[1], [*member[:28], *other[20:]], sound)
    assert (
        real[0].identify(Sample.of(one_track(sample.sights, [s.t_s for s in sample.sights]), Sound(0, sound))).reason
        is Reason.FACE_CHANGED
    )


@pytest.mark.parametrize("delay_s", [-0.2, 0, 0.2])
def test_lips_are_in_sync_with_their_own_sound_at_a_constant_delay_and_not_with_another_sentence(data, real, delay_s):
    clip = javanese(data, 3, 2, 2)
    sights, own = real[1].watch(Recording(clip).frames()), Sound(delay_s, samples(clip))
    others = [dubbed(Recording(javanese(data, 3, sentence, 2)).whole_sound(), own) for sentence in (1, 3, 4)]
    live, *dubs = (real[0].identify(Sample.of(sights, sound)) for sound in (own, *others))
    assert (live.person, live.lip_sync) == (2, True)
    assert sum(dub.lip_sync for dub in dubs) <= 1


def test_a_hoarse_member_is_not_flagged_and_a_mans_voice_on_her_face_is(data, real):
    clip = javanese(data, 3, 2, 2)
    sights, own = real[1].watch(Recording(clip).frames()), Recording(clip).whole_sound()
    sounds = hoarse(own, np.random.default_rng(0)), dubbed(Recording(javanese(data, 7, 4, 2)).whole_sound(), own)
    cold, other = (real[0].identify(Sample.of(sights, sound)).reason for sound in sounds)
    assert (cold is Reason.CONTRADICTION, other) == (False, Reason.CONTRADICTION)


def test_in_the_dark_averaged_frames_know_a_face_better_than_single_ones(data, real):
    recogniser, vision = real
    rng = np.random.default_rng(0)
    frames = (spoil_picture(frame, "dark", 0, rng) for frame in Recording(javanese(data, 1, 2, 2)).frames())
    seen = observe(Sample.of(vision.watch(frames), None), recogniser.networks, plain=True).feature_set
    averaged, single = (
        recogniser.matcher.comparators.score(feature_set, [recogniser.gallery[1]]).gallery["face-net"][0]
        for feature_set in (seen, replace(seen, face_embeddings=seen.plain_embeddings))
    )
    assert averaged > single + 0.05


@pytest.mark.parametrize("blur", [2, 4, 6])
@pytest.mark.parametrize("frames", [6, 10, 20])
def test_a_sharp_photo_cannot_borrow_the_lips_of_a_blurred_face(data, real, blur, frames):
    recogniser, vision = real
    clip = Recording(javanese(data, 1, 2, 2))
    soft = [cv2.GaussianBlur(image, (0, 0), blur) for image in pictures(javanese(data, 5, 2, 2))]
    live, photo = (sample_of(vision, images, None).sights for images in (soft, [pictures(clip.path)[20]] * frames))
    sights = [*live[:15], *photo, *live[15 + frames :]]
    sample = Sample.of(one_track(sights, [index / 15 for index in range(len(sights))]), clip.whole_sound())
    assert recogniser.identify(sample).person is None


@pytest.mark.parametrize("with_networks", [False, True])
def test_a_face_is_not_enrolled_under_a_second_name_with_other_words_unless_the_operator_says_so(
    data, models, real, home, vision, with_networks
):
    shutil.copytree(real[0].site.settings.home, home)
    recogniser = Recogniser(Site(Settings(home=home, models=models if with_networks else None)))
    clips = [javanese(data, 3, 4, mood) for mood in (1, 2, 3)]
    takes = EnrolmentSamples(
        [(c.name, recogniser.observe(read_sample(c, real[1] if with_networks else vision))) for c in clips], False
    )
    with pytest.raises(DoubtfulFaceError, match=r"already, as j3 \(member 2\)"):
        enrol(recogniser, Details("Someone Else"), takes, "test")
    assert enrol(recogniser, Details("Her Twin"), takes, "test", override=True)[0].number == 3


def test_one_members_enrolment_is_not_replaced_by_another_face(data, real):
    recogniser, vision = real
    takes = EnrolmentSamples(
        [(str(m), recogniser.observe(read_sample(javanese(data, 9, 2, m), vision))) for m in (1, 2, 3)], True
    )
    with pytest.raises(DoubtfulFaceError, match="not the face that j1 enrolled"):
        enrol(recogniser, recogniser.site.roster.find("1"), takes, "test")
