"""The system's loudspeaker."""

import logging
import threading
from dataclasses import dataclass

import soxr

from kiosk.domain.signals import SAMPLE_RATE, Array

PORTAUDIO = threading.Lock()  # the microphone starts the library afresh, which no stream survives
_log = logging.getLogger(__name__)


@dataclass
class Speaker:
    _complained: bool = False

    def play(self, samples: Array) -> None:
        """Play samples, and return when they end. A failure is logged once: a door works without a loudspeaker."""
        try:
            with PORTAUDIO:
                import sounddevice

                rate = sounddevice.query_devices(kind="output")["default_samplerate"]
                with sounddevice.OutputStream(rate, channels=1, dtype="float32") as stream:
                    stream.write(soxr.resample(samples, SAMPLE_RATE, rate))
        except Exception as error:
            if not self._complained:
                self._complained = True
                _log.warning("no sound can be played (%s); set sounds = false if there is no loudspeaker", error)
