"""Which clips enrol and which test, and who is left out as a stranger."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from kiosk.decision.findings import Part
from kiosk.domain.errors import KioskError
from kiosk.domain.feature_set import FeatureSet
from kiosk.domain.scores import Scores
from kiosk.evaluation.protocol.conditions import CLEAN, Condition
from kiosk.evaluation.protocol.manifest import Clip
from kiosk.evaluation.protocol.observations import Corpus
from kiosk.evaluation.protocol.workers import run_jobs
from kiosk.experts.comparators import Comparators, Templates
from kiosk.recognition.gallery import Gallery
from kiosk.recognition.matcher import Matcher

_MOST_ROTATIONS = 6
_MOST_TAKES = 10
_GROUPS = 5


@dataclass(frozen=True)
class Round:
    """One division of the clips. No clip is on both sides."""

    enrolments: Mapping[str, Sequence[Clip]]
    probes: Sequence[Clip]
    turn: int = 0  # in one turn, no round tests a clip that another enrols


@dataclass(frozen=True)
class ScoredRound:
    turn: int
    people: Sequence[str]  # the order of every row of scores
    probes: Sequence[Clip]
    scores: Mapping[Condition, Mapping[Clip, Scores]]  # a clip that could not be read has none
    # By condition and person: each enrolment clip, spoilt like the probes, against their other enrolment clips.
    rehearsals: Mapping[tuple[Condition, str], Sequence[Scores]]
    # By condition, fold and probe: what the door's matcher made of it. Member numbers are positions in the fold.
    matched: Mapping[tuple[Condition, int, Clip], Part] = field(default_factory=dict)


@dataclass(frozen=True)
class DoorFolds:
    """The door's matcher, and who is enrolled in each fold's gallery."""

    matcher: Matcher
    folds: Sequence[set[str]]


def rounds(clips: Sequence[Clip], phrase: bool) -> list[Round]:
    """Every clip is a probe once, unless the corpus's own split says otherwise. The order of rows is immaterial."""
    clips = sorted((clip for clip in clips if clip.split != "background"), key=lambda clip: clip.path)
    own_split = any(clip.split for clip in clips)
    found = []
    for group in _grouped(clips, lambda clip: clip.phrase if phrase else "").values():
        if own_split:
            enrolments = _grouped((clip for clip in group if clip.split == "enroll"), lambda clip: clip.person)
            found.append(Round(enrolments, [clip for clip in group if clip.split != "enroll"]))
        else:
            found.extend(_rotations(group))
    return [one for one in found if one.enrolments and one.probes]


def _rotations(clips: Sequence[Clip]) -> list[Round]:
    """Hold out each session in turn; of someone recorded in one sitting, each clip."""
    units = {}
    for person, own in _grouped(clips, lambda clip: clip.person).items():
        sessions = list(_grouped(own, lambda clip: clip.session).values())
        units[person] = sessions if len(sessions) > 1 else [[clip] for clip in own]
    count = min(max(map(len, units.values())), _MOST_ROTATIONS)
    found = []
    for turn in range(count):
        enrolments, probes = {}, []
        for person, own_units in units.items():
            probes += [clip for unit in own_units[turn::count] for clip in unit]
            rest = [clip for index, unit in enumerate(own_units) if index % count != turn for clip in unit]
            if rest and len(own_units) > 1:
                spread = np.linspace(0, len(rest) - 1, min(len(rest), _MOST_TAKES)).round()
                enrolments[person] = [rest[int(index)] for index in spread]
        found.append(Round(enrolments, probes, turn))
    return found


def galleries(divisions: Sequence[Round], seed: int) -> list[set[str]]:
    """Who is enrolled in each fold: of five groups of people, two in turn are strangers.

    A corpus whose own split leaves some people unenrolled has just the one gallery that it names.
    """
    people = {person for one in divisions for person in one.enrolments}
    if any(clip.split and clip.person not in people for one in divisions for clip in one.probes):
        return [people]
    order = [str(person) for person in np.random.default_rng(seed).permutation(sorted(people))]
    count = min(len(order), _GROUPS)
    absent = 2 if count == _GROUPS else min(1, count - 1)
    return [{person for index, person in enumerate(order) if (index - fold) % count >= absent} for fold in range(count)]


