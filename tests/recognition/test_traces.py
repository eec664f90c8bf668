import numpy as np
import pytest

from kiosk.capture.recording import Recording
from kiosk.domain.signals import SAMPLE_RATE, Frame, Sound
from kiosk.evaluation.protocol.picture_faults import behind_hand
from kiosk.evaluation.protocol.sound_faults import slam
from kiosk.experts.catalogue import time_varying
from kiosk.features.sample import Sample
from kiosk.features.summary import observe
from kiosk.features.vision import Vision
from kiosk.models.network_files import find_networks
from kiosk.models.networks import Networks
from kiosk.recognition.pauses import replayed
from kiosk.recognition.traces import trace_of, weights_in_time

SLAM_S, HAND_S = 1.6, 2.6


@pytest.fixture(scope="module")
def disturbed(data, models):
    """A door slams, and later a hand passes before the face."""
    recording = Recording(data / "timit-swapped" / "faks0" / "sa1.avi")
    frames = (Frame(f.t_s, behind_hand(f.image, 0.1)) if 0 <= f.t_s - HAND_S < 0.5 else f for f in recording.frames())
    sound = recording.whole_sound()
    bang, heard = slam(SAMPLE_RATE, np.random.default_rng(0)), sound.samples.copy()
    heard[round(SLAM_S * SAMPLE_RATE) :][: len(bang)] += 3 * heard.std() * bang
    return Sample.of(Vision(Networks(find_networks(models))).watch(frames), Sound(sound.t_s, heard))


def assert_each_fault_lowers_its_own_weight(times_s, face, voice):
    hand, bang = (np.abs(np.array(times_s) - t_s).argmin() for t_s in (HAND_S + 0.35, SLAM_S + 0.07))
    assert face[hand] < 0.3
    assert voice[bang] == 0
    assert min(face[bang], voice[hand]) > 0.7


def test_the_logged_weights_fall_while_a_fault_lasts(disturbed, background):
    trace = trace_of(disturbed, observe(disturbed, None), time_varying(background), None)
    assert_each_fault_lowers_its_own_weight(trace.t_s, trace.face_weight, trace.voice_weight)
    assert (trace.face_weight[0], trace.voice_weight[0]) == (None, None)


def test_the_live_weights_fall_as_a_fault_comes(disturbed):
    shown = [
        np.concatenate([sample.times_s[-1:], *weights_in_time(sample, sample.speech(), sample.times_s[-1:])])
        for sample in replayed(disturbed)
        if sample.speech().span
    ]
    assert_each_fault_lowers_its_own_weight(*np.transpose(shown))
