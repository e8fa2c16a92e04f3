"""Which process runs which job next."""

import threading
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from structrl.experiments.parcels import Failure

CHUNK_SECONDS = 0.05  # of work in one message to a worker
LARGEST_CHUNK = 200


class Backlog:
    """The jobs that are left, by group (an agent). Threads share it.

    Each lane (a process) keeps to one group, and then prefers a group that no lane has begun, so
    that different agents are compiled at once and few are loaded twice.
    """

    def __init__(self, groups: Sequence[Hashable], deliver: Callable[[int, Any], None]) -> None:
        self._groups, self._deliver = groups, deliver
        self._waiting: dict[Hashable, deque[int]] = {}
        for position, group in enumerate(groups):
            self._waiting.setdefault(group, deque()).append(position)
        self._unbegun = deque(self._waiting)
        self._seconds: dict[Hashable, float] = {}  # per job, as last measured
        self._lanes: dict[Hashable, Hashable] = {}
        self._suspects: deque[int] = deque()  # were under way when their process died
        self._suspected: set[int] = set()
        self._lock = threading.Lock()
        self._left = len(groups)
        self.error: BaseException | None = None
        self.over = threading.Event()
        if not groups:
            self.over.set()

    @property
    def has_suspects(self) -> bool:
        return bool(self._suspects)

    def take(self, lane: Hashable, *, here: bool = False, behind: bool = False) -> list[int]:
        """The next chunk, or none. `here` is the caller's own process, which takes one job.

        A chunk waits `behind` another only if jobs are short, since another lane may be idle.
        """
        with self._lock:
            if self.over.is_set():
                return []
            if self._suspects and not here:
                return [self._suspects.popleft()]
            group = self._lanes.get(lane, self)
            if behind and not (
                self._waiting.get(group) and self._per_job(group) < 4 * CHUNK_SECONDS
            ):
                return []
            if not self._waiting.get(group):
                group = self._lanes[lane] = self._next_group()
            waiting = self._waiting[group]
            size = min(CHUNK_SECONDS / self._per_job(group), len(waiting) / 4, LARGEST_CHUNK)
            size = 1 if here else max(1, int(size))
            return [waiting.popleft() for _ in range(min(size, len(waiting)))]

    def _per_job(self, group: Hashable) -> float:
        return self._seconds.get(group, 1e6)

    def _next_group(self) -> Hashable:
        if self._unbegun:
            return self._unbegun.popleft()
        return max(self._waiting, key=lambda g: len(self._waiting[g]) * self._per_job(g))

    def finish(self, chunk: Sequence[int], results: Sequence[Any], seconds: float) -> None:
        with self._lock:
            if self.over.is_set():
                return
            self._seconds[self._groups[chunk[0]]] = max(seconds / len(chunk), 1e-6)
            for position, result in zip(chunk, results, strict=True):
                self._deliver(position, result)
            self._left -= len(chunk)
            if not self._left:
                self.over.set()

    def put_back(self, chunk: Sequence[int]) -> None:
        with self._lock:
            for position in reversed(chunk):
                suspect = position in self._suspected
                queue = self._suspects if suspect else self._waiting[self._groups[position]]
                queue.appendleft(position)

    def lose(self, chunk: Sequence[int], error: BaseException) -> None:
        """Try each job once more, alone and in a worker. One that is lost again has failed."""
        if chunk[0] in self._suspected:
            self.finish(chunk, [Failure.of(error)], CHUNK_SECONDS)
        else:
            self._suspected.update(chunk)
            self.put_back(chunk)

    def close(self, error: BaseException | None = None) -> None:
        """Hand out and deliver nothing more."""
        with self._lock:
            if not self.over.is_set():
                self.error = error
                self.over.set()
