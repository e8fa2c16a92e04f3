"""Worker processes on this machine. Nothing heavy is imported here, so they can start early.

A pool from the standard library breaks as a whole when one process dies, cannot give a job to the
process that has already compiled its agent, and outlives a parent that was killed.
"""

import atexit
import contextlib
import gc
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import IO, Any, cast

from structrl.core.errors import whole

IDLE_SECONDS = 120  # after which a worker gives back its memory
MOST_JOBS = 1024
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}

in_use = threading.Lock()  # held by the batch that has the workers, and for good inside a worker
_pool: dict[int, "Worker"] = {}


class Worker(Executor):
    """One process, which takes calls in order. If it dies, the calls behind are cancelled."""

    def __init__(self) -> None:
        self._waiting: deque[Future[Any]] = deque()
        self._lock, self._ended = threading.Lock(), False
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"import {__name__}; {__name__}.serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,  # Ctrl-C goes to the parent alone, which then ends it.
        )
        self._calls = cast(IO[bytes], self._process.stdin)
        threading.Thread(target=self._collect, daemon=True).start()

    @property
    def alive(self) -> bool:
        return not self._ended

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        with self._lock, contextlib.suppress(OSError):  # `_collect` reports a death.
            if self._ended:
                _cancel(future)
            else:
                self._waiting.append(future)
                pickle.dump((fn, args, kwargs), self._calls)
                self._calls.flush()
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._process.kill()
        self._process.wait()
        self._ended = True

    def _collect(self) -> None:
        answers = cast(IO[bytes], self._process.stdout)
        with answers, contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                answer = pickle.load(answers)
                self._waiting.popleft().set_result(answer)
        code = self._process.wait()
        with self._lock, contextlib.suppress(OSError):
            self._ended = True
            self._calls.close()
        for position, future in enumerate(self._waiting):
            if position:
                _cancel(future)
            else:
                future.set_exception(ChildProcessError(f"its process died with code {code}"))


def _cancel(future: Future[Any]) -> None:
    future.cancel()
    future.set_running_or_notify_cancel()


def process_count(jobs: int | None) -> int:
    """`jobs`, checked, or the cores that this process may use."""
    if jobs is not None:
        return whole("jobs", jobs, 1, MOST_JOBS)
    import loky

    return int(loky.cpu_count())


def is_running(number: int) -> bool:
    return number in _pool and _pool[number].alive


def worker(number: int) -> Worker:
    """The worker of that number, started if need be."""
    if not is_running(number):
        _pool[number] = Worker()
    return _pool[number]


def start_workers(jobs: int | None, runs: int) -> None:
    """Let the workers do their imports while this process does its own."""
    for number in range(min(process_count(jobs), runs) - 1):
        worker(number)


@atexit.register
def stop_workers() -> None:
    for each in list(_pool.values()):
        each.shutdown()


def collect_rarely() -> None:
    """Importing and compiling make many objects and little garbage. For processes of our own."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # The last collection would walk through all of them.


def surroundings() -> tuple[str, list[str], dict[str, str]]:
    return os.getcwd(), list(sys.path), os.environ | _ONE_THREAD  # noqa: PTH109


def adopt(directory: str, path: list[str], environment: dict[str, str]) -> None:
    """Take over the parent's `surroundings`, which may have changed since the start."""
    os.chdir(directory)
    sys.path[:] = path
    os.environ.clear()
    os.environ.update(environment)


def serve() -> None:
    """A worker's life: answer each call, and end as soon as the parent is gone."""
    calls, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What a user's code prints must not spoil the answers, nor --json.
    in_use.acquire()
    collect_rarely()
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    # First, since two threads that import at once can deadlock.
    import structrl.experiments.compare  # noqa: F401
    from structrl.core.rng import Rng

    def listen() -> None:
        try:
            while True:
                inbox.put(pickle.load(calls))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    Rng(0, "warm").uniform()  # Numba sets itself up at the first call.
    with contextlib.suppress(queue.Empty, BrokenPipeError):
        while True:
            function, arguments, keywords = inbox.get(timeout=IDLE_SECONDS)
            answer = function(*arguments, **keywords)
            sys.stdout.flush()
            pickle.dump(answer, answers)
            answers.flush()
    os._exit(0)
