"""Everyone who is enrolled, with a small index entry each, so that the experts need score only a shortlist."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from kiosk.domain.feature_set import FIRST_NETWORKS, FeatureSet
from kiosk.domain.quality import FAULTS
from kiosk.domain.signals import Array
from kiosk.experts.background import Background
from kiosk.experts.catalogue import NETWORK_EXPERTS
from kiosk.experts.comparators import READING, SIGNAL, Templates, as_reader
from kiosk.experts.embeddings import face_direction, voice_direction, with_later_samples, without_later_samples
from kiosk.experts.faces import pattern_vectors
from kiosk.experts.protocol import NETWORKS
from kiosk.features.appearance import TEXTURE_DIMENSIONS
from kiosk.models.networks import FACE_DIMENSIONS, VOICE_DIMENSIONS, unit
from kiosk.store.later_samples import LaterSample

# The shortlist's sizes trade speed for recall, and are not fitted. tests/recognition/test_gallery.py measures on LFW
# how often the right person is missed.
LISTED_WHOLE = 6  # a gallery of no more than this needs no search
_BY_FACE, _BY_PATTERN, _RIVALS, _COHORT = 3, 6, 2, 12
_LOADED = 64  # people whose templates stay in memory
_WIDTH = FACE_DIMENSIONS + 2 * VOICE_DIMENSIONS
_FACE = slice(FACE_DIMENSIONS)
_VOICE = {False: slice(FACE_DIMENSIONS, -VOICE_DIMENSIONS), True: slice(-VOICE_DIMENSIONS, None)}  # by `reading`
_FOLDS = -(-TEXTURE_DIMENSIONS // _WIDTH)
_SIGNS = np.unpackbits(np.frombuffer(hashlib.shake_128(b"").digest(_FOLDS * _WIDTH // 8), np.uint8)) * 2.0 - 1
_FIRST_STAMP = hashlib.sha256(FIRST_NETWORKS.encode()).digest()[:8]  # release 0.2 had one stamp for both networks

# What is searched of one person. A stored format: the recipe that is stored with it names its version.
INDEX_ENTRY = np.dtype(
    [
        ("networks", "<u4", 2),  # a stamp of the face network's identity, and one of the voice network's
        ("embeddings", "<f4", _WIDTH),  # the face, the voice in the phrase, and the voice in the digits
        ("pattern", "<f2", _WIDTH),
        ("faults", "<f4", (2, len(FAULTS))),
    ]
)


def index_entry_of(templates: Templates, background: Background) -> bytes:
    index_entry = np.zeros((), INDEX_ENTRY)
    if texture := templates.get("face-texture"):
        index_entry["pattern"] = _folded(texture["counts"], background)
    if "face-net" in templates:
        face, parts = templates["face-net"], (templates, as_reader(templates))
        index_entry["networks"] = _stamps(face[NETWORKS].item())
        sharp_or_blurred = unit(face["direction"] + face.get("blurred", face["direction"]) / 2)
        voices = [
            part["voice-net"]["direction"] if "voice-net" in part else np.zeros(VOICE_DIMENSIONS) for part in parts
        ]
        index_entry["embeddings"] = np.concatenate([sharp_or_blurred, *voices])
        index_entry["faults"] = [part[SIGNAL]["faults"] if SIGNAL in part else np.ones(len(FAULTS)) for part in parts]
    return index_entry.tobytes()


def after_learning(templates: Templates, samples: Sequence[LaterSample]) -> Templates:
    """A person's templates with these samples mixed in.

    The samples are of digits, so the voice's template of a phrase is left alone where the digits have their own.
    """
    if not samples:
        return templates
    faces, voices = [sample.face for sample in samples], [sample.voice for sample in samples]
    voice = f"{READING}voice-net" if f"{READING}voice-net" in templates else "voice-net"
    later = {"face-net": faces, f"{READING}face-net": faces, voice: voices}
    return {
        name: with_later_samples(template, later[name]) if name in later else template
        for name, template in templates.items()
    }


@dataclass(frozen=True)
class Shortlist:
    numbers: Sequence[int]  # whom the experts score
    rivals: Mapping[int, Templates] = field(default_factory=dict)  # the likeliest other voices, to score by voice alone
    cohort: Sequence[int] = ()  # a fair sample of the rest


class Gallery:
    """`load` fetches one person's templates. Those who lack these `networks` are searched by their face's pattern."""

    def __init__(self, load: Callable[[int], Templates], background: Background, networks: str) -> None:
        self._load, self._background, self._networks = load, background, networks
        self._loaded: OrderedDict[int, Templates] = OrderedDict()
        self._embedded, self._patterned = _Rows(), _Rows()

    @classmethod
    def of(cls, people: Mapping[int, Templates], background: Background, networks: str) -> "Gallery":
        gallery = cls(people.__getitem__, background, networks)
        for number, templates in people.items():
            gallery.put(number, index_entry_of(templates, background))
        return gallery

    def __len__(self) -> int:
        return len(self._embedded.places) + len(self._patterned.places)

    def __contains__(self, number: int) -> bool:
        return number in self._embedded.places or number in self._patterned.places

    def __getitem__(self, number: int) -> Templates:
        if number not in self._loaded:
            self._loaded[number] = self._load(number)
            if len(self._loaded) > _LOADED:
                self._loaded.popitem(last=False)
        self._loaded.move_to_end(number)
        return self._loaded[number]

    def put(self, number: int, stored: bytes) -> None:
        self.remove(number)
        index_entry = np.frombuffer(stored, INDEX_ENTRY)[0]
        face_is_current, voice_is_current = _made_by(index_entry["networks"], self._networks)
        if face_is_current:
            embeddings = index_entry["embeddings"].copy()
            if not voice_is_current:
                embeddings[FACE_DIMENSIONS:] = 0
            self._embedded.add(number, embeddings, index_entry["faults"])
        else:
            self._patterned.add(number, index_entry["pattern"], index_entry["faults"])

    def remove(self, number: int) -> None:
        self.unload_member(number)
        self._embedded.remove(number)
        self._patterned.remove(number)

    def load_cohort(self) -> list[Templates]:
        """Read the cohort's templates ahead of time, since every attempt needs them."""
        return [self[number] for number in self._sample]

    def unload(self) -> None:
        self._loaded.clear()

    def unload_member(self, number: int) -> None:
        """Their templates are read again when they are next needed."""
        self._loaded.pop(number, None)

    def as_enrolled(self) -> "Gallery":
        """A view for one comparison, in which everyone has only the networks' templates, as they were enrolled."""

        def enrolled(number: int) -> Templates:
            return {
                name: without_later_samples(template)
                for name, template in self[number].items()
                if name.removeprefix(READING) in NETWORK_EXPERTS
            }

        view = copy(self)
        view._load, view._loaded = enrolled, OrderedDict()
        return view

    def shortlist(self, feature_set: FeatureSet, claim: int | None = None, reading: bool = False) -> Shortlist:
        """Whom to score for this probe: the likeliest faces, since nobody else could be let in.

        The likeliest voices are added as rivals, because a clearly likelier voice keeps the door shut.
        """
        embedded, patterned = self._embedded, self._patterned
        if len(self) <= LISTED_WHOLE:
            return Shortlist(sorted([*embedded.places, *patterned.places]))
        listed, heard = [] if claim is None else [claim], []
        if embedded.places:
            known = feature_set.networks == self._networks
            has_face, has_voice = (
                known and len(e) for e in (feature_set.face_embeddings, feature_set.voice_embeddings)
            )
            face = embedded.scores(_FACE, face_direction(feature_set) if has_face else None)
            voice = embedded.scores(_VOICE[reading], voice_direction(feature_set) if has_voice else None)
            listed += [*embedded.best(face, _BY_FACE), *embedded.best(face + voice, 1)]
            heard = embedded.best(voice, _RIVALS) if has_voice else []
        if patterned.places:
            seen = _folded(feature_set.face_texture, self._background) if len(feature_set.face_texture) else None
            listed += patterned.best(patterned.scores(slice(None), seen), _BY_PATTERN)
        rivals = {number: self._voice_of(number, reading) for number in heard if number not in listed}
        return Shortlist(sorted(set(listed)), rivals, [n for n in self._sample if n not in listed and n not in rivals])

    @property
    def _sample(self) -> list[int]:
        return [*self._embedded.sample(_COHORT), *self._patterned.sample(_BY_PATTERN)]

    def _voice_of(self, number: int, reading: bool) -> Templates:
        place = self._embedded.places[number]
        direction = self._embedded.vectors[place, _VOICE[reading]].copy()
        faults = self._embedded.faults[place, int(reading)].copy()
        return {"voice-net": {"direction": direction, NETWORKS: np.array(self._networks)}, SIGNAL: {"faults": faults}}


