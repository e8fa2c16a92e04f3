"""Taxi as objects, with the seven terms of Diuk, Cohen and Littman (2008)."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from structrl.core.objects import Objects, Scene, exists, on, touching
from structrl.domains.taxi import world
from structrl.domains.taxi.maps import MOVES


class Taxi(NamedTuple):
    x: int
    y: int
    carrying: bool


class Passenger(NamedTuple):
    """Vanishes from the map on boarding."""

    x: int
    y: int


class Destination(NamedTuple):
    x: int
    y: int


class Wall(NamedTuple):
    x: float
    y: float


class Whim(NamedTuple):
    """Exists while a fickle passenger may still choose another destination."""


def taxi_objects(taxi: world.Taxi) -> Objects:
    landmarks = taxi.map.landmarks
    names = {cell: name for name, cell in landmarks.items()}

    def describe(state: Any) -> Iterator[Any]:
        yield Taxi(state.x, state.y, carrying=state.passenger == world.ABOARD)
        yield Destination(*landmarks[state.destination])
        if state.passenger != world.ABOARD:
            yield Passenger(*landmarks[state.passenger])
        if taxi.fickle and state.undecided:
            yield Whim()

    def payoff(scene: Scene, action: str) -> tuple[float, bool]:
        cab, destination = scene.one(Taxi), names.get(scene.one(Destination))
        waiting = next((names.get(each) for each in scene[Passenger]), None)
        # A wrong rule may imagine a destination that is no landmark; nobody is delivered there.
        passenger = world.ABOARD if cab.carrying and destination else waiting
        state = taxi.state_type(cab.x, cab.y, passenger, destination or next(iter(landmarks)))
        return taxi.payoff(state, action)

    def walls() -> Iterator[Wall]:
        for x in range(taxi.map.width):
            for y in range(taxi.map.height):
                for move, (dx, dy) in MOVES.items():
                    if taxi.map.blocked(x, y, move):
                        yield Wall(x + dx / 2, y + dy / 2)

    relations = [*touching(Taxi, Wall), on(Taxi, Passenger), on(Taxi, Destination)]
    classes: list[type] = [Taxi, Passenger, Destination]
    if taxi.fickle:
        classes, relations = [Taxi, Passenger, Whim, Destination], [*relations, exists(Whim)]
    return Objects(classes, describe, relations, dict.fromkeys(walls()), payoff)
