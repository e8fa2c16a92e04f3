"""Running on a Dask cluster."""

import contextlib
from collections.abc import Iterator
from concurrent.futures import Executor

from structrl.core.errors import StructRLError, missing_extra
from structrl.reports.terminal import console

CONNECT_SECONDS = 10


@contextlib.contextmanager
def dask_executor(address: str) -> Iterator[tuple[Executor, int]]:
    """An executor on the scheduler at `address`, and how many runs it takes at once just now."""
    try:
        from distributed import Client
    except ModuleNotFoundError as error:
        raise missing_extra("A scheduler", "cluster", error) from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise StructRLError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        threads = sum(client.nthreads().values())
        if not threads:
            console(stderr=True).print(f"Waiting for a worker to join {address}.")
        yield client.get_executor(pure=False), threads
