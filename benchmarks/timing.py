"""Timing and printing, shared by the benchmarks."""

import time

from rich.console import Console
from rich.table import Table


def seconds(work, repeats=3, clock=time.process_time):
    """The least processor time of several calls, which leaves out compiling."""
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def show(title, columns, rows):
    table = Table(*columns, title=title, title_justify="left", box=None)
    for row in rows:
        table.add_row(*map(_text, row))
    Console(width=140, markup=False).print(table, "")


def _text(cell):
    if not isinstance(cell, float):
        return str(cell)
    return f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:.3g}"
