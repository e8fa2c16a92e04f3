"""Four rooms as a distribution of tasks."""

import functools
from typing import Any

import numpy as np

from structrl.core.errors import StructRLError, one_of
from structrl.domains.cells import Cell, cell_within
from structrl.domains.distributions import with_actions_of
from structrl.domains.four_rooms import PICTURE, RULES, FourRooms

_ROWS = PICTURE.splitlines()
_OPEN = [Cell(r, c) for r, row in enumerate(_ROWS) for c, mark in enumerate(row) if mark == "."]


class FourRoomsGoals(FourRooms):
    """Each task has its goal in one of `goals`, by default any cell but the start.

    `rules` and `slip` are those of `FourRooms`. As an ordinary domain it is its first goal's task.
    """

    measure = "reward"  # per step, since nearly every episode returns 1, however long it takes

    def __init__(
        self, rules: str = "option-critic", *, goals: Any = None, slip: float | None = None
    ) -> None:
        start = RULES[one_of("rules", rules, RULES)].get("start")
        if goals is None:
            goals = [cell for cell in _OPEN if cell != start]
        if not isinstance(goals, list | tuple) or not goals:
            raise StructRLError(f"goals must be a list of cells (row, column), not {goals!r}.")
        shape = len(_ROWS), len(_ROWS[0])
        self.possible_goals = [Cell(*cell_within(goal, shape, "goal")) for goal in goals]
        self._task_settings = rules, slip
        for goal in self.possible_goals:
            if goal not in _OPEN or goal == start:
                raise StructRLError(f"The goal {tuple(goal)} is a wall or the start.")
        super().__init__(rules, goal=self.possible_goals[0], slip=slip)
        self.model = with_actions_of(self.model, (self.task(g).model for g in self.possible_goals))

    def task(self, goal: Any) -> FourRooms:
        return _task(*self._task_settings, Cell(*goal))

    def draw_task(self, rng: np.random.Generator) -> FourRooms:
        return self.task(self.possible_goals[rng.integers(len(self.possible_goals))])


@functools.lru_cache(maxsize=4 * len(_OPEN))
def _task(rules: str, slip: float | None, goal: Cell) -> FourRooms:
    task = FourRooms(rules, goal=goal, slip=slip)
    task.name = f"four rooms with the goal at {tuple(goal)}"
    return task