def score_rounds(
    corpus: Corpus,
    divisions: Sequence[Round],
    comparators: Comparators,
    phrase: bool,
    rehearsing: Comparators | None = None,
    door: DoorFolds | None = None,
) -> list[ScoredRound]:
    """Enrol on clean clips, and score every probe in every condition against everyone, as the papers' systems need.

    With a `door`, each probe is also matched as the door would match it.
    """
    jobs = []
    for one in divisions:
        clips = [*one.probes, *(clip for own in one.enrolments.values() for clip in own)]
        feature_sets = {
            condition: {clip: seen[clip].feature_set for clip in clips if clip in seen}
            for condition, seen in corpus.observations.items()
        }
        jobs.append((one, feature_sets, comparators, rehearsing, door, phrase))
    return run_jobs("Scores", _score_round, jobs)


def _score_round(
    one: Round,
    feature_sets: Mapping[Condition, Mapping[Clip, FeatureSet]],
    comparators: Comparators,
    rehearsing: Comparators | None,
    door: DoorFolds | None,
    phrase: bool,
) -> ScoredRound:
    clean = feature_sets[CLEAN]
    takes = {person: [clip for clip in own if clip in clean] for person, own in one.enrolments.items()}
    gallery = [comparators.enrol([clean[clip] for clip in own], phrase) for own in takes.values()]
    scores = {
        condition: {clip: comparators.score(seen[clip], gallery) for clip in one.probes if clip in seen}
        for condition, seen in feature_sets.items()
    }
    rehearsals = defaultdict(list)
    for person, held_out in ((person, clip) for person, own in takes.items() for clip in own):
        if rehearsing:
            others = rehearsing.enrol([clean[clip] for clip in takes[person] if clip != held_out], phrase)
            for condition, seen in feature_sets.items():
                rehearsals[condition, person].append(rehearsing.score(seen[held_out], [others]))
    matched = _match(one.probes, feature_sets, dict(zip(takes, gallery, strict=True)), door) if door else {}
    return ScoredRound(one.turn, list(takes), one.probes, scores, dict(rehearsals), matched)


def _match(
    probes: Sequence[Clip],
    feature_sets: Mapping[Condition, Mapping[Clip, FeatureSet]],
    templates: Mapping[str, Templates],
    door: DoorFolds,
) -> dict[tuple[Condition, int, Clip], Part]:
    networks = next((features.networks for features in feature_sets[CLEAN].values()), "")
    matched = {}
    for fold, enrolled in enumerate(door.folds):
        gallery = fold_gallery(templates, enrolled, door.matcher, networks)
        for condition, seen in feature_sets.items():
            for clip in probes:
                if clip in seen:
                    matched[condition, fold, clip] = door.matcher.measure(seen[clip], gallery, claim=None)
    return matched


def fold_gallery(templates: Mapping[str, Templates], enrolled: set[str], matcher: Matcher, networks: str) -> Gallery:
    """Those of a round's people who are `enrolled` in a fold, numbered from 0 in the round's order."""
    members = [own for person, own in templates.items() if person in enrolled]
    return Gallery.of(dict(enumerate(members)), matcher.comparators.background, networks)


def set_background_apart(clips: Sequence[Clip], seed: int) -> list[Clip]:
    """Unless the corpus names its own background, a third of its people become that."""
    named = {clip.person for clip in clips if clip.split == "background"}
    if both := named & {clip.person for clip in clips if clip.split != "background"}:
        raise KioskError(f"{min(both)} is both in the background and tested")
    people = np.random.default_rng(seed).permutation(sorted({clip.person for clip in clips}))
    apart = named or set(people[::3])
    return [replace(clip, split="background") if clip.person in apart else clip for clip in clips]


def _grouped(clips: Iterable[Clip], label: Callable[[Clip], str]) -> dict[str, list[Clip]]:
    groups = defaultdict(list)
    for clip in clips:
        groups[label(clip)].append(clip)
    return dict(groups)
