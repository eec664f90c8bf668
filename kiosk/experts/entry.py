"""What the catalogue says of an expert. Settings load this module, so it imports nothing slow."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, Flag, auto

from kiosk.domain.feature_set import FeatureSet
from kiosk.experts.background import Background
from kiosk.experts.protocol import NETWORKS, Expert, Template
from kiosk.models.network_catalogue import Network

_FEWEST_SPOKEN_FRAMES = 5  # video frames: a third of a second


class Modality(Flag):
    """What an expert measures. An audio-visual expert has `VOICE | LIPS`."""

    FACE = auto()
    VOICE = auto()
    LIPS = auto()


class Need(Enum):
    """Something that a sample must hold for an expert to work. The value is the reason given for abstaining."""

    SPEECH = "no speech"
    LIPS = "no lips"
    SPOKEN_LIPS = "too little of the lips during speech"
    FACE = "no face"
    FACE_NETWORK = "no face network"
    VOICE_NETWORK = "no voice network"

    def met_by(self, feature_set: FeatureSet) -> bool:
        match self:
            case Need.SPEECH:
                return bool(feature_set.voiced.any())
            case Need.LIPS:
                return len(feature_set.lips) > 1
            case Need.SPOKEN_LIPS:
                from kiosk.features.synchrony import spoken_frames  # it imports SciPy and OpenCV

                return bool(spoken_frames(feature_set).sum() >= _FEWEST_SPOKEN_FRAMES)
            case Need.FACE:
                return len(feature_set.face_dct) > 0
            case Need.FACE_NETWORK:
                return len(feature_set.face_embeddings) > 0
            case Need.VOICE_NETWORK:
                return len(feature_set.voice_embeddings) > 0


@dataclass(frozen=True)
class ExpertEntry:
    """All that the rest of the program knows of one expert."""

    name: str  # in rules, calibrations, templates and the log; it is stored, so it never changes
    plain_name: str  # on the screens
    modality: Modality
    needs: tuple[Need, ...]
    build: Callable[[Background], Expert | None]  # None if an older fitted folder lacks its background model
    text_dependent: bool = False  # its template holds only for the phrase that was enrolled
    network: Network | None = None  # the one whose embeddings it compares
    identifies: bool = True  # False if it scores something other than identity, and so cannot stand in a rule

    def abstention(self, feature_set: FeatureSet) -> str | None:
        """Why the expert cannot use this feature set, or None if it can."""
        for need in self.needs:
            if not need.met_by(feature_set):
                return need.value
        if self.network and not self.network.is_among(feature_set.networks):
            return "the embeddings are another network's"
        return None

    def can_use(self, template: Template | None) -> bool:
        """Whether there is a template, and no other network made it. Two networks' embeddings do not compare."""
        if template is None:
            return False
        return self.network is None or NETWORKS not in template or self.network.is_among(template[NETWORKS].item())
