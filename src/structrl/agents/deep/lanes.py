"""Choosing how a domain is stepped, and evaluating a policy in it."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from structrl.agents.deep.controls import Controls
from structrl.agents.deep.fused import FusedLanes
from structrl.agents.deep.learner import Learner
from structrl.agents.deep.live import LiveLanes
from structrl.agents.deep.senses import OneHot, Senses
from structrl.agents.deep.tables import table_worlds
from structrl.core.domain import Domain
from structrl.core.errors import UnsuitableError
from structrl.core.worlds import ArrayDomain

UNLIMITED_EPISODE = 1000  # where an evaluation stops if the domain has no time limit


class Evaluation(NamedTuple):
    """Episodes without exploration. `success` is None where the domain defines none."""

    steps: int
    mean_return: float
    success: float | None

    @property
    def rank(self) -> tuple[float, float]:
        return self.success or 0.0, self.mean_return


def lanes_in(
    learner: Learner,
    tasks: Sequence[Domain],
    codecs: tuple[Senses, Controls],
    count: int,
    seed: int,
    shared: bool = False,
) -> FusedLanes | LiveLanes:
    """`count` lanes, split evenly among `tasks`."""
    limits, senses = [task.step_limit for task in tasks], codecs[0]
    worlds: list[Any] = [task.world for task in tasks if isinstance(task, ArrayDomain)]
    shapes = {(type(world), *map(np.shape, world)) for world in worlds}
    if len(worlds) == len(tasks) and len(shapes) == 1:
        return FusedLanes(learner, worlds, limits, count)
    tables = [task.model for task in tasks if task.model is not None]
    for task in tasks:
        if task.model is not None and not len(task.model.start_states):
            raise UnsuitableError(f"{task.name} has no starts, so no episode can begin.")
    timed = any(table.durations is not None or table.reward_rates is not None for table in tables)
    if len(tables) == len(tasks) and not timed and isinstance(senses, OneHot):
        return FusedLanes(learner, table_worlds(tables, senses), limits, count)
    return LiveLanes(learner, tasks, codecs, count, seed, shared)


class Examiner:
    """Plays the same episodes with any weights, on each task's `for_evaluation()` if it has one."""

    def __init__(
        self,
        learner: Learner,
        tasks: Sequence[Any],
        codecs: tuple[Senses, Controls],
        episodes: int,
        seed: int,
    ) -> None:
        tasks = [
            each.for_evaluation() if hasattr(each, "for_evaluation") else each for each in tasks
        ]
        count = math.ceil(episodes / len(tasks)) * len(tasks)
        self.lanes, self.seed = lanes_in(learner, tasks, codecs, count, seed), seed
        self.limit = max(task.step_limit or UNLIMITED_EPISODE for task in tasks)

    def evaluate(self, weights: Any, steps: int) -> Evaluation:
        returns, successes = map(np.asarray, self.lanes.episodes(weights, self.seed, self.limit))
        success = None if np.isnan(successes).all() else float(np.nan_to_num(successes).mean())
        return Evaluation(steps, float(returns.mean()), success)
