"""Measures of a sample's signal quality, which say nothing of who is in it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import TypeAlias

Faults: TypeAlias = Mapping[str, float]

# The names of the quality measures, which stored records and calibrations call faults.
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
    sharpness: float  # fine detail, as a share of the face's contrast
    grain: float  # noise that averaging frames left in the face, as a share of its brightness
    turn: float  # of the head, as the nose's distance from the middle in eye distances
    covering: float  # the share of the face that is not the colour of its skin
    constancy: float  # the least cosine between face embeddings at two moments; 1 without the face network
    face_share: float  # the share of the speech during which the speaker's face was tracked
    lip_motion: float  # change at the mouth over change at the nose, while there is speech
    speech_s: float
    speech_dbfs: float
    snr_db: float
    cut_off: bool  # the speech runs into the start or the end of the sample
    clipping: float = 0  # the share of the speech's samples that are at full scale
    variety: float = 1  # how much the shape of the speech's spectrum changes; near 0 for a tone or a hiss

    @property
    def faults(self) -> Faults:
        """The quality measures, each from 0 (a better signal would not help) to 1 (the worst that is calibrated).

        The ends of each scale are set by hand. What each measure does to the scores is fitted, as the calibration's
        slopes, so changing a scale calls for `packaging/fit-assets`. A missing modality measures 0 throughout.
        """
        faults = dict.fromkeys(FAULTS, 0.0)
        if self.speech_s:
            faults["noise"] = _scaled(self.snr_db, harmless=25, worst=5)
            faults["brevity"] = _scaled(math.log(self.speech_s), harmless=math.log(2), worst=math.log(0.5))
        if self.eye_distance_px:
            faults["dimness"] = _scaled(math.log(self.brightness + 1), harmless=math.log(60), worst=math.log(10))
            faults["grain"] = _scaled(self.grain, harmless=0.035, worst=0.25)
            faults["blur"] = _scaled(self.sharpness, harmless=0.11, worst=0.04)
            faults["smallness"] = _scaled(self.eye_distance_px, harmless=40, worst=18)
            faults["turn"] = _scaled(self.turn, harmless=0.08, worst=0.45)
            faults["covering"] = _scaled(self.covering, harmless=0.1, worst=0.5)
        return faults


def _scaled(value: float, harmless: float, worst: float) -> float:
    return min(max((value - harmless) / (worst - harmless), 0.0), 1.0)
