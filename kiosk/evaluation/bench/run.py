"""The benchmark's parts in order, on one throwaway site that grows."""

import threading
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kiosk.admin.enrolment import enrol
from kiosk.capture.source import Devices
from kiosk.domain.changes import Details
from kiosk.domain.settings import Challenge, Settings
from kiosk.door.service import DoorService
from kiosk.evaluation.bench import cast, decisions, programs, rivals
from kiosk.evaluation.bench.crowd import MadeUpMembers
from kiosk.evaluation.bench.doors import many_doors
from kiosk.evaluation.bench.measure import Figures
from kiosk.features.vision import Vision
from kiosk.recognition.recordings import sample_of
from kiosk.runtime.runner import AttemptRunner
from kiosk.store.sharing import DatabaseUrl
from kiosk.store.site import Site

_FEW, _MANY = 10, 1000  # the galleries that enrolment and decisions are compared with
_LOGGED = 100_000


@dataclass(frozen=True)
class BenchPlan:
    people: int
    attempts: int
    clips: Path | None
    everything: bool
    soak: int
    database: DatabaseUrl | None


def run(plan: BenchPlan, models: Path | None, folder: Path) -> Iterator[Figures]:
    """Each part's figures as they come. It uses the shipped settings, but asks for the phrase too."""
    figures: Figures = {}
    with closing(Site(Settings.model_construct(home=folder / "site", models=models, challenge=Challenge.ON))) as site:
        for part in _parts(plan, site, folder):
            figures |= part
            yield part
    yield _ratios(figures)


def _parts(plan: BenchPlan, site: Site, folder: Path) -> Iterator[Figures]:
    site.roster = crowd = MadeUpMembers(site.store)
    door = DoorService(site.store)
    runner = AttemptRunner(site, door, Devices(_nothing, _nothing))
    runner.pipeline.close()
    runner.prepare_to_enrol()
    recogniser, networks = runner.recogniser, runner.recogniser.networks
    probes = f"recordings of {plan.clips.name}, without digits" if plan.clips else "synthetic, with digits"
    yield {"people": plan.people, "gallery": "synthetic", "probes": probes, "networks": "yes" if networks else "no"}
    vision = Vision(networks)
    who = cast.recorded(plan.clips, recogniser, vision) if plan.clips else cast.personas(recogniser, vision)
    if plan.people > 1:
        enrol(recogniser, Details("Colleague"), who.colleague, "bench")
    # The two drawn faces are alike enough to be taken for one.
    member = enrol(recogniser, Details("Member"), who.member, "bench", override=True)[0].number

    for size in sorted({min(size, plan.people) for size in (_FEW, _MANY, plan.people)}):
        if size > 2:
            crowd.grow(recogniser, size - 2)
        at = "" if size == plan.people else f"_at_{size}"
        if size != _MANY or not at:
            took_ms, member, stored = decisions.enrolment_ms(runner, who, member)
            yield {f"enrolment_ms{at}": took_ms} if at else {"enrolment_ms": took_ms, "person_bytes": stored}
        if size != _FEW or not at:
            found = decisions.decisions(runner, who.probes, member, plan.attempts)
            yield {f"decision_ms_p95{at}": found["decision_ms_p95"]} if at else found
            if plan.everything:
                runner.door.close()  # the app runs the door meanwhile
                yield {name + at: value for name, value in programs.the_app(site.settings).items()}
                runner.door = DoorService(site.store)
    if networks:
        yield {"networks_afterwards_ms_p95": decisions.networks_afterwards(networks, who.probes[:4])}
        yield rivals.one_face(networks, list(who.probes[0].film.frames())[:40])
    yield rivals.hmms(recogniser.matcher.comparators.background, who.member.phrases[0][1].feature_set)
    if plan.soak:
        yield decisions.growth(runner, who.probes, plan.soak)
    runner.door.close()
    if plan.database:
        yield many_doors(plan.database, folder, site.log.latest(1)[0].detail)
    if plan.everything:
        from kiosk.evaluation.bench import windowed

        windowed.fill_log(site, _LOGGED)
        recogniser.identify(sample_of(who.probes[0].film, vision))
        crowd.write_out()
        yield windowed.at_the_window(site, with_digits=plan.clips is None)
        yield programs.commands(site.settings, who.probes[0].film.path, folder, plan.people)


def _nothing(stop: threading.Event, *_: object) -> Iterator[Any]:
    stop.wait()
    yield from ()


def _ratios(figures: Figures) -> Figures:
    pairs = {
        "decision_speedup": ("networks_afterwards_ms_p95", "decision_ms_p95"),
        f"decision_over_{_MANY}": ("decision_ms_p95", f"decision_ms_p95_at_{_MANY}"),
        f"enrolment_over_{_FEW}": ("enrolment_ms", f"enrolment_ms_at_{_FEW}"),
    }
    found = {name: (figures.get(over), figures.get(under)) for name, (over, under) in pairs.items()}
    return {name: a / b for name, (a, b) in found.items() if isinstance(a, float) and isinstance(b, float)}
