"""Remake assets/demo: drawn faces with synthesised voices. Needs espeak-ng.

uv run python packaging/make_personas.py
"""

import io
import subprocess
import wave
import zlib
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np
import soxr
from scipy.ndimage import gaussian_filter1d

from kiosk.demo.acting import DIGIT_FRAMES
from kiosk.domain.assets import ASSETS
from kiosk.domain.signals import SAMPLE_RATE, VIDEO_FPS, Array

WIDTH, HEIGHT = 640, 480
Colour = tuple[int, int, int]  # BGR


@dataclass(frozen=True)
class Persona:
    name: str
    voice: str
    pitch: int
    words: str
    clips: int
    skin: Colour
    hair: Colour
    shirt: Colour
    head: tuple[int, int]  # half its width and height
    eyes_apart: int
    brow: int  # thickness
    nose: int  # width
    mouth: tuple[int, int]  # half its width, and how far under the eyes
    long_hair: bool = False
    glasses: bool = False
    beard: bool = False


PERSONAS = (
    Persona("ada", "en-us+f3", 62, "Hello, my name is Ada Example", 7,
            (160, 185, 230), (35, 55, 115), (150, 125, 40), (92, 122), 84, 4, 12, (31, 82), long_hair=True),
    Persona("ben", "en-gb+m3", 35, "Hello, my name is Ben Example", 6,
            (90, 120, 170), (28, 28, 32), (60, 110, 200), (102, 124), 96, 9, 19, (39, 86), beard=True),
    # The stranger says a member's phrase: the words are no secret.
    Persona("stranger", "en-gb-scotland+klatt4", 20, "Hello, my name is Ada Example", 1,
            (150, 175, 205), (120, 120, 125), (95, 85, 85), (90, 138), 72, 8, 22, (42, 100), glasses=True),
)  # fmt: skip


def speak(voice: str, words: str, pitch: int, speed: int) -> Array:
    command = ["espeak-ng", "--stdout", "-v", voice, "-p", str(pitch), "-s", str(speed), words]
    with wave.open(io.BytesIO(subprocess.run(command, capture_output=True, check=True).stdout)) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), np.int16) / np.float32(32768)
        return np.asarray(soxr.resample(samples, file.getframerate(), SAMPLE_RATE))


