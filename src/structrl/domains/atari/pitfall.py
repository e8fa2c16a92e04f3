"""Pitfall's first screen, as in Diuk, Cohen and Littman (2008)."""

import numpy as np
from numpy.typing import NDArray

from structrl.core.errors import flag
from structrl.domains.atari.boxes import Box, box_relations
from structrl.domains.atari.console import Turn
from structrl.domains.atari.game import AtariGame
from structrl.domains.atari.sprites import Sight, Sprite

BONUS = 100.0
SHIFTS = {1: 144, -1: -140}  # from x on the screen to the right or left, to x on this one
SKIN, SHIRT, TROUSERS = (228, 111, 111), (92, 186, 92), (53, 95, 24)
BARK, SOIL, BRICK = (105, 105, 15), (134, 134, 29), (167, 26, 26)
BLACK, WATER = (0, 0, 0), (45, 109, 152)
JUMP, HEIGHT, RUNG = 103, 105, 108  # addresses in RAM
FLOORS, TOP_RUNG = (32, 86), 11
SIDEWAYS = ("east", "west")


class Harry(Box): ...


class Hole(Box): ...


class Ladder(Box): ...


class Log(Box): ...


class Wall(Box): ...


class Entrance(Box): ...


class Exit(Box): ...


class Pitfall(AtariGame):
    """Leave the screen to the right. That pays 100, beside the game's own points.

    Leaving on either side ends the episode. With `onward`, the episode after an exit to the right
    begins on the next screen; otherwise each is a new game.
    """

    rom = "pitfall"
    sprites = (
        # His face is the part that no animation changes. The grid hides his kneeling at a log.
        Sprite(Harry, [SKIN], smallest=(2, 2), frame=(-3, -1, 8, 21), grid=(4, 8)),
        Sprite(Hole, [BLACK, WATER], rows=(117, 132), columns=(8, 160), smallest=(4, 3)),
        Sprite(Ladder, [SOIL], rows=(135, 179), gap=(0, 2), smallest=(2, 20), largest=(6, 44)),
        Sprite(Log, [BARK], rows=(117, 134), gap=(1, 1), smallest=(3, 8)),
        Sprite(Wall, [BRICK], rows=(147, 181), gap=(1, 1), smallest=(3, 8)),
    )
    in_front = (SKIN, SHIRT, TROUSERS)
    fixed = (Entrance(-32, 0, 40, 210), Exit(156, 0, 40, 210))
    macros = {  # noqa: RUF012
        "left": [("LEFT", 8)],
        "right": [("RIGHT", 8)],
        "up": [("UP", 8)],
        "down": [("DOWN", 8)],
        "jump_left": [("LEFTFIRE", 4), ("LEFT", 4)],
        "jump_right": [("RIGHTFIRE", 4), ("RIGHT", 4)],
        "jump_up": [("FIRE", 4), ("NOOP", 4)],
    }
    beat = 8  # The game reads the stick every 4th frame, and climbs every 8th.
    relations = (
        box_relations(Harry, Hole, SIDEWAYS),
        box_relations(Harry, Ladder, ()),
        box_relations(Harry, Log, SIDEWAYS, reach=2),
        box_relations(Harry, Wall, ["east"]),
        box_relations(Harry, Entrance, ()),
        box_relations(Harry, Exit, ()),
    )
    told = (
        "when a jump, fall or climb is over (from RAM)",
        f"where the screen ends; leaving ends the episode, and pays {BONUS:g} on the right",
    )
    max_steps = 200
    max_reward = BONUS

    def __init__(self, onward: bool = False) -> None:
        super().__init__()
        self.onward = flag("onward", onward)

    def busy(self, action: str, ram: NDArray[np.uint8]) -> bool:
        if ram[RUNG]:
            return action == "down" or (action == "up" and bool(ram[RUNG] > TOP_RUNG))
        return bool(ram[JUMP]) or ram[HEIGHT] not in FLOORS

    def judge(self, before: Sight, turn: Turn) -> Turn:
        if not (before[0] and turn.state[0]):
            return turn
        harry = turn.state[0][0]
        side = round((before[0][0].x - harry.x) / SHIFTS[1])
        if not side:
            return turn
        # The episode's last state shows him beyond the edge of the screen that he left.
        state = (harry._replace(x=harry.x + SHIFTS[side]),), *before[1:]
        won = side > 0 and not turn.terminated
        return turn._replace(
            state=state,
            reward=turn.points + BONUS * won,
            terminated=True,
            carries_on=won and self.onward,
        )

    def _identity(self) -> str:
        return f"{type(self).__name__} {self.onward}"
