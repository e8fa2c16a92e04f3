"""A small Pac-Man, after the illustration in Diuk's thesis (2010)."""

import itertools
import math
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from structrl.core.domain import Domain
from structrl.core.objects import DIRECTIONS, Objects, exists, on, touching
from structrl.core.outcome import Outcome
from structrl.domains.tiles import Cell, Tiles, Wall

MAZE = """
#######
#P . .#
# # # #
#o . G#
# # # #
#.   .#
#######"""

STEP, DOT, GHOST, WIN, DEATH = -1.0, 10.0, 20.0, 50.0, -100.0
EATEN = (-1, -1)  # where a ghost is once it is gone


class PacManState(NamedTuple):
    pacman: Cell
    powered: bool
    ghosts: tuple[Cell, ...]
    dots: frozenset[Cell]
    pellets: frozenset[Cell]


class Pacman(NamedTuple):
    x: int
    y: int
    powered: bool


class Dot(NamedTuple):
    x: int
    y: int


class Pellet(NamedTuple):
    x: int
    y: int


class Ghost(NamedTuple):
    name: str
    x: int
    y: int


class PacMan(Domain):
    """Eat every dot `.` and keep away from the ghosts `G`. A pellet `o` gives power for good.

    Pac-Man `P` moves first. A ghost on his new cell is eaten if he has power, and otherwise stays
    there. Every other ghost steps to a random free neighbour. If he then shares a cell with one and
    has no power, he dies. A step pays the first that applies of: death −100, the last dot 50, a
    ghost 20, a dot 10, and −1. The states are never listed, and agents are not told the rewards.
    """

    actions = tuple(DIRECTIONS)
    gamma, max_reward, enumerable = 0.95, WIN, False

    def __init__(self, map: str | os.PathLike[str] | None = None, max_steps: int | None = 100):
        self.map = Tiles(MAZE if map is None else map, "PG.o")
        self.entrances, self.dots = self.map.required("P"), frozenset(self.map.required("."))
        self.max_steps = max_steps

    def starts(self) -> list[PacManState]:
        ghosts, pellets = tuple(self.map.cells["G"]), frozenset(self.map.cells["o"])
        return [PacManState(cell, False, ghosts, self.dots, pellets) for cell in self.entrances]

    def outcomes(self, state: PacManState, action: str) -> Iterator[Outcome]:
        cell = self.map.moved(state.pacman, action)
        met = cell if cell != state.pacman else None
        dots, pellets = state.dots - {cell}, state.pellets - {cell}
        powered = state.powered or cell in state.pellets
        eats = state.powered and met in state.ghosts
        reward = WIN if not dots else GHOST if eats else DOT if cell in state.dots else STEP
        options = [self._ghost_moves(ghost, met, eats) for ghost in state.ghosts]
        chance = 1 / math.prod(map(len, options))
        for ghosts in itertools.product(*options):
            after = PacManState(cell, powered, ghosts, dots, pellets)
            dies = cell in ghosts and not powered
            yield Outcome(chance, after, DEATH if dies else reward, dies or not dots)

    def _ghost_moves(self, ghost: Cell, met: Cell | None, eats: bool) -> list[Cell]:
        if ghost in (met, EATEN):
            return [EATEN if eats else ghost]
        steps = [self.map.moved(ghost, direction) for direction in DIRECTIONS]
        return [cell for cell in steps if cell != ghost] or [ghost]

    def objects(self) -> Objects:
        def describe(state: PacManState) -> Iterator[Any]:
            yield Pacman(*state.pacman, state.powered)
            yield from (Dot(*cell) for cell in state.dots)
            yield from (Pellet(*cell) for cell in state.pellets)
            yield from (Ghost(str(i), *at) for i, at in enumerate(state.ghosts) if at != EATEN)

        return Objects(
            [Pacman, Dot, Pellet, Ghost],
            describe,
            relations=[
                *(touching(Pacman, kind) for kind in (Wall, Dot, Pellet, Ghost)),
                touching(Ghost, Wall),
                on(Pacman, Ghost),
                exists(Dot),
            ],
            fixed=self.map.wall_objects(),
        )

    def picture(self, state: PacManState) -> str:
        hero = "@" if state.powered else "P"
        layers: Any = {".": state.dots, "o": state.pellets, hero: [state.pacman], "G": state.ghosts}
        return self.map.draw(layers)
