from collections import Counter

import numpy as np
import pytest

from kiosk.decision.findings import Part
from kiosk.domain.challenge import Question
from kiosk.domain.scores import Scores
from kiosk.domain.signals import Sound
from kiosk.evaluation.protocol.digit_strings import random_prompt, readers_of, spliced
from kiosk.evaluation.protocol.forgery import under_speech
from kiosk.evaluation.protocol.manifest import read_manifest
from kiosk.features.endpointing import moving
from kiosk.features.sample import Sample
from kiosk.features.summary import observe
from kiosk.features.vision import Sight
from kiosk.files.arrays import flatten
from kiosk.liveness.digit_training import train_digits
from kiosk.liveness.digits import Answer
from kiosk.recognition.analysis import hear_digits
from kiosk.recognition.matcher import DIGIT_MODELS
from kiosk.recognition.pauses import capture, replayed
from kiosk.recognition.recogniser import Recogniser
from tests.media import answer, sample_of, samples

pytestmark = pytest.mark.slow


def mel(sound, with_digits):
    return observe(Sample.of([], Sound(0, sound), with_digits), None).feature_set.mel


def early_end(sound, templates, prompt):
    """How much of the sound had come when the digits were taken to be whole; None if only the silence ended it."""
    ends = []

    def are_whole(sample):
        heard = hear_digits(sample, templates, prompt)
        if heard and heard.is_plainly(prompt):
            ends.append(len(sample.sound.samples))
        return bool(ends)

    empty_room = [Sight(t_s, 100, ()) for t_s in np.arange(0, len(sound) / 16000, 1 / 15)]
    capture(replayed(Sample.of(empty_room, Sound(0, np.float32(sound)), with_digits=True)), are_whole)
    return ends[0] if ends else None


def test_a_real_answer_can_end_at_its_last_digit_and_never_before_even_where_it_repeats(data):
    rng, babble, ends = np.random.default_rng(0), samples(data / "noise" / "babble.flac"), Counter()
    for reader in readers_of(read_manifest(data / "digits" / "clips.csv")).values():
        phrases = [mel(spliced([reader.phrase(rng, take)], rng), False) for take in range(3)]
        models = train_digits([(digits, mel(sound, True)) for digits, sound in reader.enrolment(rng)], phrases)
        for count in range(20):
            prompt = random_prompt(rng)
            prompt = prompt if count % 3 else prompt[:4] + prompt[3]
            words = [reader.phrase(rng), *reader.words(prompt, rng)]
            spoken = np.concatenate([np.pad(word, (rng.integers(1600, 9600), 0)) for word in words])
            noise = np.resize(babble, len(spoken) + 32000) * np.concatenate(words).std() / babble.std()
            end = early_end(
                np.pad(spoken, (0, 32000)) + noise * (0.01, 0.3)[count % 2], {DIGIT_MODELS: flatten(models)}, prompt
            )
            ends["waited" if end is None else "at once" if end > len(spoken) - len(words[-1]) / 2 else "too soon"] += 1
    assert ends["too soon"] == 0
    assert ends["at once"] > 0


def test_no_sound_passes_more_than_one_prompt_in_a_thousand_with_its_early_ends_included(site, vision, monkeypatch):
    """The worst that the digit models could hear: another string, plainly, at each of 25 pauses, and 200 at the end."""
    rng, recogniser, pauses = np.random.default_rng(0), Recogniser(site), 25
    bursts = np.tile(np.concatenate([np.full(6400, 1e-3), np.full(2400, 0.1)]), pauses + 2)
    sound = Sound(0, np.float32(bursts * rng.normal(size=len(bursts))))
    speaking = [sight for sight in sample_of(vision, *answer("ada", "70428")).sights if moving(sight.faces).any()]
    recorded = Sample.of(under_speech(speaking, sound, rng), sound, with_digits=True)

    def hear(sample, *_):
        totals = np.full(100_000, -1000.0)
        if len(sample.mel) < len(recorded.mel):
            totals[len(sample.sound.samples) // 8800 - 1] = 0  # the first pause follows the second burst
        else:
            totals[1000:1200] = -np.arange(200) / 100
        return Answer(totals, sample.heard().active, clarity=99, plain=True)

    monkeypatch.setattr("kiosk.recognition.analysis.hear_digits", hear)
    unscored, seen = Part((1,), Scores({}, {})), observe(recorded, None)
    monkeypatch.setattr(recogniser.matcher, "measure", lambda *_, **__: unscored)
    monkeypatch.setattr(recogniser.matcher, "likeliest_face", lambda *_: 1)
    monkeypatch.setattr("kiosk.recognition.analysis.observe", lambda *_, **__: seen)

    def passes(prompt):
        return recogniser.identify(recorded, question=Question(f"{prompt:05}", phrase=False)).challenge

    # The prompts that pass are two runs, 1 to 20 and 1000 to 1079. That is 100 of the 100,000.
    assert [passes(prompt) for prompt in (1, 10, 20, 21, 25)] == [True, True, True, False, False]
    assert [passes(prompt) for prompt in (1000, 1079, 1080)] == [True, True, False]


def test_a_recording_is_judged_on_its_speech_however_long_the_silence_before_it(site, vision):
    images, sound = answer("ada", "70428")
    late = sample_of(vision, [images[0]] * 150 + list(images), np.pad(sound, (160_000, 0)), True)
    assert Recogniser(site).identify(late, question=Question("70428")).person == 1
