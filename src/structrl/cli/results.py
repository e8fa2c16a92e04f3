"""What the commands that run many seeds share."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from structrl.cli import options
from structrl.experiments.workers import collect_rarely, start_workers
from structrl.reports.terminal import console, print_section, printable

EARLY_START_RUNS = 10  # With fewer, workers start only once the runs prove slow.


@contextlib.contextmanager
def running(as_json: bool, jobs: int | None, local_runs: int) -> Iterator[None]:
    """Enter this before the heavy imports, which the workers then do at the same time."""
    collect_rarely()
    with options.stopping_promptly(), options.keeping_stdout_clean(as_json):
        if local_runs >= EARLY_START_RUNS:
            start_workers(jobs, local_runs)
        yield


def show(results: Any, as_json: bool, page: Path | None) -> None:
    """Print a study or a leaderboard. The exit status is 1 if a run failed."""
    if as_json:
        options.print_json(results.to_data())
    else:
        for section in results.sections():
            print_section(section)
    if page is not None:
        console(stderr=True).print(printable(f"Wrote {page}, with its figures and tables."))
    if results.failures:
        raise typer.Exit(1)
