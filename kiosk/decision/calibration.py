"""The fitted numbers between raw scores and a decision. `kiosk fit` writes them."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from kiosk.domain.errors import KioskError
from kiosk.domain.feature_set import FIRST_FACE_NETWORK, FIRST_VOICE_NETWORK
from kiosk.domain.quality import FAULTS, Faults
from kiosk.domain.scores import UNKNOWN, Scores
from kiosk.domain.signals import Array
from kiosk.experts.background import Background
from kiosk.experts.catalogue import CATALOGUE, NETWORK_EXPERTS, network_identities

CALIBRATION_FILE = "calibration.json"
_FIRST_NETWORKS = {"face-net": FIRST_FACE_NETWORK, "voice-net": FIRST_VOICE_NETWORK}

Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]


class _Fitted(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Normal(_Fitted):
    mean: float
    spread: Positive
    slopes: Mapping[str, float] = {}  # how far each fault of the signal, at its worst, moves the mean

    def means_at(self, faults: Array) -> Array:
        """(n,) for (n, faults)."""
        return np.asarray(self.mean + faults @ [self.slopes.get(fault, 0) for fault in FAULTS])

    def mean_at(self, faults: Faults) -> float:
        return self.mean + sum(slope * faults.get(fault, 0) for fault, slope in self.slopes.items())


class Tuning(_Fitted):
    """The κ values are the paper's until they are fitted; it gives no thresholds."""

    kappa: Positive = 1.25
    rws_kappa: Positive = 0.65
    threshold: Share = 0.3  # τ
    confidence_bars: tuple[Share, Share] = (0.3, 0.3)  # τ1 and τ2


class Correction(_Fitted):
    """How much higher impostors score at one site than in the calibration, in spreads. Above nought is stricter."""

    level: float = 0
    bar: float = 0  # on top of the level


class Calibrator(_Fitted):
    """Evidence from one modality alone: a weighted sum of raw scores, and what impostors reach on it."""

    weights: Mapping[str, float]
    offset: float
    impostors: Normal  # matched to their upper tail
    bar: float  # under it, in a faultless signal, the modality does not support the person
    lowest_bar: Share = 1  # in a poor signal, as a share of its height in a faultless one
    tail_offset: float = 0  # how far the mean of `impostors` lies above their true mean
    cohort_share: Share = 0  # how far the other members' scores are trusted to show the impostors' level
    correction: Correction = Field(default=Correction(), exclude=True)

    @property
    def name(self) -> str:
        return " + ".join(self.weights)

    @property
    def bar_z(self) -> float:
        return (self.bar - self.impostors.mean) / self.impostors.spread

    def sum(self, scores: Scores, size: int) -> Array:
        """(N,), UNKNOWN for whoever one of its experts does not know."""
        raw = np.stack([scores.gallery.get(name, np.full(size, UNKNOWN)) for name in self.weights])
        known = (raw > UNKNOWN).all(axis=0)
        return np.where(known, np.array(list(self.weights.values())) @ np.where(known, raw, 0) + self.offset, UNKNOWN)

    @property
    def is_network(self) -> bool:
        return self.weights.keys() <= set(NETWORK_EXPERTS)


class Synchrony(_Fitted):
    """Lip sync scores. Until they are fitted they are no evidence either way."""

    live: Normal = Normal(mean=1, spread=100)
    dubbed: Normal = Normal(mean=1, spread=100)


class SiteCorrections(_Fitted):
    """What `kiosk calibrate` has measured at one site."""

    networks: Mapping[str, str] = _FIRST_NETWORKS  # as in `Calibration`
    by_calibrator: Mapping[str, Correction]


def check_networks(fitted_for: Mapping[str, str], experts: Collection[str], file: Path, remedy: str) -> None:
    """Raise if the thresholds that `file` holds for these experts were fitted to a network other than today's."""
    for name, identity in network_identities().items():
        if name in experts and fitted_for.get(name) != identity:
            other = fitted_for.get(name, "an unnamed network")
            raise KioskError(f"{file}: the thresholds of {name} were fitted for {other}, not {identity}; {remedy}")


class Calibration(_Fitted):
    background: str  # the fingerprint of the models that gave the scores
    networks: Mapping[str, str] = _FIRST_NETWORKS  # by expert, the identity of the network that gave its scores
    members: Mapping[str, Normal]  # each expert's score for the right person
    face: tuple[Calibrator, ...]  # the strongest first
    voice: tuple[Calibrator, ...]
    synchrony: Synchrony = Synchrony()
    verification_bar: float  # τ of Chaudhari et al., for the time-varying discriminant
    tuning: Tuning

    def require(self, experts: Collection[str], background: Background) -> None:
        """Raise unless each of these experts is calibrated.

        An expert that has no model in this background needs no calibration: it abstains, and says why.
        """
        for name in sorted(experts):
            entry = CATALOGUE[name]
            if entry.identifies and name not in self.members and entry.build(background) is not None:
                raise KioskError(f"the expert {name} has no calibration; fit one with kiosk fit, or use another rule")

    def corrected(self, corrections: Mapping[str, Correction]) -> "Calibration":
        def apply(calibrators: tuple[Calibrator, ...]) -> tuple[Calibrator, ...]:
            return tuple(
                w.model_copy(update={"correction": corrections.get(w.name, Correction())}) for w in calibrators
            )

        return self.model_copy(update={"face": apply(self.face), "voice": apply(self.voice)})

    @classmethod
    def load(cls, folder: Path) -> "Calibration":
        fields = dict(json.loads((folder / CALIBRATION_FILE).read_bytes()))
        fields.pop("correlation", None)  # release 0.1 wrote it
        return cls.model_validate(fields)
