"""A corpus's labelled scores, each beside the faults of its signal."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from kiosk.domain.quality import FAULTS
from kiosk.domain.scores import LIP_SYNC, UNKNOWN
from kiosk.domain.signals import Array
from kiosk.evaluation.protocol.folds import Round, ScoredRound, rounds, score_rounds
from kiosk.evaluation.protocol.observations import Corpus
from kiosk.experts.catalogue import CATALOGUE, EXPERTS
from kiosk.experts.comparators import Comparators
from kiosk.experts.lip_sync import LipSync

_FEWEST_REPEATS = 4
FEWEST_MEMBERS = 20
FEWEST_IMPOSTORS = 100
_DUBS = 3


@dataclass(frozen=True)
class LabelledScores:
    scores: Array  # (n, experts)
    faults: Array  # (n, faults)

    def where(self, rows: Array) -> "LabelledScores":
        return LabelledScores(self.scores[rows], self.faults[rows])

    def of(self, experts: Sequence[str]) -> "LabelledScores":
        """Their columns, in the rows where all of them answered."""
        scores = self.scores[:, [EXPERTS.index(name) for name in experts]]
        return LabelledScores(scores, self.faults).where((scores > UNKNOWN).all(axis=1))


@dataclass(frozen=True)
class Comparisons:
    """A row for each probe, in each condition, against each person."""

    members: LabelledScores
    impostors: LabelledScores
    same_phrase: bool

    @classmethod
    def of(cls, scored: Sequence[ScoredRound], same_phrase: bool) -> "Comparisons":
        rows, faults, own = [np.zeros((0, len(EXPERTS)))], [np.zeros((0, len(FAULTS)))], [np.zeros(0, bool)]
        for one in scored:
            blank = np.full(len(one.people), UNKNOWN)
            for probes in one.scores.values():
                for clip, scores in probes.items():
                    rows.append(np.stack([scores.gallery.get(name, blank) for name in EXPERTS], axis=1))
                    faults.append(scores.worse)
                    own.append(np.array(one.people) == clip.person)
        table, member = LabelledScores(np.vstack(rows), np.vstack(faults)), np.concatenate(own)
        return cls(table.where(member), table.where(~member), same_phrase)

    def by(self, experts: Sequence[str]) -> tuple[LabelledScores, LabelledScores] | None:
        """Members and impostors, if there are enough of each."""
        members, impostors = self.members.of(experts), self.impostors.of(experts)
        enough = len(members.scores) >= FEWEST_MEMBERS and len(impostors.scores) >= FEWEST_IMPOSTORS
        return (members, impostors) if enough else None


def repeats_phrases(corpus: Corpus) -> bool:
    repeats = Counter((clip.person, clip.phrase) for clip in corpus.clips if clip.phrase)
    return bool(repeats) and median(repeats.values()) >= _FEWEST_REPEATS


def compare(corpus: Corpus, comparators: Comparators) -> Comparisons:
    """Score every probe against every person. A corpus whose people do not repeat phrases is taken as free speech."""
    same_phrase = repeats_phrases(corpus)
    scored = score_rounds(corpus, rounds(corpus.clips, same_phrase), comparators, phrase=True)
    return Comparisons.of(scored, same_phrase)


def compare_dubs(corpus: Corpus) -> tuple[LabelledScores, LabelledScores] | None:
    """Lip-sync scores of clips with their own sound, and of clips dubbed with another's; None if there are too few."""
    folds = rounds(corpus.clips, repeats_phrases(corpus))
    rows = [row for one in folds for row in _sync_rows(corpus, one)]
    live = np.array([row for dubbed, row in rows if not dubbed])
    dubs = np.array([row for dubbed, row in rows if dubbed])
    if len(live) < FEWEST_MEMBERS or len(dubs) < FEWEST_MEMBERS:
        return None
    return LabelledScores(live[:, :1], live[:, 1:]), LabelledScores(dubs[:, :1], dubs[:, 1:])


def _sync_rows(corpus: Corpus, one: Round) -> list[tuple[bool, list[float]]]:
    """For each trial, whether it is dubbed, and a row of its lip-sync score followed by its 8 quality losses."""
    entry, expert = CATALOGUE[LIP_SYNC], LipSync()
    rows, rng = [], np.random.default_rng(one.turn)
    filmed = {
        condition: {clip: o for clip, o in seen.items() if not entry.abstention(o.feature_set)}
        for condition, seen in corpus.observations.items()
    }
    clean = next(iter(filmed.values()))
    for person, own in one.enrolments.items():
        if not (takes := [clean[clip].feature_set for clip in own if clip in clean]):
            continue
        template, enrolled = expert.enrol(takes), np.median([take.faults for take in takes], axis=0)
        for seen in filmed.values():
            probes = [clip for clip in one.probes if clip in seen]
            for own_clip, probe in ((clip, seen[clip]) for clip in probes if clip.person == person):
                others = [seen[clip].feature_set for clip in probes if clip != own_clip]
                voices = [others[index] for index in rng.permutation(len(others))[:_DUBS]]
                for index, voice in enumerate([probe.feature_set, *voices]):
                    heard = replace(probe.feature_set, mel=voice.mel, voiced=voice.voiced)
                    if not entry.abstention(heard):
                        rows.append(
                            (index > 0, [*expert.score(heard, [template]), *np.maximum(heard.faults - enrolled, 0)])
                        )
    return rows
