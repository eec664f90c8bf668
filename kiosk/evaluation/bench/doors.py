"""Many doors at once on one PostgreSQL database, each with its own copy, as threads of this program."""

import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import numpy as np

from kiosk.admin import people
from kiosk.admin.settings import settings_without_file
from kiosk.domain.access import Role
from kiosk.domain.changes import Details
from kiosk.domain.events import Filter, Kind
from kiosk.door.service import DoorService
from kiosk.evaluation.bench.measure import Figures, median_ms, ms
from kiosk.runtime.supervisor import Supervisor
from kiosk.store.log import Detail
from kiosk.store.sharing import DatabaseUrl, join_site, move_site
from kiosk.store.site import Site

DOORS = 20
_ROUNDS, _ATTEMPTS_EVERY_S = 8, 1.5


def many_doors(url: DatabaseUrl, folder: Path, detail: Detail) -> Figures:
    """In each round every door logs an attempt at the same moment, and a member is suspended or resumed."""
    passphrase, spread_s, logging_ms = secrets.token_hex(), [], list[float]()
    with ExitStack() as stack:
        desk, *doors = (
            Site(settings_without_file(home=folder / f"door-{n}").model_copy(update={"key": None}))
            for n in range(DOORS + 1)
        )
        stack.callback(desk.close)
        people.add(desk.store, "bench", Details("Member"))
        move_site(desk.store, url, passphrase, "bench")
        for index, door in enumerate(doors):
            stack.callback(door.close)
            join_site(door.store, url, passphrase, f"Door {index}", Role.DOOR, "bench")
        sync_ms = median_ms(doors[-1].store.sync, 20)
        services = [stack.enter_context(closing(DoorService(door.store))) for door in doors]
        for door, service in zip(doors, services, strict=True):
            supervisor = Supervisor(door.store, service)
            supervisor.start()
            stack.callback(supervisor.stop)
        pool = stack.enter_context(ThreadPoolExecutor(DOORS))
        for suspended in (True, False) * (_ROUNDS // 2):
            logged = [pool.submit(ms, partial(service.present_biometrics, detail)) for service in services]
            started_s = time.perf_counter()
            people.edit(desk.store, "bench", 1, Details(suspended=suspended))
            for door in doors:
                while door.roster.find("1").suspended != suspended and time.perf_counter() - started_s < 60:
                    time.sleep(0.05)
            spread_s.append(time.perf_counter() - started_s)
            logging_ms += [future.result() for future in logged]
            time.sleep(_ATTEMPTS_EVERY_S)
        for door in doors:
            door.store.sync()
        uploaded = sum(1 for _ in desk.log.every(Filter((Kind.ATTEMPT,))))
    return {
        "doors": DOORS,
        "doors_idle_sync_ms": sync_ms,
        "doors_suspension_s_max": max(spread_s),
        "doors_logging_ms_p95": float(np.percentile(logging_ms, 95)),
        "doors_events_missing": DOORS * _ROUNDS - uploaded,
    }
