"""The challenge holds where the room, the microphone or the pace is not that of the enrolment."""

import av
import numpy as np
import pytest
from scipy.signal import butter, fftconvolve, sosfilt

from kiosk.domain.signals import SAMPLE_RATE, Sound
from kiosk.evaluation.protocol.digit_strings import random_prompt, readers_of, spliced
from kiosk.evaluation.protocol.manifest import read_manifest
from kiosk.features.sample import Sample
from kiosk.features.summary import observe
from kiosk.liveness.digit_training import train_digits


def mel(sound, with_digits=True):
    return observe(Sample.of([], Sound(0, np.float32(sound)), with_digits), None).feature_set.mel


def in_a_room(sound):
    """The echo is as loud as the voice, and falls by 60 dB in half a second."""
    echo = np.random.default_rng(0).normal(size=SAMPLE_RATE // 2) * np.logspace(0, -3, SAMPLE_RATE // 2)
    return (sound + fftconvolve(sound, echo / np.linalg.norm(echo))[: len(sound)]) / 2


def at_pace(sound, speed):
    """With its pitch unchanged."""
    graph = av.filter.Graph()
    source = graph.add_abuffer(format="flt", sample_rate=SAMPLE_RATE, layout="mono")
    graph.link_nodes(
        source, graph.add("atempo", str(speed)), graph.add("asetnsamples", "n=320000"), graph.add("abuffersink")
    ).configure()
    block = av.AudioFrame.from_ndarray(sound[None], "flt", "mono")
    block.sample_rate, block.pts = SAMPLE_RATE, 0
    graph.push(block)
    graph.push(None)
    return np.trim_zeros(graph.pull().to_ndarray()[0])


CHANGES = {
    "in a room": in_a_room,
    "on a small microphone": lambda sound: sosfilt(butter(2, (700, 3000), "band", fs=SAMPLE_RATE, output="sos"), sound),
    "faster": lambda sound: at_pace(sound, 1.4),
    "slower": lambda sound: at_pace(sound, 0.7),
}


@pytest.fixture(scope="module")
def enrolled(data):
    """Two real readers, each with their digit models."""
    rng, found = np.random.default_rng(0), []
    for reader in list(readers_of(read_manifest(data / "digits" / "clips.csv")).values())[:2]:
        phrases = [mel(spliced([reader.phrase(rng, take)], rng), with_digits=False) for take in range(3)]
        found.append((reader, train_digits([(digits, mel(sound)) for digits, sound in reader.enrolment(rng)], phrases)))
    return found


@pytest.mark.parametrize("how", CHANGES)
def test_the_right_digits_pass_and_others_do_not_however_they_are_read(enrolled, how):
    rng = np.random.default_rng(1)
    for reader, models in enrolled * 5:
        prompt = random_prompt(rng)
        answer = models.hear(mel(CHANGES[how](spliced(reader.words(prompt, rng), rng))))
        assert answer.fits(prompt)
        assert not answer.fits(random_prompt(rng))
