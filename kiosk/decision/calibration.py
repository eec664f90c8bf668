"""The fitted numbers that turn raw scores into a decision. `packaging/fit-assets` fits the shipped ones."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
from pydantic import Field

from kiosk.domain.errors import KioskError
from kiosk.domain.feature_set import FIRST_FACE_NETWORK, FIRST_VOICE_NETWORK
from kiosk.domain.scores import UNKNOWN, Scores
from kiosk.domain.signals import Array
from kiosk.experts.background import Background
from kiosk.experts.catalogue import CATALOGUE, NETWORK_EXPERTS, network_identities
from kiosk.fusion.tuning import Tuning
from kiosk.liveness.lip_sync import Synchrony
from kiosk.models.normal import Fitted, Normal, Share

CALIBRATION_FILE = "calibration.json"
_FIRST_NETWORKS = {"face-net": FIRST_FACE_NETWORK, "voice-net": FIRST_VOICE_NETWORK}


class Correction(Fitted):
    """A site's adjustment of one calibrator, in standard deviations of impostors' scores. Positive is stricter."""

    level: float = 0  # subtracted from every z-score
    bar: float = 0  # added to the modality's own threshold, on top of that


class AcrossSittings(Fitted):
    """What a calibrator has that was fitted on people who came back in another sitting.

    Such a calibrator takes the impostors' level from the other members' scores, and `impostors` counts as one more of
    them. The level moves from site to site with the room and the microphone, and the spread hardly does.
    """

    mated_mean: float  # of members' sums in a later sitting
    floor: float  # a sum under it, at the impostors' calibrated level, is past what more speech could mend
    noise_allowance: Share = 0  # the share of its z-score by which the threshold falls in the worst noise
    lip_sync_share: Share = 0  # of the evidence of lip sync, how much counts towards the threshold


class Calibrator(Fitted):
    """Maps the raw scores of one modality's experts to one weighted sum, and describes impostors' sums."""

    weights: Mapping[str, float]  # by expert
    offset: float
    impostors: Normal  # of impostors' sums, fitted to their upper tail and not to their bulk
    bar: float  # the modality's own threshold on the sum, in a signal with no quality loss
    lowest_bar: Share = 1  # the share of that threshold's z-score to which a poor signal may lower it
    tail_offset: float = 0  # how far the mean of `impostors` lies above their true mean
    cohort_share: Share = 0  # the weight of cohort normalisation; 0 turns it off
    across_sittings: AcrossSittings | None = None
    correction: Correction = Field(default=Correction(), exclude=True)

    @property
    def name(self) -> str:
        return " + ".join(self.weights)

    @property
    def bar_z(self) -> float:
        """The modality's own threshold, in standard deviations above the impostors' mean."""
        return (self.bar - self.impostors.mean) / self.impostors.spread

    def sum(self, scores: Scores, size: int) -> Array:
        """(N,) the weighted sum for each person; UNKNOWN where any of the experts has no template of them."""
        raw = np.stack([scores.gallery.get(name, np.full(size, UNKNOWN)) for name in self.weights])
        known = (raw > UNKNOWN).all(axis=0)
        return np.where(known, np.array(list(self.weights.values())) @ np.where(known, raw, 0) + self.offset, UNKNOWN)

    @property
    def is_network(self) -> bool:
        return self.weights.keys() <= set(NETWORK_EXPERTS)


class SiteCorrections(Fitted):
    """What `kiosk calibrate` has measured at one site."""

    networks: Mapping[str, str] = _FIRST_NETWORKS  # as in `Calibration`
    by_calibrator: Mapping[str, Correction]


def check_networks(fitted_for: Mapping[str, str], experts: Collection[str], file: Path, remedy: str) -> None:
    """Raise if the thresholds that `file` holds for these experts were fitted to a network other than today's."""
    for name, identity in network_identities().items():
        if name in experts and fitted_for.get(name) != identity:
            other = fitted_for.get(name, "an unnamed network")
            raise KioskError(f"{file}: the thresholds of {name} were fitted for {other}, not {identity}; {remedy}")


class Calibration(Fitted):
    """The contents of a calibration file, which holds only for one background and one set of networks."""

    background: str  # the fingerprint of the models that gave the scores
    networks: Mapping[str, str] = _FIRST_NETWORKS  # by expert, the identity of the network that gave its scores
    members: Mapping[str, Normal]  # by expert, its mated scores: μ and σ of Erzin's eq. 5
    face: tuple[Calibrator, ...]  # by preference: a person is judged by the first whose experts they enrolled with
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
        """A copy with a site's corrections, given by calibrator name, in place of any earlier ones."""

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
