"""A whole recording as one sample."""

from pathlib import Path

from kiosk.capture.recording import Recording
from kiosk.capture.source import Film
from kiosk.features.sample import Sample
from kiosk.features.vision import Vision


def read_sample(path: Path, vision: Vision, with_digits: bool = False) -> Sample:
    recording = Recording(path)
    recording.check()
    return sample_of(recording, vision, with_digits)


def sample_of(film: Film, vision: Vision, with_digits: bool = False) -> Sample:
    sound = film.whole_sound()
    return Sample.of(vision.watch(film.frames()), sound, with_digits)
