"""Pitfall's first screen, as in Diuk, Cohen and Littman (2008)."""

import numpy as np
from numpy.typing import NDArray

from structrl.core.errors import flag, one_of
from structrl.domains.atari.console import Turn
from structrl.domains.atari.game import AtariGame
from structrl.domains.atari.pitfall_objects import EDGES, IN_FRONT, SPRITES, TERMS
from structrl.domains.atari.sprites import Sight

BONUS, COST = 100.0, 1.0
SHIFTS = {1: 144, -1: -140}  # from x on the screen to the right or left, to x on this one
JUMP, HEIGHT, RUNG = 103, 105, 108  # addresses in RAM
FLOORS, TOP_RUNG = (32, 86), 11
_GIVEN_AWAY = {
    "contact": [],
    "distances": ["the distances at which a hole or a wall matters to a jump"],
    "tailored": ["terms fitted to the game's rules, one for each effect"],
}


class Pitfall(AtariGame):
    """Leave the screen to the right. Beside the game's points, that pays 100 and an action costs 1.

    Leaving on either side ends the episode. With `onward`, the episode after an exit to the right
    begins on the next screen; otherwise each is a new game. `terms` is "contact" (`on` and `touch`,
    which do not determine how a jump ends), "distances" (also `touch` up to a jump away), or
    "tailored" (what DOORmax needs).
    """

    rom = "pitfall"
    sprites, fixed, in_front = SPRITES, EDGES, IN_FRONT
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
    gamma = 1.0
    max_steps = 100
    max_reward = best_return = BONUS

    def __init__(self, onward: bool = False, terms: str = "distances") -> None:
        super().__init__()
        self.onward, self.relations = flag("onward", onward), TERMS[one_of("terms", terms, TERMS)]
        self.told = [
            "when a jump, fall or climb is over (from RAM)",
            f"the goal (the edges end the episode, the right one pays {BONUS:g}, "
            f"an action costs {COST:g})",
            *_GIVEN_AWAY[terms],
        ]

    def busy(self, action: str, ram: NDArray[np.uint8]) -> bool:
        if ram[RUNG]:
            return action == "down" or (action == "up" and bool(ram[RUNG] > TOP_RUNG))
        return bool(ram[JUMP]) or ram[HEIGHT] not in FLOORS

    def judge(self, before: Sight, turn: Turn) -> Turn:
        turn = turn._replace(reward=turn.points - COST)
        if turn.terminated or not (before[0] and turn.state[0]):
            return turn
        harry = turn.state[0][0]
        side = round((before[0][0].x - harry.x) / SHIFTS[1])
        if not side:
            return turn
        # The episode's last state shows him beyond the edge of the screen that he left.
        return turn._replace(
            state=((harry._replace(x=harry.x + SHIFTS[side]),), *before[1:]),
            reward=turn.reward + BONUS * (side > 0),
            terminated=True,
            carries_on=side > 0 and self.onward,
        )

    def _identity(self) -> str:
        return f"{type(self).__name__} {self.onward} {self.objects().signature}"
