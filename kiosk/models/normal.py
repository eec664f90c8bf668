"""A normal distribution of scores, whose mean moves with the quality of the signal."""

from collections.abc import Mapping
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from kiosk.domain.quality import FAULTS, Faults
from kiosk.domain.signals import Array

Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]


class Fitted(BaseModel):
    """Numbers that are read from a calibration file. An unknown key, an infinity or a NaN is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Normal(Fitted):
    """The mean holds for a probe as good as the enrolment, and is linear in each measure's quality loss."""

    mean: float
    spread: Positive  # the standard deviation
    slopes: Mapping[str, float] = {}  # by quality measure, how far a loss of 1 moves the mean

    def means_at(self, faults: Array) -> Array:
        """(n,) means for (n, 8) quality losses, whose columns are in the order of `FAULTS`."""
        return np.asarray(self.mean + faults @ [self.slopes.get(fault, 0) for fault in FAULTS])

    def mean_at(self, faults: Faults) -> float:
        """The mean for one probe's quality losses."""
        return self.mean + sum(slope * faults.get(fault, 0) for fault, slope in self.slopes.items())
