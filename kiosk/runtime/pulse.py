"""A door's signal from moment to moment, for an operator at this machine or at another. It names nobody."""

from typing import NamedTuple

from kiosk.store.transaction import RecordKind


class Pulse(NamedTuple):
    at_s: float  # by the door's own clock
    face: float
    voice: float
    lips: float
    face_weight: float | None  # in time, 0 to 1, while there is speech
    voice_weight: float | None
    snr_db: float | None
    light: float  # 0 to 255
    fps: float
    lost: int  # frames and blocks of sound, since the app started


SIGNAL = RecordKind("signal", list[Pulse])  # the note in which a door publishes its latest pulses
