"""Running many independent jobs: here and in worker processes, or on any executor."""

import contextlib
import pickle
import threading
import time
import warnings
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from typing import Any, TypeVar

from structrl.core.errors import StructRLError
from structrl.experiments import workers
from structrl.experiments.backlog import Backlog
from structrl.experiments.parcels import (
    SMALL_PARCEL,
    Failure,
    Parcel,
    attempt,
    cannot_send,
    pack,
    run_chunk,
)
from structrl.reports.terminal import progress

Job = TypeVar("Job")
Result = TypeVar("Result")

WORTH_A_WORKER = 0.3  # seconds; a batch that is done by then starts none
EXECUTOR_JOBS = 32  # how many jobs an executor is taken to run at once


def run_jobs(
    work: Callable[[Job], Result],
    batch: Sequence[Job],
    jobs: int | None = None,
    description: str = "Running",
) -> list[Result]:
    """`work` on each job, in order, in `jobs` processes (default: all cores), this one included.

    `work` must be picklable (cloudpickle) and is sent once per worker, so let it hold the domain.
    The first error ends the batch.
    """
    results: dict[int, Result] = {}

    def keep(position: int, result: Any) -> None:
        if isinstance(result, Failure):
            raise result.error
        results[position] = result

    stream_jobs(work, batch, keep, [description] * len(batch), jobs)
    return [results[position] for position in range(len(batch))]


def stream_jobs(
    work: Callable[[Job], Any],
    batch: Sequence[Job],
    deliver: Callable[[int, Any], None],
    labels: Sequence[str],
    jobs: int | None = None,
    executor: Executor | None = None,
) -> None:
    """Call `deliver(position, result or Failure)` as each job ends, from one thread at a time.

    Jobs with the same label take about as long, and share their compiled code.
    """
    count = workers.process_count(EXECUTOR_JOBS if executor and jobs is None else jobs)
    if not batch:
        return
    with contextlib.ExitStack() as stack:
        outermost = workers.in_use.acquire(blocking=False)
        if outermost:
            stack.callback(workers.in_use.release)
        show = stack.enter_context(progress(labels[0], len(batch), shown=outermost))

        def deliver_and_show(position: int, result: Any) -> None:
            deliver(position, result)
            show(labels[position], 1)

        backlog = Backlog(labels, deliver_and_show)
        stack.callback(backlog.close)
        if executor is not None:
            _on_executor(executor, pack(work, batch), backlog, 2 * count)
        else:
            helpers = min(count, len(batch)) - 1 if outermost else 0
            _on_this_machine(work, batch, backlog, helpers, lambda at: show(labels[at], 0))


def _on_executor(executor: Executor, parcel: Parcel, backlog: Backlog, depth: int) -> None:
    try:
        _feed(executor, "executor", parcel, backlog, depth)
    except BrokenExecutor as error:
        raise StructRLError(f"The executor broke: {error}") from error


def _on_this_machine(
    work: Callable[[Any], Any],
    batch: Sequence[Any],
    backlog: Backlog,
    helpers: int,
    announce: Callable[[int], None],
) -> None:
    try:
        if helpers:
            _enlist(work, batch, backlog, helpers)
        while not backlog.over.is_set():
            if chunk := backlog.take("here", here=True):
                announce(chunk[0])
                start = time.perf_counter()
                result = attempt(work, batch[chunk[0]])
                backlog.finish(chunk, [result], time.perf_counter() - start)
            else:
                backlog.over.wait(0.1)
        if backlog.error is not None:
            raise backlog.error
    except BaseException:
        backlog.close()
        if helpers:
            workers.stop_workers()
        raise


def _enlist(work: Callable[[Any], Any], batch: Sequence[Any], backlog: Backlog, count: int) -> None:
    try:
        parcel = pack(work, batch)  # now, before a job changes what `work` holds
    except StructRLError as error:
        warnings.warn(f"{error} Using one core.", stacklevel=1)
        return
    for number in range(count):
        threading.Thread(target=_keep_busy, args=(number, parcel, backlog), daemon=True).start()


def _keep_busy(number: int, parcel: Parcel, backlog: Backlog) -> None:
    """Feed one worker, and a new one whenever it dies. None gets a job before it is ready."""
    if not workers.is_running(number):
        backlog.over.wait(WORTH_A_WORKER)
    try:
        while not backlog.over.is_set():
            worker = workers.worker(number)
            ready = worker.submit(workers.adopt, *workers.surroundings())
            wait([ready])
            if ready.cancelled() or ready.exception():
                raise _UnsendableError("A worker process could not start.")
            if _feed(worker, number, parcel, backlog, 2):
                return
    except _UnsendableError as error:
        if backlog.has_suspects:
            backlog.close(error)
        elif not backlog.over.is_set():
            warnings.warn(f"{error} Using fewer cores.", stacklevel=1)
    except BaseException as error:
        backlog.close(error)


class _UnsendableError(StructRLError):
    pass


def _feed(executor: Executor, lane: Hashable, parcel: Parcel, backlog: Backlog, depth: int) -> bool:
    """Keep up to `depth` chunks under way. Returns False if a local worker died first."""
    local = isinstance(executor, workers.Worker)
    name_only = parcel if len(parcel.content or b"") < SMALL_PARCEL else Parcel(parcel.name, None)
    under_way: dict[Future[Any], list[int]] = {}
    to_send = parcel
    try:
        while True:
            while len(under_way) < depth and getattr(executor, "alive", True):
                if not (chunk := backlog.take(lane, behind=local and bool(under_way))):
                    break
                under_way[executor.submit(run_chunk, to_send, chunk)] = chunk
                to_send = name_only
            if not under_way:
                return bool(getattr(executor, "alive", True))
            for future in wait(under_way, return_when=FIRST_COMPLETED).done:
                chunk = under_way.pop(future)
                if future.cancelled() and local:
                    backlog.put_back(chunk)
                elif future.cancelled():
                    raise StructRLError("The executor cancelled a run. Has it been shut down?")
                elif (error := future.exception()) is not None:
                    backlog.lose(chunk, error)
                elif (answer := future.result()).results is not None:
                    backlog.finish(chunk, pickle.loads(answer.results), answer.seconds)
                elif answer.problem:
                    backlog.put_back(chunk)
                    raise _UnsendableError(cannot_send(answer.problem))
                else:
                    under_way[executor.submit(run_chunk, parcel, chunk)] = chunk
    finally:
        for future, chunk in under_way.items():
            backlog.put_back(chunk)
            if not local:
                future.cancel()
