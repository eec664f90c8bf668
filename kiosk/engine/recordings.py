"""A whole recording as one take."""

from pathlib import Path

from kiosk.capture.recording import Recording
from kiosk.features.take import Take
from kiosk.features.vision import Vision


def read_take(path: Path, vision: Vision) -> Take:
    recording, take = Recording(path), Take()
    if sound := recording.whole_sound():
        take.add_sound(sound)
    vision.forget()
    for frame in recording.frames():
        take.add_sight(vision.see(frame))
    return take
