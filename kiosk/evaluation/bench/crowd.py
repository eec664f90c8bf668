"""Synthetic people in a real store. Each has their own index entry, and all share one person's heavy templates."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from kiosk.domain.signals import Array
from kiosk.experts.comparators import READING
from kiosk.models.networks import FACE_DIMENSIONS, VOICE_DIMENSIONS, unit
from kiosk.models.subspace import Subspace
from kiosk.recognition.gallery import INDEX_ENTRY
from kiosk.recognition.recogniser import Recogniser
from kiosk.store import transaction
from kiosk.store.roster import Learnt, Roster, stamp
from kiosk.store.store import Store

DONOR = 1  # the member whose templates are shared
FIRST = 1000
_AT_ONCE = 2000


class MadeUpMembers(Roster):
    """Reading one of their templates costs what it costs for anyone: a row is fetched, decrypted and unpacked."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.size = 0
        self._read: set[int] = set()

    def grow(self, recogniser: Recogniser, size: int) -> None:
        """Their embeddings are drawn from the background models."""
        background, recipe = recogniser.matcher.comparators.background, recogniser.recipe
        donor, model = self.find(str(DONOR)), self._index_entry(DONOR, recipe)
        for start in range(self.size, size, _AT_ONCE):
            rng, numbers = np.random.default_rng(start), range(FIRST + start, FIRST + min(start + _AT_ONCE, size))
            index_entries = np.repeat(model[None], len(numbers))
            face, voice = (
                _drawn(s, len(numbers), rng) for s in (background.face_embeddings, background.voice_embeddings)
            )
            index_entries["embeddings"] = np.hstack([face, voice, voice])
            index_entries["pattern"] = unit(rng.normal(size=index_entries["pattern"].shape))
            with self._store.change("bench") as change:
                people = {number: replace(donor, number=number, name=f"Synthetic {number}") for number in numbers}
                change.records.put_all(transaction.PERSON, people)
                rows = {
                    number: stamp(recipe) + row.tobytes() for number, row in zip(numbers, index_entries, strict=True)
                }
                change.records.put_bytes(transaction.INDEX_ENTRY, rows)
        self.size = max(size, self.size)

    def templates(self, number: int) -> tuple[str, Mapping[str, Mapping[str, Array]]]:
        if not FIRST <= number < FIRST + self.size:
            return super().templates(number)
        self._read.add(number)
        recipe, shared = super().templates(DONOR)
        face, voice, _ = np.split(self._index_entry(number, recipe)["embeddings"], [FACE_DIMENSIONS, -VOICE_DIMENSIONS])
        own = {"face-net": {"direction": face, "blurred": face}}
        own |= {name: {"direction": voice} for name in ("voice-net", f"{READING}voice-net")}
        return recipe, {name: {**template, **own.get(name, {})} for name, template in shared.items()}

    def write_out(self) -> None:
        """The templates that have been read so far, so that another program finds them."""
        with self._store.change("bench") as change:
            rows = {number: Learnt(*self.templates(number), b"").records["templates"] for number in sorted(self._read)}
            change.records.put_bytes("templates", rows)

    def _index_entry(self, number: int, recipe: str) -> Array:
        [(_, stored)] = self.index_entries([number], recipe)
        return np.frombuffer(stored, INDEX_ENTRY).reshape(())


def _drawn(space: Subspace, count: int, rng: np.random.Generator) -> Array:
    return unit(space.mean + rng.normal(0, space.spreads, (count, len(space.spreads))) @ space.axes)
