from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kiosk.domain.signals import SAMPLE_RATE, Sound
from kiosk.experts.embeddings import face_direction, voice_direction
from kiosk.features.sample import Sample
from kiosk.features.summary import observe
from kiosk.features.vision import Portrait
from kiosk.features.weights import interrupted, portrait_weights
from kiosk.liveness.continuity import face_changed
from kiosk.models.network_files import find_networks
from kiosk.models.networks import Networks, mean_direction
from kiosk.recognition.recordings import read_sample
from tests.media import persona, samples

MEMBER, OTHER = np.eye(256)[:2]
SHARP, BLURRED = 0.2, 0.04


def portrait(embedding, sharpness=SHARP):
    return Portrait(*np.zeros((2, 1)), embedding, np.zeros(1), False, sharpness, grain=0.01, turn=0, covering=0)


def syllables(frames):
    """(frames, 26) log energies whose level swings by 9 dB either way, five times a second, as their formants move."""
    times = np.arange(frames)[:, None]
    return 2 * np.sin(times * 2 * np.pi / 20) + 1.5 * np.sin(times / 5 + np.arange(26) * 4 * np.pi / 26) - 10


@pytest.fixture(scope="module")
def ada(vision):
    return read_sample(persona("ada", 1), vision)


def with_faces(sample, face_at):
    """The sample with the embedding and sharpness that `face_at` gives for each share of the way through its speech."""
    first_s, last_s = sample.times_s[sample.speech().span][[0, -1]]

    def changed(view):
        embedding, sharpness = face_at((view.t_s - first_s) / (last_s - first_s))
        taken = view.portrait and replace(view.portrait, embedding=embedding, sharpness=sharpness)
        return replace(view, portrait=taken)

    return Sample.of([replace(sight, faces=tuple(map(changed, sight.faces))) for sight in sample.sights], sample.sound)


def test_noise_is_cut_only_where_it_drowns_the_speech():
    mel = syllables(250)
    mel[100:150] = np.logaddexp(mel[100:150], -6.5)
    assert not interrupted(mel, np.ones(250, bool)).any()
    mel[100:110] += 4
    assert np.flatnonzero(interrupted(mel, np.ones(250, bool))).tolist() == list(range(100, 110))


def test_a_louder_voice_is_cut_and_the_speech_around_it_is_kept():
    mel = syllables(250)
    assert not interrupted(mel, np.ones(250, bool)).any()
    mel[100:150] += 4.5
    cut = interrupted(mel, np.ones(250, bool))
    assert cut[105:145].all()
    assert not cut[:85].any()
    assert not cut[165:].any()


def test_loudness_that_lasts_for_most_of_the_speech_is_no_interruption():
    mel = syllables(250)
    mel[100:] += 5
    assert not interrupted(mel, np.ones(250, bool)).any()


@given(st.lists(st.tuples(st.floats(-25, 0), st.booleans()), max_size=30), st.floats(-5, 5))
def test_at_most_a_third_of_the_speech_is_cut_whatever_the_volume(stretches, gain):
    levels, voiced = np.repeat(np.reshape(stretches, (-1, 2)), 12, axis=0).T
    mel, voiced = syllables(len(levels)) + levels[:, None], voiced.astype(bool)
    cut = interrupted(mel, voiced)
    assert not (cut & ~voiced).any()
    assert 3 * cut.sum() <= voiced.sum()
    assert interrupted(mel + gain, voiced).sum() == cut.sum()


@given(st.lists(st.tuples(st.floats(0, 0.2), st.floats(0, 1)), min_size=1, max_size=30), st.integers(0, 99))
def test_less_than_a_third_of_the_portraits_never_outweighs_the_rest(measures, seed):
    rng = np.random.default_rng(seed)
    faces = [portrait(mean_direction([MEMBER] + spread * rng.normal(size=(1, 256))), s) for s, spread in measures]
    weights = np.sort(portrait_weights(faces))[::-1]
    few = (len(faces) - 1) // 3
    assert weights[:few].sum() < weights[few:].sum()


