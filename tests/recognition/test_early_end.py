from collections import Counter

import numpy as np

from kiosk.domain.arrays import flatten
from kiosk.domain.signals import Sound
from kiosk.evaluation.protocol.digit_strings import random_prompt, readers_of, spliced
from kiosk.evaluation.protocol.manifest import read_manifest
from kiosk.features.sample import Sample
from kiosk.features.summary import observe
from kiosk.liveness.digit_training import train_digits
from kiosk.recognition.attempt import hear_digits
from kiosk.recognition.matcher import DIGIT_MODELS
from kiosk.runtime.listening import has_ended, new_pause
from tests.media import samples


def mel(sound, with_digits):
    return observe(Sample.of([], Sound(0, sound), with_digits), None).feature_set.mel


def early_end(sound, templates, prompt):
    """The sample at which the digits are taken to be whole, if they are before the silence ends the take."""
    sample, paused_at = Sample(with_digits=True), -100
    for start in range(0, len(sound), 1066):
        sample.add_sound(Sound(start / 16000, np.float32(sound[start : start + 1066])))
        if has_ended(sample):
            break
        if stop := new_pause(sample.speech(), paused_at):
            paused_at, answer = stop, hear_digits(sample, templates, prompt)
            if answer and answer.is_plainly(prompt):
                return start
    return None


def test_most_real_answers_end_at_their_last_digit_and_none_before_even_where_it_repeats(data):
    rng, babble, ends = np.random.default_rng(0), samples(data / "noise" / "babble.flac"), Counter()
    for reader in readers_of(read_manifest(data / "digits" / "clips.csv")).values():
        phrases = [mel(spliced([reader.phrase(rng, sample)], rng), False) for sample in range(3)]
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
    assert (ends["too soon"], ends["at once"] >= 64) == (0, True)
