"""The row `door`: the door's own decision on people who enrolled in one sitting and come back in another.

It runs the door's matcher, shortlist, `decide()` and second prompt on faces and free speech. Such data has no digits
and need have no lips, so those checks are taken as passed.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kiosk.decision.decide import decide
from kiosk.decision.findings import Findings
from kiosk.domain.decision import Decision
from kiosk.domain.feature_set import Enrolment, FeatureSet, Observation
from kiosk.domain.quality import FAULTS, SOUND_FAULTS, Quality
from kiosk.evaluation.protocol.conditions import CLEAN, Condition
from kiosk.evaluation.protocol.manifest import Clip
from kiosk.evaluation.protocol.observations import Corpus
from kiosk.evaluation.protocol.prompts import Prompts
from kiosk.evaluation.protocol.sittings import Member
from kiosk.evaluation.protocol.tally import Tally
from kiosk.experts.comparators import Templates
from kiosk.recognition.gallery import Gallery
from kiosk.recognition.matcher import Matcher
from kiosk.recognition.second_prompt import FirstPrompt

SYSTEM = "door"
_MOST_OTHER_VOICES = 3000  # trials in all
_OF_THE_FACE = ("face_dct", "face_texture", "face_embeddings", "face_weights", "face_blur", "blurred_embeddings")
_OF_THE_SPEECH = ("speech_s", "speech_dbfs", "snr_db", "cut_off", "clipping", "variety")


@dataclass(frozen=True)
class Visit:
    """The decision of each prompt that was answered."""

    decisions: Sequence[Decision]

    @property
    def person(self) -> int | None:
        return self.decisions[-1].person if self.decisions else None

    @property
    def was_asked_again(self) -> bool:
        return bool(self.decisions) and self.decisions[0].wants_more


@dataclass(frozen=True)
class OtherDays:
    """`matcher` needs only the networks' experts. `prompts` are those of the voices' clips, in the condition."""

    matcher: Matcher
    faces: Corpus
    voices: Corpus
    condition: Condition
    prompts: Mapping[Clip, Prompts]

    def row(self, casts: Sequence[Sequence[Member]], sexes: Mapping[str, str], seed: int) -> dict[str, Any]:
        """Rates in per cent, each with its 95 % interval and its count of trials."""
        tallies = {key: Tally(key, "", bundle=len(casts)) for key in ("frr", "asked_again", "far", "other_voice")}
        for cast in casts:
            templates = self.enrolled(cast)
            everyone = self._gallery(templates)
            for number, member in enumerate(cast):
                without = self._gallery(templates, leaving_out=number)
                for face, voice in member.trials:
                    visit = self.visit(face, voice, everyone)
                    tallies["frr"].add(member.name, visit.person != number)
                    tallies["asked_again"].add(member.name, visit.was_asked_again)
                    if (stranger := self.visit(face, voice, without)).decisions:
                        tallies["far"].add(member.name, stranger.person is not None)
            for member, face, voice, gallery in self.other_voices(cast, templates, sexes, len(casts), seed):
                if (dubbed := self.visit(face, voice, gallery)).decisions:
                    tallies["other_voice"].add(member.name, dubbed.person is not None)
        row: dict[str, Any] = {"system": SYSTEM, "condition": str(self.condition)}
        for key, tally in tallies.items():
            found = tally.row if tally.has_trials else {}
            row |= {key: found.get("rate"), f"{key}_low": found.get("low"), f"{key}_high": found.get("high")}
            row[_COUNTS[key]] = found.get("trials", 0)
        return row

    def enrolled(self, cast: Sequence[Member]) -> dict[int, Templates]:
        """By place in the cast. Someone with no usable face or voice is left out, and so is refused every time."""
        faces, voices, templates = self.faces.observations[CLEAN], self.voices.observations[CLEAN], {}
        for number, member in enumerate(cast):
            pairs = [
                (faces[face], voices[voice]) for face, voice in member.enrolment if face in faces and voice in voices
            ]
            learnt = self.matcher.learn(Enrolment([_joined(*pair)[0] for pair in pairs], [], same_phrase=False))
            if learnt.keys() >= self.matcher.comparators.experts.keys():
                templates[number] = learnt
        return templates

    def other_voices(
        self,
        cast: Sequence[Member],
        templates: Mapping[int, Templates],
        sexes: Mapping[str, str],
        casts: int,
        seed: int,
    ) -> Iterator[tuple[Member, Clip, Clip, Gallery]]:
        """A member, their face, the voice of another of their sex, and the gallery without that speaker.

        Left in, the speaker's own template would give them away, as an outsider's would not.
        """
        rng = np.random.default_rng(seed)
        for number, speaker in enumerate(cast):
            sex = sexes.get(speaker.name)
            alike = [m for m in cast if m is not speaker and m.trials and sexes.get(m.name) == sex]
            pairs = [(member, voice) for member in alike for _, voice in speaker.trials]
            gallery = self._gallery(templates, leaving_out=number)
            for index in rng.permutation(len(pairs))[: _MOST_OTHER_VOICES // (casts * len(cast)) + 1]:
                member, voice = pairs[index]
                yield member, member.trials[rng.integers(len(member.trials))][0], voice, gallery

    def visit(self, face: Clip, voice: Clip, gallery: Gallery) -> Visit:
        """There is no decision where a clip could not be read."""
        seen, prompts = self.faces.observations[self.condition].get(face), self.prompts.get(voice)
        if seen is None or prompts is None or not len(gallery):
            return Visit([])
        features, quality = _joined(seen, prompts.first)
        first = decide(Findings(self.matcher.measure(features, gallery, None), (quality,)), self.matcher.policy)
        if not first.wants_more or first.candidate is None or prompts.rest is None:
            return Visit([first])
        more, quality = _joined(seen, prompts.rest)
        pooled, earlier = FirstPrompt(first.candidate, features).pooled_with(more)
        findings = Findings(self.matcher.measure(pooled, gallery, None), (quality,), earlier=earlier)
        return Visit([first, decide(findings, self.matcher.policy)])

    def _gallery(self, templates: Mapping[int, Templates], leaving_out: int | None = None) -> Gallery:
        kept = {number: own for number, own in templates.items() if number != leaving_out}
        return Gallery.of(kept, self.matcher.comparators.background, self.matcher.network_names)


_COUNTS = {"frr": "genuine", "asked_again": "genuine", "far": "impostor", "other_voice": "other_voice_trials"}


def _joined(face: Observation, voice: Observation) -> tuple[FeatureSet, Quality]:
    """One clip's face with another's speech, as if the lips had moved throughout."""
    faults = np.where(np.isin(FAULTS, SOUND_FAULTS), voice.feature_set.faults, face.feature_set.faults)
    features = replace(
        voice.feature_set, faults=faults, **{name: getattr(face.feature_set, name) for name in _OF_THE_FACE}
    )
    speech = {name: getattr(voice.quality, name) for name in _OF_THE_SPEECH}
    return features, replace(face.quality, face_share=1, lip_motion=np.inf, **speech)
