"""A point that drives and turns in a maze (Nachum et al., 2018)."""

import copy
import os
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from structrl.core.errors import StructRLError, flag, number, whole
from structrl.core.text import read_text
from structrl.core.worlds import Array, ArrayDomain, Subgoals
from structrl.domains.cells import CLIFF, GOAL, START, WALL, marks_of

U_MAZE = """\
#####
#G..#
###.#
#S..#
#####"""
CELL, GOAL_LIMIT = 4.0, 2.5
SPEED, LARGEST_TURN, START_NOISE = 0.2, 0.25, 0.1


class _World(NamedTuple):
    """A state is x, y, the heading, and the target's x and y."""

    walls: Array  # by x, then y, with walls all round
    corner: Array  # of walls[0, 0]
    targets: Array  # the lowest and the highest corner of the box that they are drawn from
    radius: Array
    sparse: Array

    @property
    def n_draws(self) -> int:
        return 5

    def start(self, xp: Any, draws: Array) -> Array:
        low, high = self.targets
        return xp.concatenate([START_NOISE * (2 * draws[:3] - 1), low + draws[3:] * (high - low)])

    def step(self, xp: Any, state: Array, action: Array, draws: Array) -> tuple[Any, Array, Array]:
        heading = state[2] + action[1]
        moved = state[:2] + SPEED * action[0] * xp.stack([xp.cos(heading), xp.sin(heading)])
        cell = ((moved - self.corner) / CELL).astype(np.int32)
        position = xp.where(self.walls[cell[0], cell[1]], state[:2], moved)
        state = xp.concatenate([position, heading[None], state[3:]])
        distance = xp.linalg.norm(position - state[3:])
        return state, -xp.where(self.sparse, distance >= self.radius, distance), False

    def observe(self, xp: Any, state: Array) -> Array:
        return xp.concatenate([state[:2], xp.cos(state[2:3]), xp.sin(state[2:3]), state[3:]])

    def succeeded(self, xp: Any, state: Array) -> Array:
        return xp.linalg.norm(state[:2] - state[3:]) < self.radius


class PointMaze(ArrayDomain):
    """`map` is a picture, or a file with one, of cells of side 4: # wall, . open, one S and one G.

    The start's centre is (0, 0), and y points up. An action is a drive within ±1 and a turn within
    ±0.25; a move into a wall is undone. You observe x, y, the heading's cosine and sine, and the
    target. A step costs the distance to the target or, if `sparse`, 1 outside `radius`. Success is
    being within `radius` at the last step. Training draws the target from the box around the open
    cells; evaluation, and `fixed_target`, put it on G.
    """

    gamma = 0.98
    controls = spaces.Box(*np.array([[-1, -LARGEST_TURN], [1, LARGEST_TURN]], np.float32))
    world: _World

    def __init__(
        self,
        map: str | os.PathLike[str] = U_MAZE,
        *,
        radius: float = 2.5,
        sparse: bool = False,
        fixed_target: bool = False,
        max_steps: int = 500,
    ) -> None:
        if not isinstance(map, str | os.PathLike):
            raise StructRLError(f"map must be a picture or the path of one, not {map!r}.")
        drawn = isinstance(map, str) and ("\n" in map or not map.strip("#. SG"))
        marks = marks_of(map if drawn else read_text(map))
        marks = np.pad(marks[::-1].T, 1, constant_values=WALL)
        starts, goals = np.argwhere(marks == START), np.argwhere(marks == GOAL)
        if len(starts) != 1 or len(goals) != 1 or (marks == CLIFF).any():
            raise StructRLError("A Point Maze needs exactly one S and one G, and has no cliff.")
        centres = (np.argwhere(marks != WALL) - starts) * CELL
        box = np.array([centres.min(0) - CELL / 2, centres.max(0) + CELL / 2], np.float32)
        self.goal = ((goals - starts) * CELL).astype(np.float32).repeat(2, 0)
        self.max_steps = whole("max_steps", max_steps, 1, 10**6)
        heading = np.array([[-1, -1], [1, 1]], np.float32)
        self.observations = spaces.Box(*np.hstack([box, heading, box]))
        self.world = _World(
            marks == WALL,
            (-(starts[0] + 0.5) * CELL).astype(np.float32),
            self.goal if flag("fixed_target", fixed_target) else box,
            np.float32(number("radius", radius, 0.0, above=True)),
            np.bool_(flag("sparse", sparse)),
        )

    def for_evaluation(self) -> "PointMaze":
        fixed = copy.copy(self)
        fixed.world = self.world._replace(targets=self.goal)
        vars(fixed).pop("fingerprint", None)
        return fixed

    def subgoals(self) -> Subgoals:
        return Subgoals(coordinates=(0, 1), limits=(GOAL_LIMIT, GOAL_LIMIT), hidden=(0, 1, 4, 5))
