"""Keys and doors."""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from structrl.core.domain import Domain
from structrl.core.objects import DIRECTIONS, Objects, Relation, on, touching
from structrl.core.outcome import Outcome
from structrl.domains.tiles import Cell, Tiles, Wall

ROOMS = """
###########
#k S#   #G#
#S  D  k# #
#  S#   D #
###########"""


class KeysState(NamedTuple):
    x: int
    y: int
    held: int
    keys: frozenset[Cell]
    doors: frozenset[Cell]


class Robot(NamedTuple):
    x: int
    y: int
    keys: int


class Key(NamedTuple):
    x: int
    y: int


class Door(NamedTuple):
    x: int
    y: int


class Goal(NamedTuple):
    x: int
    y: int


class KeysAndDoors(Domain):
    """Walk from a start `S` to a goal `G`. Stepping on a key `k` takes it; a door `D` uses one up.

    Each step costs 1, except the last. A move has several conditions (no wall, and either no door
    or a key), which DOORmax cannot express. Agents are not told the rewards or where episodes end.
    """

    actions = tuple(DIRECTIONS)
    gamma, best_return, max_reward = 1.0, 0.0, 0.0

    def __init__(self, map: str | os.PathLike[str] | None = None, max_steps: int | None = 200):
        self.map = Tiles(ROOMS if map is None else map, "SGkD")
        self.entrances, self.goals = self.map.required("S"), self.map.required("G")
        self.max_steps = max_steps

    def starts(self) -> list[KeysState]:
        keys, doors = frozenset(self.map.cells["k"]), frozenset(self.map.cells["D"])
        return [KeysState(x, y, 0, keys, doors) for x, y in self.entrances]

    def outcomes(self, state: KeysState, action: str) -> Iterator[Outcome]:
        cell = self.map.moved((state.x, state.y), action)
        if cell not in state.doors or state.held:
            held = state.held + (cell in state.keys) - (cell in state.doors)
            state = KeysState(*cell, held, state.keys - {cell}, state.doors - {cell})
        arrived = (state.x, state.y) in self.goals
        yield Outcome(1.0, state, 0.0 if arrived else -1.0, arrived)

    def objects(self) -> Objects:
        def describe(state: KeysState) -> Iterator[Any]:
            yield Robot(state.x, state.y, state.held)
            yield from (Key(*cell) for cell in state.keys)
            yield from (Door(*cell) for cell in state.doors)

        return Objects(
            [Robot, Key, Door],
            describe,
            relations=[
                *(touching(Robot, kind) for kind in (Wall, Key, Door)),
                on(Robot, Goal),
                Relation("has_key", [Robot], lambda robot: robot.keys > 0),
            ],
            fixed=[*self.map.wall_objects(), *(Goal(*cell) for cell in self.goals)],
        )

    def picture(self, state: KeysState) -> str:
        layers: Any = {"G": self.goals, "k": state.keys, "D": state.doors, "@": [state[:2]]}
        return f"{self.map.draw(layers)}\nkeys held: {state.held}"
