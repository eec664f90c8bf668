"""Pictures and sound as every source delivers them."""

from dataclasses import dataclass
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

SAMPLE_RATE = 16_000
VIDEO_FPS = 15
FEATURE_FPS = 100


@dataclass(frozen=True)
class Frame:
    """An upright BGR picture, (height, width, 3) bytes, taken at `t_s`."""

    t_s: float
    image: Array


@dataclass(frozen=True)
class Sound:
    """Mono samples in -1 to 1 at `SAMPLE_RATE`, the first taken at `t_s`."""

    t_s: float
    samples: Array

    @property
    def end_s(self) -> float:
        return self.t_s + len(self.samples) / SAMPLE_RATE
