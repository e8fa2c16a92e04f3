"""The terrain robot of Diuk, Li and Leffler (2009), on a grid."""

import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple

from structrl.core.domain import Domain
from structrl.core.errors import number
from structrl.core.outcome import Outcome
from structrl.core.spaces import ProductSpace, Variable

WIDTH, HEIGHT = 18, 14
START, GOAL = (5, 7), (14, 8)
STEP_REWARD, GOAL_REWARD, FALL_REWARD = -0.025, 1.0, -1.0
HEADINGS = {"east": (1, 0), "north": (0, 1), "west": (-1, 0), "south": (0, -1)}
TRUE_SENSOR = "9 vertical stripes"

# What the four actions do on each colour of ground.
_CONTROLS = (("left", "right", "forward", "backward"), ("right", "left", "backward", "forward"))
_STALL = "stall"
_STRIPES = {
    TRUE_SENSOR: ("x", 9),
    "7 horizontal stripes": ("y", 7),
    "3 horizontal stripes": ("y", 3),
    "5 vertical stripes": ("x", 5),
}


class Pose(NamedTuple):
    x: int
    y: int
    heading: str


class Terrain(Domain):
    """Drive to the goal across nine stripes of two colours, on which the controls are opposite.

    Actions 0 to 3 turn left, turn right, go forward and go backward on one colour, and do the
    reverse on the other. With probability `stall` nothing happens. The goal pays 1, driving off the
    edge −1, and any other step −0.025. Of four sensors that each report a colour, one sees the real
    stripes.
    """

    actions = (0, 1, 2, 3)
    gamma = 1.0
    max_reward = best_return = GOAL_REWARD

    def __init__(self, stall: float = 0.1, max_steps: int | None = 50) -> None:
        self.stall, self.max_steps = number("stall", stall, 0.0, 0.9), max_steps

    def states(self) -> ProductSpace:
        ranges = map(tuple, (range(WIDTH), range(HEIGHT), HEADINGS))
        return ProductSpace(map(Variable, Pose._fields, ranges), Pose._make)

    def starts(self) -> list[Pose]:
        return [Pose(*START, "east")]

    def outcomes(self, state: Pose, action: int) -> Iterator[Outcome]:
        motion = _CONTROLS[_colour(TRUE_SENSOR, state)][action]
        yield Outcome(1 - self.stall, *_moved(motion, state))
        yield Outcome(self.stall, *_moved(_STALL, state))

    def sensors(self) -> dict[str, Callable[[Pose], int]]:
        return {name: functools.partial(_colour, name) for name in _STRIPES}

    def motions(self) -> dict[str, Callable[[Pose], tuple[Pose, float, bool]]]:
        """Where each motion leads, what it pays and whether it ends; not which action causes it."""
        return {name: functools.partial(_moved, name) for name in (*_CONTROLS[0], _STALL)}

    def picture(self, state: Pose) -> str:
        marks = {GOAL: "G", (state.x, state.y): ">^<v"[list(HEADINGS).index(state.heading)]}
        ground = [".:"[_colour(TRUE_SENSOR, Pose(x, 0, "east"))] for x in range(WIDTH)]
        return "\n".join(
            "".join(marks.get((x, y), ground[x]) for x in range(WIDTH))
            for y in reversed(range(HEIGHT))
        )


def _colour(sensor: str, pose: Pose) -> int:
    axis, stripes = _STRIPES[sensor]
    return (pose.x * stripes // WIDTH if axis == "x" else pose.y * stripes // HEIGHT) % 2


def _moved(motion: str, pose: Pose) -> tuple[Pose, float, bool]:
    if motion in ("left", "right"):
        headings = list(HEADINGS)
        turned = headings.index(pose.heading) + (1 if motion == "left" else -1)
        return pose._replace(heading=headings[turned % 4]), STEP_REWARD, False
    sign = {"forward": 1, "backward": -1, _STALL: 0}[motion]
    dx, dy = HEADINGS[pose.heading]
    x, y = pose.x + sign * dx, pose.y + sign * dy
    if not (0 <= x < WIDTH and 0 <= y < HEIGHT):
        return pose, FALL_REWARD, True
    arrived = (x, y) == GOAL
    return Pose(x, y, pose.heading), GOAL_REWARD if arrived else STEP_REWARD, arrived
