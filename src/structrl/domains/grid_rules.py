"""How moves on a grid turn out, as a table built with array operations."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from structrl.core.arrays import Flags, Floats, Indices
from structrl.core.errors import StructRLError, number, one_of
from structrl.core.model import Model
from structrl.core.spaces import ListedSpace
from structrl.domains.cells import CLIFF, GOAL, WALL, CellSpace, Marks

MOVES = {
    "north": (-1, 0),
    "south": (1, 0),
    "east": (0, 1),
    "west": (0, -1),
    "north-east": (-1, 1),
    "north-west": (-1, -1),
    "south-east": (1, 1),
    "south-west": (1, -1),
}
_BLOCKED, _FALLS = -1, -2
_CELLS_AT_ONCE = 4096  # The working arrays then stay in the processor's cache.


@dataclass(frozen=True)
class GridRules:
    """`GridWorld` describes the settings."""

    moves: int
    slip: float
    slip_to: str
    step_reward: float
    goal_reward: float
    cliff_reward: float
    goal_rule: str

    def __post_init__(self) -> None:
        if type(self.moves) is not int or self.moves not in (4, 8):
            raise StructRLError(f"moves must be 4 or 8, not {self.moves!r}.")
        number("slip", self.slip, 0.0, 1.0)
        one_of("slip_to", self.slip_to, ("sides", "others", "neighbours"))
        one_of("goal_rule", self.goal_rule, ("enter", "leave", "occupy"))
        for name in ("step_reward", "goal_reward", "cliff_reward"):
            number(name, getattr(self, name))

    @property
    def directions(self) -> Any:
        return np.array(list(MOVES.values())[: self.moves])

    def table(self, marks: Marks, cells: CellSpace, starts: Indices) -> Model:
        targets, is_goal = self._targets(marks, cells), marks[cells.open] == GOAL
        widest = self.moves + 1 if self.slip else 1
        room = len(cells) * self.moves * (min(widest, 3) if self.slip_to == "sides" else widest)
        # Memory that is never written costs nothing, so the most that can be needed is reserved.
        columns = [np.empty(room, kind) for kind in (np.int32, float, float, bool)]
        offsets = np.zeros(len(cells) * self.moves + 1, np.int64)
        used = 0
        for first in range(0, len(cells), _CELLS_AT_ONCE):
            here = np.arange(first, min(first + _CELLS_AT_ONCE, len(cells)), dtype=np.int32)
            counts, parts = self._outcomes(here, targets[here], is_goal, int(starts[0]))
            offsets[1 + first * self.moves :][: len(counts)] = used + counts.cumsum()
            for column, part in zip(columns, parts, strict=True):
                column[used : used + len(part)] = part
            used += len(parts[0])
        next_states, probabilities, rewards, terminated = (column[:used] for column in columns)
        actions = ListedSpace(list(MOVES)[: self.moves], "action")
        outcomes = offsets, next_states, probabilities, rewards, terminated
        return Model(cells, actions, *outcomes, starts, np.full(len(starts), 1 / len(starts)))

    def _targets(self, marks: Marks, cells: CellSpace) -> Indices:
        """(states, moves): the state that each move reaches, `_BLOCKED` or `_FALLS`."""
        numbers = np.where(marks == CLIFF, np.int32(_FALLS), cells.numbers)
        numbers = np.pad(numbers, 1, constant_values=_BLOCKED)
        walls = np.pad(marks == WALL, 1, constant_values=True)
        rows, columns = cells.rows + 1, cells.columns + 1
        targets = np.empty((len(cells), self.moves), np.int32)
        for move, (down, right) in enumerate(self.directions.tolist()):
            targets[:, move] = numbers[rows + down, columns + right]
            if down and right:
                targets[walls[rows + down, columns] | walls[rows, columns + right], move] = _BLOCKED
        return targets

    def _move_chances(self, blocked: Flags) -> Floats:
        """(cells or 1, actions, moves): the chance that an action sets off in each direction."""
        intended = np.eye(self.moves)
        if self.slip_to == "neighbours":
            astray = (~blocked | blocked.all(axis=1, keepdims=True))[:, None, :] * 1.0
        elif self.slip_to == "others":
            astray = 1.0 - intended[None]
        else:
            units = self.directions / np.hypot(*self.directions.T)[:, None]
            astray = np.isclose(units @ units.T, np.cos(2 * np.pi / self.moves))[None] * 1.0
        chances: Floats = self.slip * astray / astray.sum(axis=2, keepdims=True)
        return chances + (1.0 - self.slip) * intended

    def _outcomes(self, here: Indices, targets: Indices, is_goal: Flags, restart: int) -> Any:
        """The number of outcomes of each pair, and their columns of the table.

        A pair has a slot for each move, then one for staying and one for falling.
        """
        stay, fall = self.moves, self.moves + 1
        sets_off = self._move_chances(targets == _BLOCKED)
        chances = np.empty((len(here), self.moves, self.moves + 2))
        chances[..., :stay] = sets_off * (targets >= 0)[:, None, :]
        for slot, code in ((stay, _BLOCKED), (fall, _FALLS)):
            chances[..., slot] = np.einsum("...am,...m->...a", sets_off, (targets == code) * 1.0)
        reached = np.column_stack([targets, here, np.full_like(here, restart)])
        if self.goal_rule != "occupy":
            chances[is_goal[here]] = 0.0
        if self.goal_rule == "leave":
            chances[is_goal[here], :, stay] = 1.0
        possible = np.flatnonzero(chances.ravel() > 0)
        pair, slots = np.divmod(possible.astype(np.int32), self.moves + 2)
        cell, action = np.divmod(pair, self.moves)
        next_states = reached[cell, slots]
        pays = is_goal[here[cell] if self.goal_rule == "leave" else next_states] & (slots != fall)
        rewards = (self.step_reward * np.hypot(*self.directions.T))[action]
        rewards[pays] += self.goal_reward
        rewards[slots == fall] = self.cliff_reward
        terminated = pays & (self.goal_rule != "occupy")
        counts = np.bincount(pair, minlength=len(here) * self.moves)
        return counts, (next_states, chances.ravel()[possible], rewards, terminated)
