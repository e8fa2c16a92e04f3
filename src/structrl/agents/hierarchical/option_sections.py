"""Options as tables and maps."""

from dataclasses import replace
from typing import Any

import numpy as np

from structrl.core.arrays import Flags, Floats, Ints
from structrl.core.explanation import Map, Section, Table
from structrl.core.option_runner import OptionRunner
from structrl.core.option_table import OptionTable

MAPPED_OPTIONS = 16
MAPPED_STATES = 10_000


def option_sections(
    table: OptionTable, runner: OptionRunner, uses: Ints, steps: Ints, layout: Any
) -> list[Section]:
    """How much each option was used and, on a grid, a map of each."""
    rows: list[list[Any]] = [
        [table.names[option], int(where), int(uses[option]), None]
        for option, where in enumerate(runner.menu.rows.sum(axis=0))
    ]
    for option in np.flatnonzero(uses):
        rows[option][3] = float(steps[option] / uses[option])
    columns = ["option", "states where it can start", "times chosen", "mean steps"]
    sections: list[Section] = [Table("Options", columns, [row for row in rows if row[1]])]
    if layout is not None and len(runner.ready) <= MAPPED_STATES:
        shown = np.flatnonzero(table.offered)[:MAPPED_OPTIONS]
        sections += [option_map(table, runner.ready, int(option), layout) for option in shown]
    return sections


def option_map(table: OptionTable, ready: Flags, option: int, layout: Any) -> Map:
    """An arrow for the option's likeliest first action, over its termination probability."""
    states, options = np.divmod(table.choosers, len(table.names))
    order = np.argsort(table.chances, kind="stable")
    likeliest = np.zeros(table.initiation.shape, np.int64)
    likeliest[states[order], options[order]] = table.taken[order]
    actions = likeliest[:, option]
    while (actions >= table.n_actions).any():
        actions = likeliest[np.arange(len(actions)), actions]
    stops = np.where(ready[:, option], table.termination[:, option], 1.0)
    title = f"Option {table.names[option]}"
    return arrow_map(layout, title, actions, ready[:, option], stops, "termination probability")


def arrow_map(
    layout: Any, title: str, actions: Ints, shown: Flags, values: Floats, legend: str
) -> Map:
    """A policy's arrows, in the `shown` states only."""
    drawn: Map = layout.policy_map(actions, values)
    kept = np.array(layout.to_map(title, np.where(shown, "y", "n")).symbols)
    symbols = np.where(kept == "n", "", np.array(drawn.symbols)).tolist()
    return replace(drawn, title=title, symbols=symbols, legend=legend)
