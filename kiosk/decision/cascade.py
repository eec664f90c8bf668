"""Asking a cascade who it is: the door's own over face and voice, or the site's fusion rule."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit

from kiosk.decision.findings import Part
from kiosk.decision.policy import Policy
from kiosk.domain.decision import Vote
from kiosk.domain.quality import Faults
from kiosk.domain.scores import UNKNOWN, Scores
from kiosk.domain.signals import Array
from kiosk.experts.classifiers import FACE_AND_VOICE
from kiosk.fusion.opinion import Opinion, reliabilities, sigmoid
from kiosk.fusion.rules import CASCADE_DEPTH, Lineup, line_up, verdict
from kiosk.fusion.tuning import Tuning
from kiosk.models.normal import Normal

# The door's sigmoids are placed so that these hold by construction: a score is 0.1 at its floor and 0.9 at its
# threshold, and those are what is calibrated. κ changes only who is asked first. At 2, that classifier most often
# decides, on timit-swapped and librispeech-days.
_DOOR = Tuning(kappa=2, threshold=0.5, confidence_bars=(0.4, 0.4))
_CONFIDENT = _DOOR.confidence_bars[0]
_MOST_FOR_ONE_MODALITY = 0.85  # under 0.9, so that neither can ever be confident of an accept by itself


@dataclass(frozen=True)
class Cascade:
    """What the cascade answered. It is empty where all of its experts abstained."""

    accepted: int | None = None  # the position, in the scores, of whoever it accepts
    is_unsure: bool = False  # no classifier was confident either way; only the door's own cascade can say so
    decided_by: str | None = None
    lineup: tuple[str, ...] = ()
    path: tuple[str, ...] = ()
    votes: Mapping[str, Vote] = field(default_factory=dict)


@dataclass(frozen=True)
class Anchored:
    """(N,) log-likelihood ratios, with the two points between which they leave doubt."""

    evidence: Array
    floor: Array | float
    threshold: Array | float

    @property
    def scores(self) -> Array:
        """(N,) Erzin's sigmoid (eq. 5), placed to give a confident reject at the floor and accept at the threshold."""
        place = (2 * self.evidence - self.floor - self.threshold) / np.maximum(self.threshold - self.floor, 1e-6)
        return np.asarray(expit(place * math.log((_DOOR.threshold + _CONFIDENT) / (_DOOR.threshold - _CONFIDENT))))


def ask_door_cascade(
    part: Part, eligible: Array, likeliest: int, policy: Policy, face: Anchored, voice: Anchored, together: Anchored
) -> Cascade:
    """Erzin's adaptive cascade over the face, the voice and both, with a third answer: not confident.

    Either modality can reject with confidence. Only both can accept, and they are as sure as their weakest part.
    """
    gallery = {
        FACE_AND_VOICE: np.min([face.scores, voice.scores, together.scores], axis=0),
        "face-net": np.minimum(face.scores, _MOST_FOR_ONE_MODALITY),
        "voice-net": np.minimum(voice.scores, _MOST_FOR_ONE_MODALITY),
    }
    opinions = [Opinion(name, scores[eligible], np.zeros(0)) for name, scores in gallery.items()]
    order = np.argsort(-reliabilities(opinions, _DOOR.kappa), kind="stable")
    lineup = Lineup([opinions[index] for index in order], CASCADE_DEPTH, _DOOR.confidence_bars)
    ruling = verdict(lineup, _DOOR.threshold)
    is_unsure = abs(ruling.decider.best - _DOOR.threshold) < _CONFIDENT
    others = {name: o for name, o in _expert_opinions(part, eligible, likeliest, policy).items() if name not in gallery}
    return Cascade(
        accepted=int(eligible[ruling.decider.candidate]) if ruling.accepted and not is_unsure else None,
        is_unsure=is_unsure,
        decided_by=ruling.decider.name,
        lineup=tuple(opinion.name for opinion in lineup.opinions),
        path=tuple(opinion.name for opinion in ruling.asked),
        votes=_votes(lineup, others, [part.numbers[index] for index in eligible], _DOOR),
    )


def ask_rule(part: Part, eligible: Array, likeliest: int, policy: Policy) -> Cascade:
    """The site's fusion rule, among the `eligible` positions of the scores, of which `likeliest` has most evidence."""
    tuning, opinions = policy.calibration.tuning, _expert_opinions(part, eligible, likeliest, policy)
    # An expert that has no template of the likeliest person could only reject them, so it is not asked.
    asked = {name: opinion for name, opinion in opinions.items() if part.scores.gallery[name][likeliest] > UNKNOWN}
    lineup = line_up(policy.rule, asked, tuning)
    if lineup is None:
        return Cascade()
    ruling = verdict(lineup, tuning.threshold)
    return Cascade(
        accepted=int(eligible[ruling.decider.candidate]) if ruling.accepted else None,
        decided_by=ruling.decider.name,
        lineup=tuple(opinion.name for opinion in lineup.opinions),
        path=tuple(opinion.name for opinion in ruling.asked),
        votes=_votes(lineup, opinions, [part.numbers[index] for index in eligible], tuning),
    )


def _expert_opinions(part: Part, eligible: Array, likeliest: int, policy: Policy) -> dict[str, Opinion]:
    return normalised(part.scores.among(eligible), policy.calibration.members, part.scores.faults(likeliest))


def normalised(scores: Scores, members: Mapping[str, Normal], faults: Faults) -> dict[str, Opinion]:
    """Each expert's scores through its sigmoid (Erzin et al., eq. 5), which `members` centres on genuine scores.

    The centre moves to where genuine scores lie in a signal with these `faults`. Otherwise a spoilt modality would
    score everyone low, which the cascade reads as a reliable reject.
    """
    opinions = {}
    for name in (name for name in scores.gallery if name in members):
        mean, spread = members[name].mean_at(faults), members[name].spread
        gallery, cohort = (sigmoid(rows[name], mean, spread) for rows in (scores.gallery, scores.cohort))
        opinions[name] = Opinion(name, gallery, cohort)
    return opinions


def _votes(lineup: Lineup, experts: Mapping[str, Opinion], numbers: Sequence[int], tuning: Tuning) -> dict[str, Vote]:
    """Reliabilities add up to 1 over the line-up; experts outside it are shown on the same scale."""
    total, tau = sum(opinion.gamma(tuning.kappa) for opinion in lineup.opinions), tuning.threshold
    return {
        o.name: Vote(numbers[o.candidate], o.best, o.gamma(tuning.kappa) / total, abs(o.best - tau), o.best >= tau)
        for o in (*lineup.opinions, *experts.values())
    }
