"""The cascade in time: where one prompt leaves doubt, the evidence of a second is added to it."""

from dataclasses import dataclass, replace

import numpy as np

from kiosk.decision.findings import Earlier, Part
from kiosk.domain.feature_set import FeatureSet
from kiosk.domain.signals import Array
from kiosk.experts.embeddings import face_direction, voice_direction


@dataclass(frozen=True)
class Phrase:
    part: Part
    voice: Array | None  # the voice network's direction, where there is one

    @classmethod
    def of(cls, part: Part, features: FeatureSet) -> "Phrase":
        return cls(part, voice_direction(features) if len(features.voice_embeddings) else None)

    def likeness_to(self, digits: FeatureSet) -> float | None:
        """The cosine between its voice and the one that read the digits."""
        if self.voice is None or not len(digits.voice_embeddings):
            return None
        return float(self.voice @ voice_direction(digits))


@dataclass(frozen=True)
class FirstPrompt:
    """What a second prompt builds on."""

    candidate: int
    digits: FeatureSet
    phrase: Phrase | None = None  # never pooled: it could have been recorded beforehand

    def pooled_with(self, second: FeatureSet) -> tuple[FeatureSet, Earlier]:
        """The features of both prompts' digits together, each counting by its speech, and how alike the two were."""
        prompts = self.digits, second
        if not all(len(each.voice_embeddings) and len(each.face_embeddings) for each in prompts):
            return second, Earlier(self.candidate, face_likeness=-1, voice_likeness=-1)
        faces, voices = np.stack(list(map(face_direction, prompts))), np.stack(list(map(voice_direction, prompts)))
        speech = np.array([each.voiced.sum() for each in prompts], np.float32)
        pooled = replace(
            second,
            face_embeddings=faces,
            face_weights=second.face_weights[:0],  # both prompts count alike
            voice_embeddings=voices,
            voice_weights=speech / speech.sum(),
            faults=np.minimum(self.digits.faults, second.faults),
        )
        return pooled, Earlier(self.candidate, float(faces[0] @ faces[1]), float(voices[0] @ voices[1]))
