"""Running many independent jobs on all cores."""

import os
import pickle
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import as_completed
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
import loky
from rich.console import Console
from rich.progress import Progress

from structrl.core.errors import whole

Job = TypeVar("Job")
Result = TypeVar("Result")

WORKER_START_SECONDS = 1.0
CHUNKS_PER_WORKER = 16


def run_jobs(
    work: Callable[[Job], Result],
    batch: Sequence[Job],
    jobs: int | None = None,
    description: str = "Running",
) -> list[Result]:
    """`work` on each job, in order, with a progress bar on a terminal.

    `work` must be picklable (cloudpickle) and is sent once per worker, so let it hold the domain.
    Jobs run here until the rest looks worth the start of `jobs` workers (default: all cores).
    """
    workers = loky.cpu_count() if jobs is None else whole("jobs", jobs, 1)
    results: dict[int, Result] = {}
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task(description, total=len(batch))
        for position, result in _results(work, batch, workers):
            results[position] = result
            progress.advance(bar)
    return [results[position] for position in range(len(batch))]


def _results(work: Any, batch: Sequence[Any], workers: int) -> Iterator[tuple[int, Any]]:
    seconds: list[float] = []
    for position, job in enumerate(batch):
        # The first job also compiles, so it says little about the rest.
        left = min(seconds[-2:], default=0.0) * (len(batch) - position) if position > 1 else 0.0
        if workers > 1 and left > 2 * WORKER_START_SECONDS:
            yield from _in_workers(work, list(enumerate(batch))[position:], workers)
            return
        start = time.perf_counter()
        yield position, work(job)
        seconds.append(time.perf_counter() - start)


def _in_workers(work: Any, batch: list[tuple[int, Any]], workers: int) -> Iterator[Any]:
    for name, module in list(sys.modules.items()):
        if name.startswith("structrl_user_"):
            cloudpickle.register_pickle_by_value(module)
    packed = cloudpickle.dumps(work)
    single_threaded = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    executor = loky.get_reusable_executor(workers, env=single_threaded, timeout=60)
    count = min(len(batch), workers * CHUNKS_PER_WORKER)
    try:
        futures = [
            executor.submit(_chunk, packed, batch[i::count], Path.cwd()) for i in range(count)
        ]
        for future in as_completed(futures):
            yield from future.result()
    except BaseException:
        executor.shutdown(wait=False, kill_workers=True)
        raise


_unpack = lru_cache(maxsize=1)(pickle.loads)


def _chunk(packed: bytes, batch: list[tuple[int, Any]], directory: Path) -> list[tuple[int, Any]]:
    os.chdir(directory)
    work = _unpack(packed)
    return [(position, work(job)) for position, job in batch]
