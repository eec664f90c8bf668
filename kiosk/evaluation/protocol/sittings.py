"""People who enrol in one sitting and come back in others, made of a list of faces and a list of voices."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np

from kiosk.evaluation.protocol.manifest import Clip

_MOST_DEALS = 5


@dataclass(frozen=True)
class Member:
    name: str  # in the list of voices
    enrolment: Sequence[tuple[Clip, Clip]]  # each a face and a voice
    trials: Sequence[tuple[Clip, Clip]]


def share_people(faces: Iterable[Clip], voices: Iterable[Clip]) -> bool:
    return len({clip.person for clip in faces} & {clip.person for clip in voices}) > 1


def casts(faces: Sequence[Clip], voices: Sequence[Clip], seed: int) -> list[list[Member]]:
    """Each cast is one site's members. They enrol on their first session, and are tried on the others.

    Where both lists name the same people there is one cast, in which a face goes with its own voice from the same
    session. Otherwise the people are chimeric: the voices are given other faces in each cast, up to five times.
    """
    seen, heard = _sessions(faces), _sessions(voices)
    if share_people(faces, voices):
        own = (_real(name, seen[name], heard[name]) for name in heard if name in seen)
        return [[member for member in own if member]]
    returning = [name for name in np.random.default_rng(seed).permutation(sorted(seen)) if len(seen[name]) > 1]
    size = min(len(heard), len(returning))
    deals = min(len(returning) // size, _MOST_DEALS) if size else 0
    return [
        [
            _chimeric(voice, seen[face], heard[voice])
            for voice, face in zip(heard, returning[at : at + size], strict=False)
        ]
        for at in range(0, deals * size, size or 1)
    ]


def _sessions(clips: Sequence[Clip]) -> dict[str, dict[str, list[Clip]]]:
    """By person and session, both in order. Session 2 comes before session 10."""
    found: dict[str, dict[str, list[Clip]]] = defaultdict(lambda: defaultdict(list))
    for clip in sorted(clips, key=lambda clip: (clip.person, clip.session.zfill(20), clip.path)):
        found[clip.person][clip.session].append(clip)
    return dict(found)


def _real(name: str, faces: Mapping[str, Sequence[Clip]], voices: Mapping[str, Sequence[Clip]]) -> Member | None:
    sessions = [_paired(faces[session], voices[session]) for session in voices if session in faces]
    return Member(name, sessions[0], [pair for later in sessions[1:] for pair in later]) if sessions else None


def _chimeric(name: str, faces: Mapping[str, Sequence[Clip]], voices: Mapping[str, Sequence[Clip]]) -> Member:
    (first_faces, *later_faces), (first_voices, *later_voices) = faces.values(), voices.values()
    later = zip(cycle(c for clips in later_faces for c in clips), (c for clips in later_voices for c in clips))
    return Member(name, _paired(first_faces, first_voices), list(later))


def _paired(faces: Sequence[Clip], voices: Sequence[Clip]) -> list[tuple[Clip, Clip]]:
    """Every clip of both, with the shorter list repeated."""
    return list(islice(zip(cycle(faces), cycle(voices)), max(len(faces), len(voices))))
