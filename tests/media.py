"""Recordings for tests, made from the demo's personas or from real ones."""

import av
import cv2
import numpy as np

from kiosk.capture.player import Player
from kiosk.capture.recording import Recording
from kiosk.demo.acting import Persona
from kiosk.domain.assets import ASSETS
from kiosk.domain.challenge import Question
from kiosk.domain.signals import Frame, Sound
from kiosk.features.sample import Sample

BABBLE = ASSETS / "demo" / "babble.m4a"
PROMPTS = ("37194", "60258", "81530", "94726", "05862", "49317")


def persona(name, number):
    return ASSETS / "demo" / f"{name}-{number}.mp4"


def readings(name):
    persona = Persona(name)
    return [(digits, persona.enrolling(Question(digits, phrase=False))) for digits in PROMPTS]


def answer(name, digits, phrase=True):
    """Pictures and sound."""
    film = Persona(name).at_door(Question(digits, phrase))
    return [frame.image for frame in film.frames()], film.whole_sound().samples


def actor(name):
    """Devices at which this persona answers whatever is asked."""
    act = Persona(name).at_door
    return Player(act(Question("", phrase=True)), act)


def javanese(data, person, sentence, mood):
    return data / "javanese-av" / f"j{person:02}" / f"{person:02}-{sentence:02}-{mood:02}_01.mp4"


def pictures(path):
    return [frame.image for frame in Recording(path).frames()]


def samples(path):
    return Recording(path).whole_sound().samples


def waved(image, count):
    """A photo that is moved and tilted in front of a noisy camera."""
    rng = np.random.default_rng(0)
    height, width = image.shape[:2]
    corners, phases = np.float32([[0, 0], [width, 0], [width, height], [0, height]]), rng.uniform(0, 6, (4, 2))
    warps = (np.float32(corners + 0.04 * width * np.sin(index / 3 + phases)) for index in range(count))
    moved = (cv2.warpPerspective(image, cv2.getPerspectiveTransform(corners, w), (width, height)) for w in warps)
    return [np.uint8((photo + rng.normal(0, 3, photo.shape)).clip(0, 255)) for photo in moved]


def sample_of(vision, images, sound, with_digits=False):
    sample = Sample(with_digits)
    vision.forget()
    for index, image in enumerate(images):
        sample.add_sight(vision.see(Frame(index / 15, np.ascontiguousarray(image))))
    if sound is not None:
        sample.add_sound(Sound(0, np.float32(sound)))
    return sample


def write(path, images=(), sound=None, fps=15, rate=16000):
    """A lossless Matroska file; `sound` is (n,) or (2, n)."""
    with av.open(path, "w", format="matroska") as container:
        if len(images):
            video = container.add_stream("ffv1", fps, width=images[0].shape[1], height=images[0].shape[0])
        if sound is not None:
            layout = "mono" if sound.ndim == 1 else "stereo"
            audio = container.add_stream("pcm_f32le", rate, layout=layout)
            block = av.AudioFrame.from_ndarray(np.ascontiguousarray(np.atleast_2d(sound), np.float32), "fltp", layout)
            block.sample_rate, block.pts = rate, 0
            container.mux([*audio.encode(block), *audio.encode()])
        for image in images:
            container.mux(video.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "bgr24")))
        if len(images):
            container.mux(video.encode())
    return path
