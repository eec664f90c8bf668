"""Clocks and gauges."""

import time
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import psutil

Figures: TypeAlias = dict[str, float | int | str | None]


def ms(job: Callable[[], object]) -> float:
    started = time.perf_counter()
    job()
    return 1000 * (time.perf_counter() - started)


def median_ms(job: Callable[[], object], times: int) -> float:
    return float(np.median([ms(job) for _ in range(times)]))


def resident_mb(pid: int | None = None) -> float:
    return float(psutil.Process(pid).memory_info().rss / 1e6)
