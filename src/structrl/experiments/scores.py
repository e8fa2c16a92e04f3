"""From the totals of runs to learning curves and one score per seed."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from structrl.core.arrays import Floats
from structrl.core.errors import StructRLError
from structrl.experiments.store import Result

MEASURES = {"return": "return per episode", "reward": "reward per step"}
SCORES = {"final": "over the last tenth of the run", "overall": "over the whole run"}
COLUMNS = ("steps", "rewards", "episodes", "returns", "lengths")  # of a `Curve`


def totals_of(runs: Mapping[int, Result]) -> Floats:
    """(columns, seeds, points)."""
    stacked = np.array([run.numbers for run in runs.values()])
    return stacked.reshape(len(runs), len(COLUMNS), -1).swapaxes(0, 1)


def _by_task(column: Any, tasks: int) -> Any:
    """(seeds, tasks, points). An agent that draws its own tasks has one unbroken curve."""
    return column.reshape(len(column), tasks, -1)


def best_measure(curves: Iterable[tuple[Floats, int]]) -> str:
    """The return, unless some run ends no episode of a task, or all episodes return the same."""
    least, most = np.inf, -np.inf
    for (_, _, episodes, returns, _), tasks in curves:
        if not _by_task(episodes, tasks).any(axis=2).all():
            return "reward"
        means = returns[episodes > 0] / episodes[episodes > 0]
        least, most = min(least, means.min()), max(most, means.max())
    return "reward" if np.isclose(least, most, rtol=1e-9, atol=0) else "return"


def curves_of(totals: Floats, measure: str, tasks: int, label: str) -> Floats:
    """(seeds, points).

    A stretch in which no episode ended shows the episode that was under way or, if that never
    ended, the last that did in the same task.
    """
    steps, rewards, episodes, returns, _ = totals
    if measure == "reward":
        return np.asarray(rewards / np.diff(steps, prepend=0))
    ended = _by_task(episodes > 0, tasks)
    if not ended.any(axis=2).all():
        raise StructRLError(
            f"A run of {label} ended no episode, so it has no return. Measure the reward."
        )
    means, points = _by_task(returns / np.maximum(episodes, 1), tasks), np.arange(ended.shape[2])
    if not ended.all():
        last = np.where(ended, points, 0).max(axis=2, keepdims=True)
        following = np.minimum.accumulate(np.where(ended, points, last)[..., ::-1], axis=2)
        means = np.take_along_axis(means, following[..., ::-1], axis=2)
    return np.asarray(means.reshape(steps.shape))


def score_of(curves: Floats, score: str) -> Floats:
    """One number per seed."""
    points = curves.shape[1] if score == "overall" else max(1, curves.shape[1] // 10)
    return np.asarray(curves[:, -points:].mean(axis=1))
