"""The doctor's look at the camera and the microphone, over a few seconds of someone speaking."""

import queue
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from kiosk.admin.doctor import Finding, State
from kiosk.capture.devices import choose_devices
from kiosk.capture.permissions import permission_advice
from kiosk.decision.screening import DARK_BELOW, poor_sound
from kiosk.domain.challenge import Question
from kiosk.domain.decision import Reason
from kiosk.domain.settings import Settings
from kiosk.domain.signals import Sound
from kiosk.features.delay import sound_delay_s
from kiosk.features.sample import Sample
from kiosk.features.summary import observe
from kiosk.features.vision import Vision
from kiosk.recognition.pauses import is_muted
from kiosk.runtime.pipeline import CapturePipeline

LISTEN_S = 7
_OPENS_WITHIN_S = 8
_FEWEST_FPS = 8
_HARMLESS_DELAY_S = 0.2
_CLOSE_THE_APP = "If Kiosk is running, close it first. Choose another on its Settings page, or with --{}."
_MENDS = {
    Reason.TOO_QUIET: "Raise its gain, or bring it nearer.",
    Reason.TOO_LOUD: "Lower its gain.",
    Reason.TOO_NOISY: "Bring it nearer, or quieten the room.",
}


def check_devices(settings: Settings, ask: Callable[[str], None]) -> Iterator[Finding]:
    pipeline, sample = (
        CapturePipeline(choose_devices(settings.camera, settings.microphone), Vision(None), settings.sound_delay_s),
        Sample(),
    )
    try:
        limit_s = time.monotonic() + _OPENS_WITHIN_S
        while not (pipeline.picture or pipeline.camera_problem) and time.monotonic() < limit_s:
            time.sleep(0.1)
        time.sleep(0.5)
        if not (pipeline.camera_problem and pipeline.microphone_problem):
            ask(f"Look at the camera and count aloud, with pauses, for {LISTEN_S} seconds.")
            _gather(pipeline, sample)
        yield from (_camera(pipeline, sample), _microphone(pipeline, sample))
        if not pipeline.problems:
            yield _delay(sample, settings)
    finally:
        pipeline.close()


def _gather(pipeline: CapturePipeline, sample: Sample) -> None:
    limit_s = time.monotonic() + LISTEN_S
    with pipeline.recording(Question("")) as features:
        while time.monotonic() < limit_s:
            with suppress(queue.Empty):
                item = features.get(timeout=0.1)
                sample.add_sound(item) if isinstance(item, Sound) else sample.add_sight(item)


def _camera(pipeline: CapturePipeline, sample: Sample) -> Finding:
    if pipeline.camera_problem or not (pipeline.picture and sample.sights):
        return Finding(
            "camera", State.FAULT, pipeline.camera_problem or "it sends no picture", _CLOSE_THE_APP.format("camera")
        )
    quality, fps = observe(sample, None).quality, len(sample.sights) / LISTEN_S
    height, width = pipeline.picture[0].image.shape[:2]
    words = f"{width} by {height} at {fps:.0f} fps"
    if fps < _FEWEST_FPS:
        return Finding("camera", State.FAULT, words, "Lips need 8 fps. Add light, since cameras slow down in the dark.")
    if (quality.brightness or quality.scene_brightness) < DARK_BELOW:
        return Finding("camera", State.NOTE, f"{words}, and dark", "Light the face from the front.")
    return Finding("camera", State.OK, words if quality.eye_distance_px else f"{words}, with no face in view")


def _microphone(pipeline: CapturePipeline, sample: Sample) -> Finding:
    if pipeline.microphone_problem or not len(sample.mel):
        words = pipeline.microphone_problem or "it sends no sound"
        return Finding("microphone", State.FAULT, words, _CLOSE_THE_APP.format("microphone"))
    if is_muted(sample):
        return Finding("microphone", State.FAULT, "it is silent", f"Unmute it. {permission_advice('Microphone')}")
    quality = observe(sample, None).quality
    if not quality.speech_s:
        return Finding("microphone", State.NOTE, "it opens, and heard no speech", "Run this again, and speak.")
    words, fault = (
        f"speech at {quality.speech_dbfs:.0f} dBFS, {quality.snr_db:.0f} dB above the room",
        poor_sound(quality),
    )
    return Finding("microphone", State.NOTE, words, _MENDS[fault]) if fault else Finding("microphone", State.OK, words)


def _delay(sample: Sample, settings: Settings) -> Finding:
    if (delay_s := sound_delay_s(sample)) is None:
        return Finding("delay", State.NOTE, "it could not be measured", "Run this again, and speak to the camera.")
    words = f"the sound is {abs(delay_s):.2f} s {'behind' if delay_s > 0 else 'ahead of'} the picture"
    if abs(delay_s) <= _HARMLESS_DELAY_S:
        return Finding("delay", State.OK, words)
    mend = f"If a second run agrees, set sound_delay_s = {settings.sound_delay_s + delay_s:.2f} in the settings."
    return Finding("delay", State.FAULT, words, mend)
