"""The time from the last word to the decision, and from the last sample to an enrolment."""

import gc
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np

from kiosk.admin import people
from kiosk.admin.enrolment import enrol
from kiosk.domain.changes import Details
from kiosk.domain.signals import Sound
from kiosk.evaluation.bench.cast import BenchCast, Probe
from kiosk.evaluation.bench.measure import Figures, ms, resident_mb
from kiosk.features.geometry import NETWORK_PART, Face
from kiosk.features.mesh import FaceMesh
from kiosk.features.sample import Sample
from kiosk.models.networks import Networks
from kiosk.recognition.pauses import SHORT_PAUSE_S, last_word_s, replayed
from kiosk.runtime.runner import AttemptRunner
from kiosk.store.log import LoggedAttempt
from kiosk.store.personal_data import held_on

_PORTRAIT_EVERY = 3  # frames, as at the door
_HISS = 0.003  # makes each sample a new one


@dataclass(frozen=True)
class Tried:
    decision_ms: float
    logging_ms: float
    waited_ms: float
    attempt: LoggedAttempt


def decisions(runner: AttemptRunner, probes: Sequence[Probe], member: int, count: int) -> Figures:
    tried = [attempt(runner, probe, seed) for seed, probe in enumerate(islice(cycle(probes), count + 1))][1:]
    times_ms = [each.decision_ms for each in tried]
    return {
        "attempts": count,
        "granted": sum(each.attempt.decision.person == member for each in tried),
        "member_shortlisted": sum(member in (each.attempt.detail.findings or {})["main"]["numbers"] for each in tried),
        "decision_ms_p50": float(np.median(times_ms)),
        "decision_ms_p95": float(np.percentile(times_ms, 95)),
        "endpointing_ms_p50": float(np.median([each.waited_ms for each in tried])),
        "logging_ms_p50": float(np.median([each.logging_ms for each in tried])),
        "attempt_bytes": round(np.mean([len(each.attempt.event.detail) for each in tried])),
    }


def attempt(runner: AttemptRunner, probe: Probe, seed: int) -> Tried:
    """Run the door's attempt on a recording, with no waiting. All its work after the last word is counted."""
    recogniser, sound = runner.recogniser, probe.sound
    recogniser.gallery.unload()
    hiss = np.random.default_rng(seed).normal(0, _HISS * sound.samples.std(), len(sound.samples))
    recorded = Sample.of(
        probe.sights, Sound(sound.t_s, (sound.samples + hiss).astype(np.float32)), probe.question is not None
    )
    feed = _TimedFeed(recorded)
    judged = recogniser.begin(None, probe.question).run(feed)
    decided_s = time.perf_counter()
    logged = runner.door.present_biometrics(judged.detail)
    logging_ms = 1000 * (time.perf_counter() - decided_s)
    return Tried(1000 * (decided_s - feed.pause_began_s), logging_ms, 1000 * feed.silence_s, logged)


class _TimedFeed:
    """A recording as an attempt's feed, which notes when the silence after the last word became a pause."""

    def __init__(self, recorded: Sample) -> None:
        self._recorded = recorded
        self.pause_began_s = time.perf_counter()
        self.silence_s = 0.0  # how much of the recording has been handed over since the last word

    def __iter__(self) -> Iterator[Sample]:
        for sample in replayed(self._recorded):
            self.silence_s = float(sample.times_s[-1] - last_word_s(sample))
            if self.silence_s < SHORT_PAUSE_S:
                self.pause_began_s = time.perf_counter()
            yield sample


def networks_afterwards(networks: Networks, probes: Sequence[Probe]) -> float:
    """Finding, aligning and embedding five faces a second, and embedding the voice: the p95, on decoded frames."""
    mesh, times_ms = FaceMesh(), []
    for probe in probes:
        frames = list(probe.film.frames())[::_PORTRAIT_EVERY]
        speech = np.trim_zeros(probe.sound.samples, "b")
        for _ in range(3):
            started = time.perf_counter()
            for frame in frames:
                for landmarks in mesh.landmarks(frame.image):
                    networks.embed_face(Face(landmarks).head_crop().cut(frame.image)[NETWORK_PART])
            networks.embed_voice(speech)
            times_ms.append(1000 * (time.perf_counter() - started))
    return float(np.percentile(times_ms, 95))


def enrolment_ms(runner: AttemptRunner, cast: BenchCast, member: int) -> tuple[float, int, int]:
    """The member is removed and enrolled anew. With the time come their new number, and their bytes in the store."""
    store, recogniser, times_ms = runner.site.store, runner.recogniser, []

    def search_and_enrol() -> None:
        """The two drawn faces are alike enough to need an override, which skips the search for a double. It counts."""
        recogniser.matcher.whose_face([seen.feature_set for _, seen in cast.member.phrases], recogniser.gallery, None)
        enrol(recogniser, Details("Member"), cast.member, "bench", override=True)

    for _ in range(3):
        people.remove(store, "bench", member)
        recogniser.refresh()
        times_ms.append(ms(search_and_enrol))
        member = runner.site.roster.find("Member").number
    size = sum(map(len, held_on(store, member).biometrics.values()))
    return float(np.median(times_ms)), member, size


def growth(runner: AttemptRunner, probes: Sequence[Probe], count: int) -> Figures:
    """Of this program's memory, after a tenth as many attempts to settle."""
    sizes = []
    for attempts in (count // 10, count):
        for seed, probe in enumerate(islice(cycle(probes), attempts)):
            sample = Sample.of(probe.sights, probe.sound, probe.question is not None)
            judged = runner.recogniser.begin(None, probe.question).run(replayed(sample))
            runner.door.present_biometrics(judged.detail)
            if seed % 10 == 0:
                runner.recogniser.gallery.unload()
        gc.collect()
        sizes.append(resident_mb())
    return {"soak_attempts": count, "soak_growth_mb": sizes[1] - sizes[0]}
