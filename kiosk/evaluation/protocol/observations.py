"""Features of a corpus's clips under each condition, computed once and kept on disk.

Each entry of the cache is sealed under a key that comes from its recording's bytes. So it tells nothing to someone who
does not have that recording, and deleting the recording erases it in effect.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

import kiosk
from kiosk.capture.recording import Recording
from kiosk.domain.errors import KioskError, RecordingError
from kiosk.domain.feature_set import FeatureSet, Observation
from kiosk.domain.signals import SAMPLE_RATE, Array, Sound
from kiosk.evaluation.protocol.conditions import CLEAN, Condition, spoil_film, spoil_sound
from kiosk.evaluation.protocol.manifest import Clip
from kiosk.evaluation.protocol.workers import run_jobs
from kiosk.experts.entry import Need
from kiosk.features.sample import Sample
from kiosk.features.summary import observe
from kiosk.features.vision import Vision
from kiosk.files.arrays import from_bytes, rebuild, to_bytes
from kiosk.files.private import write_private
from kiosk.models.network_catalogue import NETWORK_NAMES
from kiosk.models.network_files import NetworkFiles, sha256
from kiosk.models.networks import Networks
from kiosk.store.vault import SealError, seal, unseal

_LABEL = "cached features"


@dataclass(frozen=True)
class Corpus:
    clips: Sequence[Clip]  # every one that was listed, less the copies
    observations: Mapping[Condition, Mapping[Clip, Observation]]  # of those that could be read
    failures: Mapping[Clip, str]
    copies: Mapping[Clip, Clip]  # the same bytes as another clip: one might enrol and the other test

    def notices(self) -> Iterator[str]:
        """A line for each clip that is unreadable, a copy, or without the face or speech that most have."""
        yield from (f"{cause}; a failure to acquire" for cause in self.failures.values())
        yield from (f"{copy.path}: a copy of {first.path}; left out" for copy, first in self.copies.items())
        clean = self.observations[CLEAN]
        for need in (Need.FACE, Need.SPEECH):
            lacking = [clip for clip, observation in clean.items() if not need.met_by(observation.feature_set)]
            if 2 * len(lacking) < len(clean):
                yield from (
                    f"{clip.path}: {need.value}; a failure to acquire for the experts that need it" for clip in lacking
                )

    def by_person(self) -> list[list[FeatureSet]]:
        people = defaultdict(list)
        for clip, observation in self.observations[CLEAN].items():
            people[clip.person].append(observation.feature_set)
        return list(people.values())


@dataclass(frozen=True)
class Observer:
    cache: Path
    networks: NetworkFiles | None
    noise: Path | None = None
    seed: int = 0

    def observe(self, clips: Sequence[Clip], conditions: Sequence[Condition]) -> Corpus:
        if self.noise:
            read_noise(self.noise)
        hashes = {clip: _content_hash(clip.path) for clip in clips}
        failures = {clip: str(found) for clip, found in hashes.items() if isinstance(found, RecordingError)}
        readable = {clip: found for clip, found in hashes.items() if isinstance(found, str)}
        firsts = {readable[clip]: clip for clip in sorted(readable, key=lambda clip: clip.path, reverse=True)}
        copies = {clip: firsts[content] for clip, content in readable.items() if firsts[content] != clip}
        readable = {clip: content for clip, content in readable.items() if clip not in copies}
        jobs: dict[tuple[Clip, str], list[Condition]] = {}
        for clip, content in readable.items():
            for condition in conditions:
                if not self._is_cached(content, condition):
                    jobs.setdefault((clip, condition.video), []).append(condition)
        work = [(clip.path, readable[clip], missing) for (clip, _), missing in jobs.items()]
        for (clip, _), failure in zip(jobs, run_jobs("Features", self._extract, work), strict=True):
            if failure:
                failures[clip] = failure
        observations = {
            condition: {
                clip: rebuild(Observation, from_bytes(self._cached(content, condition)))
                for clip, content in readable.items()
                if clip not in failures
            }
            for condition in conditions
        }
        return Corpus([clip for clip in clips if clip not in copies], observations, failures, copies)

    def spoilt(self, sound: Sound, condition: Condition, rng: np.random.Generator) -> Sound:
        noise = read_noise(self.noise) if self.noise else None
        return Sound(sound.t_s, spoil_sound(sound.samples, SAMPLE_RATE, noise, condition, rng))

    def _extract(self, path: Path, content: str, conditions: Sequence[Condition]) -> str | None:
        """Fill the cache for conditions that share their video, and return the cause if the clip is bad."""
        networks, vision = tools(self.networks)
        recording = Recording(path)
        seed = [self.seed, int(content[:12], 16)]
        rng = np.random.default_rng(seed)
        try:
            sights = vision.watch(spoil_film(recording.frames(), conditions[0].video, rng))
            sound = recording.whole_sound()
        except RecordingError as error:
            return str(error)
        for condition in conditions:
            heard = sound and self.spoilt(sound, condition, np.random.default_rng([*seed, 1]))
            seen = observe(Sample.of(sights, heard), networks, enrolling=condition == CLEAN, plain=True)
            file, key = self._entry(content, condition)
            write_private(file, seal(key, to_bytes(seen), _LABEL))
        return None

    def _is_cached(self, content: str, condition: Condition) -> bool:
        try:
            self._cached(content, condition)
        except (FileNotFoundError, SealError):
            return False
        return True

    def _cached(self, content: str, condition: Condition) -> bytes:
        file, key = self._entry(content, condition)
        return unseal(key, file.read_bytes(), _LABEL)

    def _entry(self, content: str, condition: Condition) -> tuple[Path, bytes]:
        """Its file and its key: two parts of one hash, so that neither gives the other."""
        noise = _noise_hash(self.noise) if self.noise and condition.snr_db is not None else None
        seed = None if condition == CLEAN else self.seed
        networks = NETWORK_NAMES if self.networks else None
        recipe = repr((content, condition, noise, seed, networks, _code_hash()))
        digest = hashlib.sha512(recipe.encode()).digest()
        return self.cache / f"{digest[:16].hex()}.sealed", digest[32:]


def delete_clear_features(cache: Path) -> None:
    """Release 0.2 kept its entries unsealed."""
    for file in cache.glob("[0-9a-f]" * 32 + ".npz"):
        file.unlink(missing_ok=True)


def _content_hash(path: Path) -> str | RecordingError:
    try:
        Recording(path).check()
    except RecordingError as error:
        return error
    return sha256(path)


@cache
def tools(files: NetworkFiles | None) -> tuple[Networks | None, Vision]:
    cv2.setNumThreads(1)
    networks = Networks(files) if files else None
    return networks, Vision(networks)


@cache
def read_noise(path: Path) -> Array:
    sound = Recording(path).whole_sound()
    if sound is None or not sound.samples.any():
        raise KioskError(f"{path}: it holds no sound to use as noise")
    return sound.samples


_noise_hash = cache(sha256)


@cache
def _code_hash() -> str:
    """Of the code that makes features, so that a cache never outlives a change to it."""
    package = Path(kiosk.__file__).parent
    patterns = (
        "features/*.py",
        "domain/feature_set.py",
        "domain/quality.py",
        "domain/signals.py",
        "capture/recording.py",
        "capture/conversion.py",
        "models/networks.py",
        "evaluation/protocol/conditions.py",
        "evaluation/protocol/*_faults.py",
    )
    return "".join(sha256(file)[:8] for pattern in patterns for file in sorted(package.glob(pattern)))
