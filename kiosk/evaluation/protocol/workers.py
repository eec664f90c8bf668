"""Jobs on every core, with a progress bar on standard error."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from joblib import Parallel, delayed
from rich.console import Console
from rich.progress import track

T = TypeVar("T")

_WORTH_PROCESSES = 3


def run_jobs(title: str, work: Callable[..., T], jobs: Sequence[tuple[Any, ...]]) -> list[T]:
    """`work(*job)` for each job, in order."""
    if not jobs:
        return []
    processes = Parallel(-1 if len(jobs) >= _WORTH_PROCESSES else 1, return_as="generator")
    console = Console(stderr=True)
    results = processes(delayed(work)(*job) for job in jobs)
    return list(track(results, title, len(jobs), console=console, disable=not console.is_terminal))
