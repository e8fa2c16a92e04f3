"""Getting a batch of jobs to another process, and running some of it there."""

import contextlib
import copy
import functools
import gc
import hashlib
import pickle
import site
import sys
import sysconfig
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import cloudpickle

from structrl.core.errors import StructRLError

SMALL_PARCEL = 100_000  # bytes, up to which a parcel goes with every chunk
_unpacked = threading.local()  # Threads must not share a domain, which may be a live environment.


@dataclass(frozen=True)
class Failure:
    """What a job gives in place of its result when it raises, or ends its process."""

    error: Exception
    message: str
    trace: str = ""

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        mistake = isinstance(error, StructRLError)
        message = str(error) if mistake else f"{type(error).__name__}: {error}"
        trace = "".join(traceback.format_exception(error))
        return cls(error if isinstance(error, Exception) else RuntimeError(message), message, trace)

    def __reduce__(self) -> tuple[Any, ...]:
        """A user's own exception may not survive pickling, so it travels as text."""
        known = type(self.error).__module__.partition(".")[0] in ("builtins", "structrl")
        known = known and all(isinstance(each, str | int) for each in self.error.args)
        error = copy.copy(self.error) if known else RuntimeError(self.message)
        error.__notes__ = [self.trace]
        return Failure, (error, self.message, self.trace)


def attempt(work: Callable[[Any], Any], job: Any) -> Any:
    try:
        return work(job)
    except (Exception, SystemExit) as error:
        return Failure.of(error)
    finally:
        gc.collect(0)  # An agent may hold large arrays in a cycle.


def is_users(module: str | None) -> bool:
    """Whether a module is the user's own, and so may be missing or different elsewhere."""
    if module == "__main__" or module not in sys.modules:
        return True
    # Not getattr: lazy modules answer that by importing.
    file = getattr(sys.modules[module], "__dict__", {}).get("__file__")
    if not isinstance(file, str) or module.partition(".")[0] == "structrl":
        return False
    return file.endswith(".py") and not (file.startswith(_installed()) or "site-packages" in file)


@functools.cache
def _installed() -> tuple[str, ...]:
    return sysconfig.get_path("stdlib"), *site.getsitepackages()


class Parcel(NamedTuple):
    name: str
    content: bytes | None  # None: use the copy that was sent before


class Answer(NamedTuple):
    """`results` is None if the parcel was not there or, with a `problem`, could not be used."""

    results: bytes | None
    seconds: float = 0.0
    problem: str = ""


def pack(work: Callable[[Any], Any], batch: Sequence[Any]) -> Parcel:
    """The user's own classes and functions go along as code, from a file or a notebook alike."""
    registered = cloudpickle.list_registry_pickle_by_value()
    with contextlib.ExitStack() as stack:
        for name, module in list(sys.modules.items()):
            if name not in registered and is_users(name) and module.__name__ == name:
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            content = cloudpickle.dumps((work, batch))
        except Exception as error:
            raise StructRLError(cannot_send(f"{type(error).__name__}: {error}")) from error
    return Parcel(hashlib.sha256(content).hexdigest(), content)


def cannot_send(problem: str) -> str:
    return f"The domain or an agent cannot be sent to another process ({problem})."


def run_chunk(parcel: Parcel, positions: Sequence[int]) -> Answer:
    """Run the jobs at `positions` of the parcel's batch."""
    try:
        if getattr(_unpacked, "name", None) != parcel.name:
            if parcel.content is None:
                return Answer(None)
            _unpacked.contents, _unpacked.name = pickle.loads(parcel.content), parcel.name
        work, batch = _unpacked.contents
        start = time.perf_counter()
        results = [attempt(work, batch[position]) for position in positions]
        return Answer(cloudpickle.dumps(results), time.perf_counter() - start)
    except Exception as error:
        return Answer(None, problem=f"{type(error).__name__}: {error}")
