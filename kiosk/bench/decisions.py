"""The time from the last word to the decision, and from the last take to an enrolment."""

import gc
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np

from kiosk.bench.cast import Cast, Probe
from kiosk.bench.measure import Figures, ms, resident_mb
from kiosk.domain.signals import FEATURE_FPS, SAMPLE_RATE, VIDEO_FPS, Sound
from kiosk.engine.listening import has_ended, last_word_s, new_pause
from kiosk.engine.office import people
from kiosk.engine.office.people import Details
from kiosk.engine.terminal import Terminal
from kiosk.features.geometry import NETWORK_PART, Face
from kiosk.features.mesh import FaceMesh
from kiosk.features.take import Take
from kiosk.models.networks import Networks
from kiosk.store.log import Attempt
from kiosk.store.transaction import BIOMETRICS

_BLOCK = SAMPLE_RATE // VIDEO_FPS
_PORTRAIT_EVERY = 3  # frames, as at the door
_HISS = 0.003  # makes each take a new one


@dataclass(frozen=True)
class Tried:
    decision_ms: float
    logging_ms: float
    waited_ms: float
    attempt: Attempt


def decisions(terminal: Terminal, probes: Sequence[Probe], member: int, count: int) -> Figures:
    tried = [attempt(terminal, probe, seed) for seed, probe in enumerate(islice(cycle(probes), count + 1))][1:]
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


def attempt(terminal: Terminal, probe: Probe, seed: int) -> Tried:
    """The take arrives as at the door, but with no waiting. All the work from the last word on is counted."""
    recogniser, sound = terminal.recogniser, probe.sound
    recogniser.gallery.unload()
    examination, take = recogniser.begin(None, probe.question), Take(probe.question is not None)
    samples = sound.samples + np.random.default_rng(seed).normal(0, _HISS * sound.samples.std(), len(sound.samples))
    sights, paused_at, work_ms = list(probe.sights), -FEATURE_FPS, 0.0
    for start in range(0, len(samples), _BLOCK):
        take.add_sound(
            block := Sound(sound.t_s + start / SAMPLE_RATE, samples[start : start + _BLOCK].astype(np.float32))
        )
        while sights and sights[0].t_s < block.end_s:
            take.add_sight(sights.pop(0))
        if has_ended(take):
            break
        if stop := new_pause(take.speech(), paused_at):
            paused_at, started = stop, time.perf_counter()
            whole = examination.at_pause(take)
            work_ms = 1000 * (time.perf_counter() - started)
            if whole:
                break
    judged = recogniser.conclude(examination, take)
    started = time.perf_counter()
    logged = terminal.door.present_biometrics(terminal.detail_of(take, judged))
    waited_ms = 1000 * (take.times_s[-1] - last_word_s(take))
    return Tried(work_ms + judged.decision.ms, 1000 * (time.perf_counter() - started), waited_ms, logged)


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


def enrolment_ms(terminal: Terminal, cast: Cast, member: int) -> tuple[float, int, int]:
    """The member is removed and enrolled anew. With the time come their new number, and their bytes in the store."""
    store, times_ms = terminal.site.store, []
    for _ in range(3):
        people.remove(store, "bench", str(member))
        terminal.recogniser.refresh()
        times_ms.append(ms(lambda: terminal.recogniser.enrol(Details("Member"), cast.member, "bench")))
        member = terminal.site.roster.find("Member").number
    with store.copy.read() as transaction:
        size = sum(len(transaction.get_bytes(kind, member) or b"") for kind in BIOMETRICS)
    return float(np.median(times_ms)), member, size


def growth(terminal: Terminal, probes: Sequence[Probe], count: int) -> Figures:
    """Of this program's memory, after a tenth as many attempts to settle."""
    sizes = []
    for attempts in (count // 10, count):
        for seed, probe in enumerate(islice(cycle(probes), attempts)):
            take = Take.of(probe.sights, probe.sound, probe.question is not None)
            judged = terminal.recogniser.conclude(terminal.recogniser.begin(None, probe.question), take)
            terminal.door.present_biometrics(terminal.detail_of(take, judged))
            if seed % 10 == 0:
                terminal.recogniser.gallery.unload()
        gc.collect()
        sizes.append(resident_mb())
    return {"soak_attempts": count, "soak_growth_mb": sizes[1] - sizes[0]}
