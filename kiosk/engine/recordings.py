"""A whole recording as one take."""

from pathlib import Path

from kiosk.capture.recording import Recording
from kiosk.capture.source import Film
from kiosk.features.take import Take
from kiosk.features.vision import Vision


def read_take(path: Path, vision: Vision, with_digits: bool = False) -> Take:
    recording = Recording(path)
    recording.check()
    return take_of(recording, vision, with_digits)


def take_of(film: Film, vision: Vision, with_digits: bool = False) -> Take:
    sound = film.whole_sound()
    return Take.of(vision.watch(film.frames()), sound, with_digits)
