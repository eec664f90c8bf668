"""A set of experts that enrol and score together."""

from collections.abc import Collection, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from kiosk.domain.scores import PHRASE_EXPERTS, UNKNOWN, Scores
from kiosk.domain.utterance import Utterance
from kiosk.experts.background import Background
from kiosk.experts.catalogue import catalogue
from kiosk.experts.protocol import Template

Templates: TypeAlias = Mapping[str, Template]  # one person's, by expert

_BATCH = 16  # people scored at once, which bounds the memory that a large gallery takes


class Panel:
    def __init__(self, background: Background, names: Collection[str], cohort_size: int = 3) -> None:
        self.background = background
        self.experts = {name: expert for name, expert in catalogue(background).items() if name in names}
        self._cohort = {
            name: [expert.sample(np.random.default_rng(seed)) for seed in range(cohort_size)]
            for name, expert in self.experts.items()
        }

    def enrol(self, takes: Sequence[Utterance], same_phrase: bool) -> Templates:
        """A template from each expert that has something to learn from."""
        templates = {}
        for name, expert in self.experts.items():
            usable = [take for take in takes if all(need.met_by(take) for need in expert.needs)]
            if usable and (same_phrase or name not in PHRASE_EXPERTS):
                templates[name] = expert.enrol(usable)
        return templates

    def score(self, utterance: Utterance, people: Sequence[Templates]) -> Scores:
        gallery, cohort, abstentions = {}, {}, {}
        for name, expert in self.experts.items():
            known = [index for index, person in enumerate(people) if name in person]
            unmet = [need.value for need in expert.needs if not need.met_by(utterance)]
            if unmet or not known:
                abstentions[name] = unmet[0] if unmet else "nobody is enrolled with it"
                continue
            templates = [*self._cohort[name], *(people[index][name] for index in known)]
            batches = (templates[start : start + _BATCH] for start in range(0, len(templates), _BATCH))
            scores = np.concatenate([expert.score(utterance, batch) for batch in batches])
            if not np.isfinite(scores).all():
                raise FloatingPointError(f"{name} gave a score that is not a number")
            cohort[name], gallery[name] = scores[: -len(known)], np.full(len(people), UNKNOWN)
            gallery[name][known] = scores[-len(known) :]
        return Scores(gallery, cohort, abstentions)
