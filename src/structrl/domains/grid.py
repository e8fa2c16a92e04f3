"""Grid worlds from a picture or an array."""

from collections.abc import Sized
from typing import Any

import numpy as np

from structrl.core.errors import StructRLError, number, whole
from structrl.core.explanation import Map
from structrl.core.limits import check_size
from structrl.core.tabled import TabledDomain
from structrl.domains.cells import (
    CLIFF,
    GOAL,
    OPEN,
    START,
    WALL,
    Cell,
    CellSpace,
    GridLayout,
    Marks,
    cell_within,
    marks_of,
)
from structrl.domains.grid_rules import MOVES, GridRules
from structrl.domains.surroundings import surroundings

__all__ = ["MOVES", "Cell", "GridWorld"]

EXAMPLE = """\
...#G
.#...
S#..."""


class GridWorld(TabledDomain):
    """`grid` is a Boolean array of open cells, or a picture: # wall, . open, S, G and C for cliff.

    `start` and `goal` are a cell (row, column) or a list of cells, and replace the picture's.
    Without a start, episodes begin in any cell but a goal.

    A move pays `step_reward` times its length, so √2 times on a diagonal, which cannot cut a wall's
    corner. A blocked move stays put. A move onto a cliff pays `cliff_reward` instead, and returns
    to the first start without ending the episode.

    With probability `slip` a move goes astray: to its two "sides", in any of the "others"
    directions, or to any of the free "neighbours".

    `goal_reward` is added, by `goal_rule`, when you "enter" a goal, which ends the episode; when
    you "leave" it by any action, which ends it too; or on each step after which you "occupy" it.
    """

    def __init__(
        self,
        grid: Any = EXAMPLE,
        *,
        start: Any = None,
        goal: Any = None,
        moves: int = 4,
        slip: float = 0.0,
        slip_to: str = "sides",
        step_reward: float = -1.0,
        goal_reward: float = 0.0,
        cliff_reward: float = -100.0,
        goal_rule: str = "enter",
        gamma: float | None = None,
        max_steps: int | None = None,
    ) -> None:
        self.rules = GridRules(
            moves, slip, slip_to, step_reward, goal_reward, cliff_reward, goal_rule
        )
        self.gamma = None if gamma is None else number("gamma", gamma, 0.0, 1.0)
        self.max_steps = None if max_steps is None else whole("max_steps", max_steps, 1)
        marks = marks_of(grid)
        self.open = (marks != WALL) & (marks != CLIFF)
        check_size("This grid", int(self.open.sum()), moves)
        _place(marks, {"start": (START, start), "goal": (GOAL, goal)})
        self.cells = CellSpace(self.open)
        self._layout = GridLayout(marks, self.cells)
        super().__init__(self.rules.table(marks, self.cells, _starts(marks, self.open)))
        if goal_rule != "occupy" and step_reward <= 0 and cliff_reward <= 0:
            self.best_return = max(0.0, step_reward + goal_reward)

    @property
    def goals(self) -> list[Cell]:
        return [Cell(*cell) for cell in np.argwhere(self._layout.marks == GOAL).tolist()]

    def picture(self, state: Any = None) -> str:
        """The grid as a picture, with @ at `state`."""
        return self._layout.picture(state)

    def layout(self) -> GridLayout:
        return self._layout

    def to_map(self, title: str, symbols: Any = None, values: Any = None, legend: str = "") -> Map:
        """A section for `explain()`, from one symbol and one value per state."""
        return self._layout.to_map(title, symbols, values, legend)

    def local_features(self) -> Any:
        """For each state, which of the eight cells around it are open."""
        return surroundings(self.open)

    def levels(self) -> Any:
        """The grid quartered again and again, for feudal learning."""
        from structrl.domains.quarters import quartered_levels

        return quartered_levels(self)


def _place(marks: Marks, wanted: dict[str, tuple[int, Any]]) -> None:
    given = {kind: (mark, cells) for kind, (mark, cells) in wanted.items() if cells is not None}
    for mark, _ in given.values():
        marks[marks == mark] = OPEN
    taken = {WALL: "inside a wall", CLIFF: "on a cliff", START: "a start", GOAL: "a goal"}
    for kind, (mark, cells) in given.items():
        several = isinstance(cells, list | tuple | set | np.ndarray) and all(
            isinstance(each, Sized) for each in cells
        )
        for each in cells if several else [cells]:
            cell = cell_within(each, marks.shape, kind)
            if marks[cell] not in (OPEN, mark):
                raise StructRLError(f"The {kind} {cell} is {taken[marks[cell]]}.")
            marks[cell] = mark


def _starts(marks: Marks, open_cells: Any) -> Any:
    by_state = marks[open_cells]
    starts = np.flatnonzero(by_state == START)
    if not len(starts):
        if (marks == CLIFF).any():
            raise StructRLError("A grid with a cliff needs a start, to which a fall returns.")
        starts = np.flatnonzero(by_state == OPEN)
    if not len(starts):
        raise StructRLError("The grid has no open cell to start from.")
    return starts.astype(np.int32)
