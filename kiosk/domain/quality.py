"""How good the signal was, whoever is in it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import TypeAlias

Faults: TypeAlias = Mapping[str, float]

SOUND_FAULTS = ("noise", "brevity")
PICTURE_FAULTS = ("dimness", "grain", "blur", "smallness", "turn", "covering")
FAULTS = (*SOUND_FAULTS, *PICTURE_FAULTS)


class Placement(Enum):
    """How someone stands before the camera."""

    NOBODY = auto()
    DARK = auto()
    FAR = auto()
    CLOSE = auto()
    ASIDE = auto()
    GOOD = auto()


@dataclass(frozen=True)
class Quality:
    """Signal measurements over the speech. A missing modality measures zero."""

    scene_brightness: float  # 0 to 255
    brightness: float  # of the face, 0 to 255
    eye_distance_px: float
    sharpness: float
    grain: float  # noise that averaging frames left in the face, as a share of its brightness
    turn: float  # of the head, as the nose's distance from the middle in eye distances
    covering: float  # the share of the face that is not the colour of its skin
    constancy: float  # the least likeness between two moments of the face; 1 where nothing can tell
    face_share: float  # of the speech during which the speaker's face was tracked
    lip_motion: float  # change at the mouth over change at the nose, while there is speech
    speech_s: float
    speech_dbfs: float
    snr_db: float
    cut_off: bool
    clipping: float = 0  # the share of the speech's samples that are at full scale
    variety: float = 1  # how much the shape of its spectrum changes

    @property
    def faults(self) -> Faults:
        """How far each measure falls short: 0 where more would not help, and 1 at or past the worst that is fitted."""
        sound = (_fault(self.snr_db, 25, 5), _fault(math.log(self.speech_s or 1), math.log(2), math.log(0.5)))
        picture = (
            _fault(math.log(self.brightness + 1), math.log(60), math.log(10)),
            _fault(self.grain, 0.035, 0.25),
            _fault(self.sharpness, 0.11, 0.04),
            _fault(self.eye_distance_px, 40, 18),
            _fault(self.turn, 0.08, 0.45),
            _fault(self.covering, 0.1, 0.5),
        )
        return {
            **{name: value * bool(self.speech_s) for name, value in zip(SOUND_FAULTS, sound, strict=True)},
            **{name: value * bool(self.eye_distance_px) for name, value in zip(PICTURE_FAULTS, picture, strict=True)},
        }


def _fault(value: float, harmless: float, worst: float) -> float:
    return min(max((value - harmless) / (worst - harmless), 0.0), 1.0)
