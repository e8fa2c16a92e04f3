"""An open square with a U-shaped barrier (Dayan and Hinton, 1993)."""

from dataclasses import replace
from typing import Any

import numpy as np

from structrl.core.errors import StructRLError, whole
from structrl.core.limits import check_size
from structrl.domains.cells import OPEN
from structrl.domains.grid import GridWorld


class UMaze(GridWorld):
    """Thin walls run along the left, the bottom and the right of the central quarter of the area.

    Each move costs 1, and episodes start anywhere. By default the goal is just inside the U's
    mouth, on the left. `size` is a multiple of 4.
    """

    def __init__(self, size: int = 32, goal: Any = None, max_steps: int | None = None) -> None:
        self.size = whole("size", size, 4)
        if self.size % 4:
            raise StructRLError(f"size must be a multiple of 4, not {size!r}.")
        check_size("This maze", self.size**2, 4)
        self.low, self.high = self.size // 4, 3 * self.size // 4
        goal = (self.low, self.low) if goal is None else goal
        super().__init__(np.ones((self.size,) * 2, bool), goal=goal, gamma=1.0, max_steps=max_steps)
        # The goal keeps its actions, so that an agent can go on learning once it has moved.
        marks = np.full(self.open.shape, OPEN, np.uint8)
        model = self.rules.table(marks, self.cells, self.model.start_states)
        sources = np.repeat(np.arange(model.n_states), model.n_actions)
        blocked = self._wall_between(sources, model.next_states)
        reached = np.where(blocked, sources, model.next_states).astype(np.int32)
        ends = np.isin(reached, [self.cells.index(cell) for cell in self.goals])
        self.model = replace(model, next_states=reached, terminated=ends)

    def _wall_between(self, first: Any, second: Any) -> Any:
        rows, columns = np.divmod([first, second], self.size)
        inside = (np.minimum(rows, columns) >= self.low) & (np.maximum(rows, columns) < self.high)
        return (inside[0] != inside[1]) & (rows.min(axis=0) >= self.low)

    def picture(self, state: Any = None) -> str:
        lines = []
        for row, cells in enumerate(super().picture(state).splitlines()):
            walled = (self.low - 1, self.high - 1) if self.low <= row < self.high else ()
            lines.append("".join(c + "| "[i not in walled] for i, c in enumerate(cells)).rstrip())
            if row == self.high - 1:
                lines.append(f"{' ' * (2 * self.low - 1)}+{'-' * (self.size - 1)}+")
        return "\n".join(lines)
