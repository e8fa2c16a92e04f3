"""Small problems from the textbooks."""

from collections.abc import Iterator

from structrl.core.domain import Domain
from structrl.core.errors import whole
from structrl.core.limits import check_size
from structrl.core.outcome import Outcome
from structrl.domains.grid import GridWorld

CLIFF_WALKING = """\
............
............
............
SCCCCCCCCCCG"""

DYNA_MAZE = """\
.......#G
..#....#.
S.#....#.
..#......
.....#...
........."""


class CliffWalking(GridWorld):
    """Sutton and Barto's example 6.6. A step costs 1; a fall costs 100 and returns to the start."""

    def __init__(self, slip: float = 0.0, max_steps: int | None = None) -> None:
        super().__init__(CLIFF_WALKING, slip=slip, gamma=1.0, max_steps=max_steps)


class DynaMaze(GridWorld):
    """Sutton and Barto's example 8.1. Entering the goal, 14 steps away, pays 1."""

    def __init__(self, slip: float = 0.0, max_steps: int | None = None) -> None:
        super().__init__(
            DYNA_MAZE, slip=slip, step_reward=0.0, goal_reward=1.0, gamma=0.95, max_steps=max_steps
        )


class RiverSwim(Domain):
    """Strehl and Littman (2008): drifting to the near bank pays 5, and holding the far one 10,000.

    Swimming upstream gains a state with 0.3 and loses one with 0.1, or 0.7 at the far bank.
    """

    actions = ("downstream", "upstream")
    gamma = 0.95

    def __init__(self, length: int = 6) -> None:
        self.length = whole("length", length, 3)
        check_size("This river", self.length, len(self.actions))

    def states(self) -> range:
        return range(self.length)

    def starts(self) -> list[int]:
        return [1, 2]

    def outcomes(self, state: int, action: str) -> Iterator[Outcome]:
        back = max(state - 1, 0)
        if action == "downstream":
            yield Outcome(1.0, back, 5.0 if state == 0 else 0.0)
        elif state == self.length - 1:
            yield from (Outcome(0.3, state, 10_000.0), Outcome(0.7, back))
        else:
            yield from (Outcome(0.3, state + 1), Outcome(0.6, state), Outcome(0.1, back))

    def picture(self, state: int) -> str:
        return f"|{'~' * state}@{'~' * (self.length - state - 1)}|"
