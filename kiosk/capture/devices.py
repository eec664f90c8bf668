"""Opening the camera and the microphone that the settings name."""

import os
from pathlib import Path

from kiosk.capture.camera import Camera
from kiosk.capture.microphone import Microphone
from kiosk.capture.player import Player
from kiosk.capture.recording import Recording
from kiosk.capture.source import Devices
from kiosk.capture.speaker import Speaker
from kiosk.domain.challenge import Question


def choose_devices(camera: str, microphone: str | None) -> Devices:
    """The camera and microphone of these names. Either may be a recording, which then plays for every sample."""
    # Path.is_file raises on a stream's address that is too long for a file name.
    players = {name: Player(Recording(Path(name))) for name in {camera, microphone} if name and os.path.isfile(name)}  # noqa: PTH113
    webcam = Camera(camera)

    def cue(question: Question) -> None:
        webcam.expect_motion()
        for player in players.values():
            player.cue(question)

    return Devices(
        players[camera].frames if camera in players else webcam.frames,
        players[microphone].sounds if microphone in players else Microphone(microphone).sounds,
        cue,
        Speaker().play,
    )
