"""Giving each learner of an experiment the same effort, on seeds that are not reported."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from structrl.core.arrays import Floats
from structrl.core.explanation import Table
from structrl.experiments.reproduce import Setup
from structrl.experiments.runner import run_jobs
from structrl.experiments.statistics import mean_interval
from structrl.experiments.tuning import tuning_range

Settings = dict[str, Any]


def tuned(
    grids: Mapping[str, list[Settings]],
    cost: Callable[[str, Settings, int], float],
    setup: Setup,
    seeds: int,
) -> tuple[dict[str, Settings], Table]:
    """Each learner's settings with the least mean `cost(learner, settings, seed)`, and their table.

    A run with fewer than `seeds` seeds also tunes on fewer.
    """
    count = min(seeds, setup.seeds or seeds)
    unseen = tuning_range(count, setup.chosen_seeds(1000))

    def costs(seed: int) -> dict[str, list[float]]:
        return {name: [cost(name, each, seed) for each in grid] for name, grid in grids.items()}

    runs = run_jobs(costs, unseen, setup.jobs, "Tuning")
    best = {name: int(np.mean([run[name] for run in runs], axis=0).argmin()) for name in grids}
    chosen = {name: grids[name][position] for name, position in best.items()}
    rows = [
        [name, len(grids[name]), ", ".join(f"{key}={value}" for key, value in settings.items())]
        for name, settings in chosen.items()
    ]
    return chosen, Table(f"Tuned on {count} other seeds", ["learner", "tried", "chosen"], rows)


def exceeds(more: Floats, less: Floats, digits: int = 1) -> tuple[str, bool]:
    """One number per seed each: the gap in words, and whether its 95% interval lies above 0."""
    gap, (low, high) = mean_interval(more - less)
    text = "{:.{d}f} against {:.{d}f}; gap {:.{d}f} ({:.{d}f} to {:.{d}f})"
    return text.format(more.mean(), less.mean(), gap, low, high, d=digits), low > 0
