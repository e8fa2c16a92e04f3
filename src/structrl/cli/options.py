"""Options that several commands share."""

import contextlib
import json
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

DomainSpec = Annotated[
    str, typer.Argument(help="A name such as 'taxi(size=10)', a Gymnasium id, or a file.")
]
Seeds = Annotated[int, typer.Option(help="How many seeds to run.")]
Seed = Annotated[int, typer.Option(help="The first seed.")]
Out = Annotated[Path | None, typer.Option(help="A directory for the results.", file_okay=False)]
Jobs = Annotated[int | None, typer.Option(help="Processes to use. Default: all cores.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace what is in the way in the --out directory.")
]
Scheduler = Annotated[
    str | None, typer.Option(help="Run on the Dask scheduler at this address.", metavar="ADDRESS")
]

GRACE_SECONDS = 0.25  # for ending in good order after Ctrl-C


@contextlib.contextmanager
def keeping_stdout_clean(as_json: bool) -> Iterator[None]:
    """With --json, send what a user's domain or agent prints to standard error."""
    with contextlib.ExitStack() as stack:
        if as_json:
            stack.enter_context(contextlib.redirect_stdout(sys.stderr))
            kept = os.dup(1)  # A C library or a child process writes past Python's stream.
            stack.callback(os.close, kept)
            stack.callback(os.dup2, kept, 1)
            os.dup2(2, 1)
        yield


@contextlib.contextmanager
def stopping_promptly() -> Iterator[None]:
    """End the process soon after Ctrl-C, also in the compiler, which Python cannot interrupt.

    Results are stored as they come, and workers end with their parent, so nothing is lost.
    """
    from structrl.experiments.workers import stop_workers

    heard, told = socket.socketpair()

    def watch() -> None:
        with heard:
            while number := heard.recv(1):
                if number[0] == signal.SIGINT:
                    time.sleep(GRACE_SECONDS)
                    if os.isatty(2):
                        os.write(2, b"\r\x1b[2K\x1b[?25h")  # The progress bar hid the cursor.
                    stop_workers()
                    os._exit(130)

    told.setblocking(False)
    threading.Thread(target=watch, daemon=True).start()
    with told:
        before = signal.set_wakeup_fd(told.fileno())
        try:
            yield
        finally:
            signal.set_wakeup_fd(before)


def print_json(document: Any) -> None:
    """Print strict JSON, where a number that is not finite is null."""
    lenient = json.dumps(document, default=_plain)
    print(json.dumps(json.loads(lenient, parse_constant=lambda _: None)))


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
