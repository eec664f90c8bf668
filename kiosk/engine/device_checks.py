"""The doctor's look at the camera and the microphone, over a few seconds of someone speaking."""

import queue
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from kiosk.capture.devices import choose_devices
from kiosk.capture.permissions import permission_advice
from kiosk.domain.challenge import Question
from kiosk.domain.decision import Reason
from kiosk.domain.settings import Settings
from kiosk.domain.signals import Sound
from kiosk.engine.doctor import Finding, State
from kiosk.engine.screening import DARK_BELOW, is_muted, poor_sound
from kiosk.engine.station import Station
from kiosk.features.delay import sound_delay_s
from kiosk.features.summary import observe
from kiosk.features.take import Take
from kiosk.features.vision import Vision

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
    station, take = (
        Station(choose_devices(settings.camera, settings.microphone), Vision(None), settings.sound_delay_s),
        Take(),
    )
    try:
        limit_s = time.monotonic() + _OPENS_WITHIN_S
        while not (station.picture or station.camera_problem) and time.monotonic() < limit_s:
            time.sleep(0.1)
        time.sleep(0.5)
        if not (station.camera_problem and station.microphone_problem):
            ask(f"Look at the camera and count aloud, with pauses, for {LISTEN_S} seconds.")
            _gather(station, take)
        yield from (_camera(station, take), _microphone(station, take))
        if not station.problems:
            yield _delay(take, settings)
    finally:
        station.close()


def _gather(station: Station, take: Take) -> None:
    limit_s = time.monotonic() + LISTEN_S
    with station.recording(Question("")) as features:
        while time.monotonic() < limit_s:
            with suppress(queue.Empty):
                item = features.get(timeout=0.1)
                take.add_sound(item) if isinstance(item, Sound) else take.add_sight(item)


def _camera(station: Station, take: Take) -> Finding:
    if station.camera_problem or not (station.picture and take.sights):
        return Finding(
            "camera", State.FAULT, station.camera_problem or "it sends no picture", _CLOSE_THE_APP.format("camera")
        )
    quality, fps = observe(take, None).quality, len(take.sights) / LISTEN_S
    height, width = station.picture[0].image.shape[:2]
    words = f"{width} by {height} at {fps:.0f} fps"
    if fps < _FEWEST_FPS:
        return Finding("camera", State.FAULT, words, "Lips need 8 fps. Add light, since cameras slow down in the dark.")
    if (quality.brightness or quality.scene_brightness) < DARK_BELOW:
        return Finding("camera", State.NOTE, f"{words}, and dark", "Light the face from the front.")
    return Finding("camera", State.OK, words if quality.eye_distance_px else f"{words}, with no face in view")


def _microphone(station: Station, take: Take) -> Finding:
    if station.microphone_problem or not len(take.mel):
        words = station.microphone_problem or "it sends no sound"
        return Finding("microphone", State.FAULT, words, _CLOSE_THE_APP.format("microphone"))
    if is_muted(take):
        return Finding("microphone", State.FAULT, "it is silent", f"Unmute it. {permission_advice('Microphone')}")
    quality = observe(take, None).quality
    if not quality.speech_s:
        return Finding("microphone", State.NOTE, "it opens, and heard no speech", "Run this again, and speak.")
    words, fault = (
        f"speech at {quality.speech_dbfs:.0f} dBFS, {quality.snr_db:.0f} dB above the room",
        poor_sound(quality),
    )
    return Finding("microphone", State.NOTE, words, _MENDS[fault]) if fault else Finding("microphone", State.OK, words)


def _delay(take: Take, settings: Settings) -> Finding:
    if (delay_s := sound_delay_s(take)) is None:
        return Finding("delay", State.NOTE, "it could not be measured", "Run this again, and speak to the camera.")
    words = f"the sound is {abs(delay_s):.2f} s {'behind' if delay_s > 0 else 'ahead of'} the picture"
    if abs(delay_s) <= _HARMLESS_DELAY_S:
        return Finding("delay", State.OK, words)
    mend = f"If a second run agrees, set sound_delay_s = {settings.sound_delay_s + delay_s:.2f} in the settings."
    return Finding("delay", State.FAULT, words, mend)
