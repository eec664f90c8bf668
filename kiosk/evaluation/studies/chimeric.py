"""Chimeric people: one corpus's faces with another's voices, for false-match rates that no real corpus here shows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from kiosk.decision.calibration import Calibration, Calibrator
from kiosk.decision.evidence import ModalityEvidence
from kiosk.domain.errors import KioskError
from kiosk.domain.scores import UNKNOWN, Scores
from kiosk.domain.signals import Array
from kiosk.evaluation.protocol.conditions import Condition
from kiosk.evaluation.protocol.folds import ScoredRound, rounds, score_rounds
from kiosk.evaluation.protocol.metrics import RESAMPLES, equal_error_rate, interval
from kiosk.evaluation.protocol.observations import Corpus
from kiosk.evaluation.protocol.trials import usual_scores
from kiosk.evaluation.protocol.variants import variants
from kiosk.evaluation.studies.experiment import DOOR, EQUAL_SUM
from kiosk.experts.background import Background
from kiosk.experts.comparators import Comparators

FALSE_MATCH_RATE = 1e-5
_FEWEST_FALSE_MATCHES = 3
_KEPT_IMPOSTORS = 20_000


@dataclass(frozen=True)
class _Probe:
    """One clip against everyone enrolled in its round."""

    person: str
    people: Array
    scores: dict[str, Array]  # by system: this modality's part


def study_chimeras(
    faces: Corpus, voices: Corpus, background: Background, calibration: Calibration, networks: bool, seed: int
) -> list[dict[str, Any]]:
    """Verification, in per cent, with `far` and `frr` at a false-match rate of 1 in 100,000 comparisons.

    The row `kiosk` is the door's fused evidence, before its safety rules.
    Voices are dealt out to the faces in turn, so they repeat. Two people who share one are never compared, and the
    interval comes from resampling voices. Too few comparisons for that rate give the lowest that they can show.
    """
    calibrators = [[w for w in side if w.is_network == networks] for side in (calibration.face, calibration.voice)]
    scored = []
    for corpus, own in zip((faces, voices), calibrators, strict=True):
        experts = {name for calibrator in own for name in calibrator.weights}
        comparators = Comparators(background, experts, cohort_size=0, extra=variants(background))
        scored.append(score_rounds(corpus, rounds(corpus.clips, phrase=False), comparators, phrase=False))
    rows = []
    for condition in faces.observations:
        seen, heard = (list(_probes(scored[side], condition, calibrators[side], calibration, side)) for side in (0, 1))
        for system, trials in _paired(seen, heard, networks, seed).items():
            rows.append({"system": system, "condition": str(condition), **_measured(*trials, seed), "chimeric": True})
    return rows


def _probes(
    scored: list[ScoredRound],
    condition: Condition,
    calibrators: list[Calibrator],
    calibration: Calibration,
    side: int,
) -> Iterator[_Probe]:
    """A clip without this modality scores lowest of all, as it never opens the door."""
    for one in scored:
        people, blank = np.array(one.people), np.full(len(one.people), UNKNOWN)
        for clip in one.probes:
            scores = one.scores[condition].get(clip, Scores({}, {}))
            evidence, others = (
                _evidence(scores, len(people), calibrators, calibration),
                np.flatnonzero(people != clip.person),
            )
            # An impostor is not enrolled, so their own template must not be in the cohort.
            evidence[others] = _evidence(scores.among(others), len(others), calibrators, calibration)
            usual = usual_scores(scores, calibration)[side]
            parts = {DOOR: evidence, EQUAL_SUM: blank if usual is None else usual}
            yield _Probe(clip.person, people, parts)


def _evidence(scores: Scores, size: int, calibrators: list[Calibrator], calibration: Calibration) -> Array:
    modality = ModalityEvidence.of(calibrators, scores, size, calibration.members)
    known = np.any([llrs.z > UNKNOWN for llrs in modality.by_calibrator], axis=0)
    return np.where(known, modality.strongest, UNKNOWN)


def _paired(
    seen: list[_Probe], heard: list[_Probe], networks: bool, seed: int
) -> dict[str, tuple[Array, Array, Array]]:
    """By system, for each comparison: its score, whether it is a member's own, and the speaker's voice."""
    rng = np.random.default_rng(seed)
    shared = sorted({probe.person for probe in heard}.intersection(*(probe.people for probe in heard)))
    clips = [[probe for probe in heard if probe.person == name] for name in shared]
    if len(shared) < 2 or not seen:
        raise KioskError("it takes two people with several clips each, among the faces and among the voices")
    enrolled = set(seen[0].people)
    everyone = sorted(
        {name for probe in seen for name in (probe.person, *probe.people.tolist())},
        key=lambda name: (name not in enrolled, name),
    )
    voice_of = {name: index % len(shared) for index, name in enumerate(everyone)}
    systems: dict[str, list[Array]] = {}
    own, speakers = [], []
    for face in seen:
        speaker, theirs = voice_of[face.person], np.array([voice_of[name] for name in face.people])
        voice = clips[speaker][rng.integers(len(clips[speaker]))]
        columns = np.array([list(voice.people).index(name) for name in shared])[theirs]
        compared = (face.people == face.person) | (theirs != speaker)
        found = {DOOR: face.scores[DOOR] + voice.scores[DOOR][columns]}
        if networks:
            by_face, by_voice = face.scores[EQUAL_SUM], voice.scores[EQUAL_SUM][columns]
            found = {"face-net": by_face, "voice-net": by_voice, EQUAL_SUM: by_face + by_voice, **found}
        for system, scores in found.items():
            systems.setdefault(system, []).append(scores[compared])
        own.append((face.people == face.person)[compared])
        speakers.append(np.full(compared.sum(), speaker))
    return {name: (np.concatenate(s), np.concatenate(own), np.concatenate(speakers)) for name, s in systems.items()}


def _measured(scores: Array, own: Array, speakers: Array, seed: int) -> dict[str, Any]:
    members, impostors = np.sort(scores[own]), np.sort(scores[~own])
    if not len(impostors):
        raise KioskError("it takes two people among the faces")
    if not np.isfinite(members).any():
        raise KioskError("the first list must show faces, and the one after --voices must hold speech")
    rate = max(FALSE_MATCH_RATE, _FEWEST_FALSE_MATCHES / len(impostors))
    voices = speakers.max() + 1
    top = np.flatnonzero(~own)[np.argsort(-scores[~own])[:_KEPT_IMPOSTORS]]
    comparisons = np.bincount(speakers[~own], minlength=voices)

    def at_rate(weights: Array) -> tuple[float, float]:
        """The threshold is found again in each resample."""
        past = np.searchsorted(np.cumsum(weights[speakers[top]]), rate * (weights @ comparisons), side="right")
        bar = scores[top[min(past, len(top) - 1)]]
        return bar, weights[speakers[own]] @ (scores[own] <= bar) / max(weights[speakers[own]].sum(), 1)

    bar, frr = at_rate(np.ones(voices))
    draws = np.random.default_rng(seed).multinomial(voices, np.full(voices, 1 / voices), RESAMPLES)
    low, high = interval(np.array([at_rate(weights)[1] for weights in draws]))
    cuts = np.unique(members[np.isfinite(members)])
    curves = 1 - np.searchsorted(impostors, cuts) / len(impostors), np.searchsorted(members, cuts) / len(members)
    rates = {
        "eer": equal_error_rate(*curves),
        "far": (impostors > bar).mean(),
        "frr": frr,
        "frr_low": low,
        "frr_high": high,
    }
    counts = {"genuine": len(members), "impostor": len(impostors), "failed_to_acquire": int(np.isinf(members).sum())}
    return {**{name: round(100 * float(value), 4) for name, value in rates.items()}, **counts, "voices": int(voices)}
