"""The fitted numbers between raw scores and a decision. `kiosk fit` writes them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from kiosk.domain.scores import NETWORK_EXPERTS

CALIBRATION_FILE = "calibration.json"

Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]


class _Fitted(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Normal(_Fitted):
    mean: float
    spread: Positive


class Tuning(_Fitted):
    """The κ values are the paper's until they are fitted; it gives no thresholds."""

    kappa: Positive = 1.25
    rws_kappa: Positive = 0.65
    threshold: Share = 0.3  # τ
    confidence_bars: tuple[Share, Share] = (0.3, 0.3)  # τ1 and τ2


class Witness(_Fitted):
    """Evidence from one modality alone, as a log-likelihood ratio: a weighted sum of raw scores."""

    weights: Mapping[str, float]
    offset: float
    impostors: Normal  # matched to their upper tail
    bar: float  # under it, the modality does not support the person

    @property
    def is_network(self) -> bool:
        return self.weights.keys() <= set(NETWORK_EXPERTS)


class Calibration(_Fitted):
    background: str  # the fingerprint of the models that gave the scores
    members: Mapping[str, Normal]  # each expert's score for the right person
    face: tuple[Witness, ...]  # the strongest first
    voice: tuple[Witness, ...]
    correlation: Share  # between an impostor's face evidence and their voice evidence
    verification_bar: float  # τ of Chaudhari et al., for the time-varying discriminant
    tuning: Tuning

    @classmethod
    def load(cls, folder: Path) -> "Calibration":
        return cls.model_validate_json((folder / CALIBRATION_FILE).read_bytes())