@pytest.mark.parametrize("share", [0.1, 0.25, 0.4])
def test_a_glimpse_of_a_sharp_photo_does_not_outweigh_the_blurred_face_behind_it(ada, share):
    seen = observe(with_faces(ada, lambda at: (MEMBER, SHARP) if at < share else (OTHER, BLURRED)), None)
    direction = face_direction(seen.feature_set)
    assert direction @ OTHER > direction @ MEMBER


@pytest.mark.parametrize("looks", [(SHARP, BLURRED), (BLURRED, SHARP)])
def test_two_faces_that_share_the_time_are_noticed_however_unclear_one_is(ada, looks):
    seen = observe(with_faces(ada, lambda at: (MEMBER, looks[0]) if at < 0.55 else (OTHER, looks[1])), None)
    assert face_changed(seen.quality)


def test_lips_that_move_only_while_the_face_counts_for_nothing_are_still(ada):
    """A grainy, blurred photo gives the identity, and a sharp face is shown for the last quarter."""
    shown = with_faces(ada, lambda at: (MEMBER, BLURRED) if at < 0.75 else (OTHER, SHARP))
    live_s = min(v.t_s for v in shown.speech().views if v.portrait and v.portrait.sharpness == SHARP)
    still = replace(shown.speech().views[0], grain=0.2, mouth_change=0)
    rng = np.random.default_rng(0)

    def photo(sight):
        (view,), patch = sight.faces, still.lower_face.copy()
        patch[25:39, 12:24] += rng.normal(0, 0.002, (14, 1))  # shimmer, which leaves the verdict to the weights
        return replace(sight, faces=(replace(still, t_s=view.t_s, portrait=view.portrait, lower_face=patch),))

    seen = observe(Sample.of([photo(s) if s.t_s < live_s else s for s in shown.sights], shown.sound), None)
    assert face_direction(seen.feature_set) @ MEMBER > 0.9
    assert seen.quality.lip_motion < 1 < observe(ada, None).quality.lip_motion


def test_a_sharp_hand_before_the_face_costs_only_its_moment(ada):
    hidden = mean_direction(np.array([MEMBER, OTHER]))
    features = observe(with_faces(ada, lambda at: (hidden if 0.4 < at < 0.6 else MEMBER, SHARP)), None).feature_set
    assert face_direction(features) @ OTHER < 0.01 < 0.1 < mean_direction(features.face_embeddings) @ OTHER


@pytest.fixture(scope="module")
def hear(models):
    networks = Networks(find_networks(models))
    return lambda sound: observe(Sample.of([], Sound(0, np.float32(sound))), networks, plain=True).feature_set


@pytest.fixture(scope="module")
def two_voices(data, hear):
    """For each of two women, 2.4 s of speech at one level, and the direction of another sentence."""
    voices = []
    for person in ("faks0", "fcmh0"):
        said, enrolled = (samples(data / "timit-swapped" / person / f"{name}.avi") for name in ("sa1", "sa2"))
        sample = Sample.of([], Sound(0, said))
        speech = sample.samples(np.flatnonzero(sample.speech().active))
        voices.append(
            (0.02 * np.resize(speech, 24 * SAMPLE_RATE // 10) / speech.std(), voice_direction(hear(enrolled)))
        )
    return voices


def spliced(speech, splice, gain_db):
    """With its second quarter taken from the other speech, and a quiet room on both sides."""
    quarter = slice(len(speech) // 4, len(speech) // 2)
    sound = speech.copy()
    sound[quarter] = splice[quarter] * 10 ** (gain_db / 20)
    sound = np.pad(sound, SAMPLE_RATE // 2)
    return sound + np.random.default_rng(0).normal(0, 3e-4, len(sound))


@pytest.mark.parametrize("gain_db", [-12, 0, 12])
def test_a_short_splice_of_a_members_voice_does_not_outweigh_the_speaker(hear, two_voices, gain_db):
    (speech, speaker), (splice, member) = two_voices
    direction = voice_direction(hear(spliced(speech, splice, gain_db)))
    assert direction @ speaker > direction @ member


def test_a_loud_second_talker_is_cut_out_of_the_voice(hear, two_voices):
    (speech, _), (splice, talker) = two_voices
    features = hear(spliced(speech, splice, 15))
    assert voice_direction(features) @ talker < mean_direction(features.uncut_embeddings) @ talker - 0.1
