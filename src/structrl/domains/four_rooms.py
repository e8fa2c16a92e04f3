"""Four rooms joined by hallways (Sutton, Precup and Singh, 1999)."""

from typing import Any

from structrl.core.errors import one_of
from structrl.domains.cells import Cell
from structrl.domains.grid import GridWorld

PICTURE = """\
#############
#.....#.....#
#.....#.....#
#...........#
#.....#.....#
#.....#.....#
##.####.....#
#.....###.###
#.....#.....#
#.....#.....#
#...........#
#.....#.....#
#############"""
HALLWAYS = (Cell(3, 6), Cell(6, 2), Cell(7, 9), Cell(10, 6))

RULES: dict[str, dict[str, Any]] = {
    "options": {
        "start": (1, 1),
        "goal": (7, 9),
        "slip": 1 / 3,
        "slip_to": "others",
        "goal_rule": "leave",
        "gamma": 0.9,
    },
    "option-critic": {
        "goal": (7, 9),
        "slip": 1 / 3,
        "slip_to": "neighbours",
        "gamma": 0.99,
        "max_steps": 1000,
    },
    "mlsh": {"start": (7, 9), "goal": (11, 11), "goal_rule": "occupy", "max_steps": 100},
}


class FourRooms(GridWorld):
    """The goal pays 1 and nothing else pays. `rules` picks one paper's version.

    "options": a move goes each other way with 1/9; any action from the goal pays and ends.
    "option-critic": with 1/3 a move goes to a random free neighbour; entering the goal pays and
    ends; episodes start anywhere.
    "mlsh": moves are sure; each of 100 steps on the goal pays.

    The other arguments replace that version's own. `goal=()` leaves out the goal, and `start=()`
    starts anywhere.
    """

    hallways = HALLWAYS

    def __init__(
        self,
        rules: str = "options",
        *,
        goal: Any = None,
        start: Any = None,
        slip: float | None = None,
        gamma: float | None = None,
        max_steps: int | None = None,
    ) -> None:
        given = {"goal": goal, "start": start, "slip": slip, "gamma": gamma, "max_steps": max_steps}
        changes = {name: value for name, value in given.items() if value is not None}
        settings = RULES[one_of("rules", rules, RULES)] | changes
        super().__init__(PICTURE, step_reward=0.0, goal_reward=1.0, **settings)

    def options(self) -> Any:
        """The eight options that lead from a room to one of its hallways."""
        from structrl.domains.hallways import hallway_options

        return hallway_options(self)
