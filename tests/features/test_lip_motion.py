"""Speakers in poor pictures pass the check of lip motion, and photos do not, however they are shown."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kiosk.capture.recording import Recording
from kiosk.evaluation.protocol.conditions import spoil_picture
from kiosk.evaluation.protocol.forgery import Photo, photo
from kiosk.features.lip_change import lip_change
from kiosk.features.sample import Sample
from kiosk.features.summary import observe
from kiosk.liveness.lip_motion import lips_moved
from kiosk.recognition.recordings import read_sample
from tests.media import javanese


@pytest.fixture(scope="module")
def speaker(data):
    """The frames and the sound of a real speaker."""
    recording = Recording(javanese(data, 1, 2, 2))
    return list(recording.frames()), recording.whole_sound()


def in_the_dark(frame):
    return spoil_picture(frame, "dark", 0, np.random.default_rng(round(1000 * frame.t_s)))


def in_side_light(frame):
    light = np.interp(np.linspace(-1, 1, frame.image.shape[1]), [-0.2, 0.2], [1, 0.25])
    return replace(frame, image=np.uint8(frame.image * light[:, None]))


def swaying(frame):
    """Under an exposure of 0.12 s."""
    moments_s = frame.t_s - np.array([0, 0.04, 0.08])
    shifts = [(round(14 * np.cos(5 * t_s)), round(18 * np.sin(6 * t_s))) for t_s in moments_s]
    return replace(frame, image=np.uint8(np.mean([np.roll(frame.image, shift, (0, 1)) for shift in shifts], axis=0)))


@pytest.mark.parametrize("spoilt", [in_the_dark, in_side_light, swaying])
def test_a_speaker_in_a_poor_picture_is_seen_to_speak_and_loses_no_speech(vision, speaker, spoilt):
    frames, sound = speaker
    sample = Sample.of(vision.watch(map(spoilt, frames)), sound)
    assert lips_moved(observe(sample, None).quality)
    assert sample.speech().active.sum() > 0.95 * sample.speech().loudness.loud.sum()


def test_a_short_phrase_said_with_a_lively_face_is_seen_to_be_spoken(data, vision):
    assert lips_moved(observe(read_sample(javanese(data, 9, 2, 3), vision), None).quality)


@pytest.mark.parametrize("clip", ["javanese-av/j01/01-02-02_01.mp4", "timit-swapped/fcmh0/sa2.avi"])
@pytest.mark.parametrize("shown", Photo)
def test_a_photo_shown_with_a_recording_has_still_lips(data, vision, clip, shown):
    frames, sound = list(Recording(data / clip).frames()), Recording(data / clip).whole_sound()
    middle = frames[len(frames) // 2]
    lips_y = vision.watch([middle])[0].faces[0].lip_centre.imag
    film = photo(middle.image, lips_y, [frame.t_s for frame in frames], shown, np.random.default_rng(0))
    assert lips_moved(observe(Sample.of(vision.watch(film), sound), None).quality) is False


def texture(rng):
    return cv2.GaussianBlur(rng.normal(0, 1, (44, 36)).astype(np.float32), (0, 0), 1.5)


def change_of(patches):
    return lip_change(np.float32(patches), np.ones(len(patches), bool), np.ones(len(patches)))


@settings(max_examples=25)
@given(st.integers(0, 2**32 - 1), st.integers(1, 60), st.sampled_from([0, 0.01, 0.1]), st.sampled_from([0, 1]))
def test_no_noise_or_changing_light_makes_a_picture_speak(seed, count, noise, contrast):
    rng = np.random.default_rng(seed)
    slopes = np.sin(np.arange(count) / 2)[:, None, None] * np.linspace(-0.3, 0.3, 36)
    assert 0 <= change_of(contrast * texture(rng) + slopes + rng.normal(0, noise, (count, 44, 36))) < 1.5


@settings(max_examples=10)
@given(st.integers(0, 2**32 - 1))
def test_a_finger_that_passes_over_a_pictures_mouth_is_no_speech(seed):
    rng = np.random.default_rng(seed)
    patches = texture(rng) + rng.normal(0, 0.01, (45, 44, 36))
    patches[20:24, 29:34, 12:] -= 0.5
    assert change_of(patches) < 1.5


def test_a_mouth_that_changes_less_than_the_noise_is_found_but_not_if_the_nose_changes_too():
    rng = np.random.default_rng(0)
    noisy = texture(rng) + rng.normal(0, 0.05, (60, 44, 36))
    shapes = sum(0.1 * texture(rng) * np.sin(speed * np.arange(60))[:, None, None] for speed in (0.5, 0.7, 0.9))
    assert shapes.std() < 0.05
    at_the_mouth = np.arange(44)[:, None] >= 26
    assert change_of(noisy + shapes * at_the_mouth) > 1.5 > change_of(noisy + shapes)