class _Rows:
    """A matrix with a row for each person, in no order."""

    def __init__(self) -> None:
        self.places: dict[int, int] = {}
        self._numbers: list[int] = []
        self.vectors, self.faults = np.zeros((0, _WIDTH), np.float32), np.zeros((0, 2, len(FAULTS)), np.float32)

    def add(self, number: int, vector: Array, faults: Array) -> None:
        place = self.places[number] = len(self._numbers)
        if place == len(self.vectors):  # in place, or a large gallery would be held twice
            for rows in (self.vectors, self.faults):
                rows.resize((place + place // 8 + 64, *rows.shape[1:]), refcheck=False)
        self._numbers.append(number)
        self.vectors[place], self.faults[place] = vector, faults

    def remove(self, number: int) -> None:
        if (place := self.places.pop(number, None)) is not None:
            last = self._numbers.pop()
            if last != number:
                self._numbers[place], self.places[last] = last, place
            for rows in (self.vectors, self.faults):
                rows[place], rows[len(self._numbers)] = rows[len(self._numbers)], 0

    def scores(self, columns: slice, probe: Array | None) -> Array:
        count = len(self._numbers)
        return np.zeros(count, np.float32) if probe is None else self.vectors[:count, columns] @ np.float32(probe)

    def best(self, scores: Array, count: int) -> list[int]:
        return [self._numbers[place] for place in np.argpartition(-scores, min(count, len(scores)) - 1)[:count]]

    def sample(self, count: int) -> list[int]:
        return self._numbers[:: max(len(self._numbers) // count, 1)][:count]


@cache
def _stamps(networks: str) -> tuple[int, ...]:
    """Four bytes of the hash of each network's identity."""
    return tuple(int.from_bytes(hashlib.sha256(name.encode()).digest()[:4], "little") for name in networks.split())


def _made_by(stored: Array, networks: str) -> tuple[bool, bool]:
    """Whether an index entry's (2,) stamps are those of the face network, and of the voice network, in `networks`."""
    face, voice = _stamps(FIRST_NETWORKS) if stored.tobytes() == _FIRST_STAMP else stored.tolist()
    return face in _stamps(networks), voice in _stamps(networks)


def _folded(counts: Array, background: Background) -> Array:
    """`FacePattern`'s direction, folded under random signs, which keeps cosines about as they are."""
    vectors = pattern_vectors(counts)
    if len(background.patterns.axes):
        centred = background.patterns.whitened(vectors)
    else:
        centred = vectors - pattern_vectors(background.textures.mean[None].clip(0))
    mean = np.pad(unit(centred).mean(axis=0), (0, len(_SIGNS) - TEXTURE_DIMENSIONS))
    return unit((mean * _SIGNS).reshape(_FOLDS, _WIDTH).sum(axis=0))