def mouth_shapes(samples: Array) -> tuple[Array, Array]:
    """For each frame, how open and how spread the lips are: the energy near the first and second formants."""
    hop, starts = (
        SAMPLE_RATE // VIDEO_FPS,
        np.arange(len(samples) * VIDEO_FPS // SAMPLE_RATE) * SAMPLE_RATE // VIDEO_FPS,
    )
    power = np.abs(np.fft.rfft(samples[starts[:, None] + np.arange(hop)])) ** 2
    hertz = np.fft.rfftfreq(hop, 1 / SAMPLE_RATE)
    bands = (power[:, (hertz > low) & (hertz < high)].sum(axis=1) ** 0.4 for low, high in ((450, 1100), (1700, 3200)))
    opening, spread = (gaussian_filter1d(band / band.max(), 0.4) for band in bands)
    return opening, spread


def draw(persona: Persona, opening: float, spread: float) -> Array:
    image = np.empty((HEIGHT, WIDTH, 3), np.uint8)
    image[:] = np.linspace((205, 192, 178), (150, 138, 128), HEIGHT)[:, None]
    wide, tall = persona.head
    eyes = -18

    def oval(
        x: float, y: float, a: float, b: float, colour: Colour, arc: tuple[int, int] = (0, 360), line: int = -1
    ) -> None:
        centre, axes = (round((WIDTH / 2 + x) * 16), round((215 + y) * 16)), (round(a * 16), round(b * 16))
        cv2.ellipse(image, centre, axes, 0, *arc, colour, line, cv2.LINE_AA, 4)

    def shade(share: float) -> Colour:
        blue, green, red = (round(channel * share) for channel in persona.skin)
        return blue, green, red

    if persona.long_hair:
        oval(0, 15, wide + 30, tall + 42, persona.hair)
    oval(0, 300, 205, 160, persona.shirt)
    oval(0, tall, 44, 58, shade(0.85))
    oval(0, -22, wide + 9, tall - 4, persona.hair, (180, 360))
    for side in (-1, 1):
        oval(side * wide, 0, 12, 25, shade(0.9))
    oval(0, 0, wide, tall + 4 * opening, persona.skin)
    if persona.beard:
        oval(0, 48, wide - 15, tall - 46 + 4 * opening, shade(0.62), (0, 180))
    oval(0, -tall * 0.62, wide * 0.84, tall * 0.42, persona.hair, (180, 360))
    for side in (-1, 1):
        x = side * persona.eyes_apart / 2
        oval(x, eyes - 2, 23, 14, shade(0.88))
        oval(x, eyes, 18, 9, (240, 240, 240))
        oval(x, eyes, 8.5, 8.5, (70, 55, 45))
        oval(x, eyes, 4, 4, (15, 15, 15))
        oval(x, eyes, 18, 9, (45, 40, 40), (180, 360), 2)
        oval(x, eyes - 15 - persona.brow, 24, 9, persona.hair, (200, 340), persona.brow)
        if persona.glasses:
            oval(x, eyes + 2, 30, 22, (50, 45, 45), line=3)
    nose_y = eyes + persona.mouth[1] * 0.58
    oval(4, nose_y - 18, 6, 24, shade(0.92))
    oval(0, nose_y, persona.nose, 9, shade(0.84))
    for side in (-1, 1):
        oval(side * persona.nose * 0.5, nose_y + 3, 4, 2.5, shade(0.45))
    half, mouth_y = persona.mouth[0] * (1 + 0.2 * spread - 0.12 * opening), eyes + persona.mouth[1] + 4 * opening
    oval(0, mouth_y, half, 10 + 12 * opening, (90, 85, 175))
    oval(0, mouth_y, half - 6, 1 + 12 * opening, (30, 25, 55))
    oval(0, mouth_y - 5 * opening, half * 0.55, 6 * opening, (230, 235, 238), (180, 360))
    # Skin of its own for each persona: flat colour would give the texture expert nothing to read.
    grain = cv2.GaussianBlur(
        np.random.default_rng(zlib.crc32(persona.name.encode())).normal(size=(HEIGHT, WIDTH)), (0, 0), 3
    )
    face = np.hypot(*np.meshgrid((np.arange(WIDTH) - WIDTH / 2) / wide, (np.arange(HEIGHT) - 215) / tall)) < 1
    return np.asarray((image * (1 + 0.2 * grain * face)[..., None]).clip(0, 255), np.uint8)


def write(path: Path, samples: Array, frames: list[Array]) -> None:
    with av.open(path, "w") as container:
        container.metadata["comment"] = "Synthetic: a drawn face and a synthesised voice"
        sound = container.add_stream("aac", SAMPLE_RATE, layout="mono")
        sound.bit_rate = 48_000
        if frames:
            video = container.add_stream("libx264", VIDEO_FPS, {"crf": "22"}, width=WIDTH, height=HEIGHT)
            for frame in frames:
                container.mux(video.encode(av.VideoFrame.from_ndarray(frame, "bgr24")))
            container.mux(video.encode())
        block = av.AudioFrame.from_ndarray(samples.astype(np.float32)[None], "flt", "mono")
        block.sample_rate, block.pts = SAMPLE_RATE, 0
        container.mux([*sound.encode(block), *sound.encode()])


def film(persona: Persona, path: Path, samples: Array, rng: np.random.Generator, period: int | None = None) -> None:
    """The head is at rest at both ends, and every `period` frames, so that clips and digits can be joined."""
    shapes = list(zip(*mouth_shapes(samples), strict=True))
    phases, period = rng.uniform(0, 2 * np.pi, 3), period or len(shapes)
    frames = []
    for index, shape in enumerate(shapes):
        reach = np.sin(np.pi * index / period) ** 2 * min(period / 30, 1)
        roll, right, down = reach * np.sin(phases + index / VIDEO_FPS * np.array([1.3, 0.9, 1.7])) * (2.5, 7, 3)
        sway = cv2.getRotationMatrix2D((WIDTH / 2, 330), roll, 1) + np.array([[0, 0, right], [0, 0, down]])
        frames.append(cv2.warpAffine(draw(persona, *shape), sway, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE))
    write(path, samples + rng.normal(0, 3e-4, len(samples)), frames)


def say(persona: Persona, words: str, rng: np.random.Generator) -> Array:
    speech = speak(persona.voice, words, persona.pitch + int(rng.integers(-4, 5)), int(rng.integers(140, 160)))
    return np.asarray(speech * rng.uniform(0.4, 0.6))


def count(persona: Persona, rng: np.random.Generator) -> Array:
    """The digits 0 to 9, each in its own stretch of `DIGIT_FRAMES`."""
    slot = DIGIT_FRAMES * SAMPLE_RATE // VIDEO_FPS
    words = [np.pad(say(persona, digit, rng), (SAMPLE_RATE // 10, slot))[:slot] for digit in "0123456789"]
    return np.concatenate(words)


def babble(rng: np.random.Generator) -> Array:
    words = ["the", "train", "was", "late", "again", "so", "we", "had", "coffee", "and", "talked", "about", "dinner"]
    voices = ("en+m1", "en+f2", "de+m4", "fr+f4", "es+m2", "it+f1", "nl+m5", "sv+f5")
    crowd = [speak(voice, " ".join(rng.choice(words, 40)), int(rng.integers(30, 70)), 170) for voice in voices]
    mix = np.sum([np.resize(voice / voice.std(), 6 * SAMPLE_RATE) for voice in crowd], axis=0)
    return np.asarray(mix * 0.012 / mix.std())


def main() -> None:
    folder = ASSETS / "demo"
    folder.mkdir(exist_ok=True)
    rng = np.random.default_rng(0)
    for persona in PERSONAS:
        for number in range(1, persona.clips + 1):
            phrase = np.pad(say(persona, persona.words, rng), (SAMPLE_RATE // 5, 0))
            film(persona, folder / f"{persona.name}-{number}.mp4", phrase, rng)
        for number in range(1, min(persona.clips, 4) + 1):
            film(persona, folder / f"{persona.name}-digits-{number}.mp4", count(persona, rng), rng, DIGIT_FRAMES)
    write(folder / "babble.m4a", babble(rng), [])
    cv2.imwrite(
        str(ASSETS / "drawn-face.png"),
        cv2.resize(draw(PERSONAS[0], 0, 0)[45:405, 140:500], (128, 128), interpolation=cv2.INTER_AREA),
    )


if __name__ == "__main__":
    main()
