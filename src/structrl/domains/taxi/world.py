"""Taxi's rules."""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, flag, number
from structrl.core.outcome import Outcome
from structrl.core.spaces import ProductSpace, Variable
from structrl.core.text import read_text
from structrl.domains.taxi.maps import MOVES, PICTURES, parse_map

ABOARD = "taxi"
STEP_REWARD, ILLEGAL_REWARD = -1.0, -10.0
SLIP, FICKLENESS = 0.1, 0.3

_SIDEWAYS = {
    move: ("east", "west") if dy else ("north", "south") for move, (_, dy) in MOVES.items()
}
_PROBES = (
    (2, 2, "Y", "R"),
    (2, 2, "Y", "G"),
    (2, 2, "Y", "B"),
    (2, 2, "R", "B"),
    (0, 4, "Y", "R"),
    (0, 3, "B", "G"),
)


class TaxiState(NamedTuple):
    x: int
    y: int
    passenger: str  # a landmark, or ABOARD
    destination: str


class FickleState(NamedTuple):
    x: int
    y: int
    passenger: str
    destination: str
    undecided: bool = False  # aboard, and the taxi has not moved since


class Taxi(Domain):
    """Fetch the passenger from one landmark and deliver them to another.

    Moves and a pickup cost 1, an illegal pickup or dropoff 10, and the delivery pays
    `delivery_reward` and ends the episode. `map` is a file or a picture. With `rainy`, a move slips
    to each side with probability 0.1. With `fickle`, the passenger picks another destination with
    probability 0.3 when the taxi first moves after the pickup. Unless `start_at_destination` is
    off, the passenger may begin at the destination, and must still be picked up and dropped off.
    """

    actions = (*MOVES, "pickup", "dropoff")
    gamma = 1.0

    def __init__(
        self,
        size: int = 5,
        map: str | os.PathLike[str] | None = None,
        rainy: bool = False,
        fickle: bool = False,
        delivery_reward: float = 0.0,
        start_at_destination: bool = True,
        max_steps: int | None = 100,
    ) -> None:
        if size not in tuple(PICTURES) or (map is not None and size != 5):
            raise StructRLError(f"Give a size of 5 or 10, or else a map; not size={size!r}.")
        if map is None:
            self.map = parse_map(PICTURES[size])
        elif isinstance(map, str) and "\n" in map:
            self.map = parse_map(map)
        elif isinstance(map, str | os.PathLike):
            self.map = parse_map(read_text(map), os.fspath(map))
        else:
            raise StructRLError(f"map must be a file's name or a picture, not {map!r}.")
        self.rainy, self.fickle = flag("rainy", rainy), flag("fickle", fickle)
        self.start_at_destination = flag("start_at_destination", start_at_destination)
        self.delivery_reward = number("delivery_reward", delivery_reward)
        self.max_reward = max(self.delivery_reward, STEP_REWARD)
        self.best_return, self.max_steps = self.delivery_reward, max_steps
        self.state_type: Any = FickleState if fickle else TaxiState
        self.probes = [self.state_type(*probe) for probe in _PROBES] if map is None else []

    def states(self) -> ProductSpace:
        landmarks = tuple(self.map.landmarks)
        ranges = [range(self.map.width), range(self.map.height), (*landmarks, ABOARD), landmarks]
        columns = zip(self.state_type._fields, [*ranges, (False, True)], strict=False)
        variables = [Variable(name, tuple(values)) for name, values in columns]
        return ProductSpace(variables, self.state_type._make)

    def starts(self) -> Iterator[Any]:
        for state in self.states():
            waiting = state.passenger != ABOARD and not getattr(state, "undecided", False)
            if waiting and (self.start_at_destination or state.passenger != state.destination):
                yield state

    def outcomes(self, state: Any, action: str) -> Iterator[Outcome]:
        cell = state.x, state.y
        if action in MOVES:
            yield from self._drive(state, action, 1 - 2 * SLIP if self.rainy else 1.0)
            for side in _SIDEWAYS[action] if self.rainy else ():
                yield from self._drive(state, side, SLIP)
        elif action == "pickup" and self.map.landmarks.get(state.passenger) == cell:
            wavering = {"undecided": True} if self.fickle else {}
            yield Outcome(1.0, state._replace(passenger=ABOARD, **wavering), STEP_REWARD)
        elif action == "dropoff" and self.can_deliver(state):
            delivered = self.state_type(*cell, state.destination, state.destination)
            yield Outcome(1.0, delivered, self.delivery_reward, terminated=True)
        else:
            yield Outcome(1.0, state, ILLEGAL_REWARD)

    def can_deliver(self, state: Any) -> bool:
        at_destination = self.map.landmarks[state.destination] == (state.x, state.y)
        return at_destination and state.passenger == ABOARD

    def _drive(self, state: Any, move: str, probability: float) -> Iterator[Outcome]:
        cell = self.map.moved(state.x, state.y, move)
        if not (self.fickle and state.undecided and cell != state[:2]):
            yield Outcome(probability, self.state_type(*cell, *state[2:]), STEP_REWARD)
            return
        for destination in self.map.landmarks:
            same = destination == state.destination
            chance = 1 - FICKLENESS if same else FICKLENESS / (len(self.map.landmarks) - 1)
            decided = FickleState(*cell, state.passenger, destination)
            yield Outcome(probability * chance, decided, STEP_REWARD)

    # What an agent may be told. Each is built only when an agent asks for it.

    def parents(self) -> Any:
        from structrl.domains.taxi.parents import taxi_parents

        return taxi_parents(self)

    def sensors(self) -> Any:
        from structrl.domains.taxi.parents import taxi_sensors

        return taxi_sensors(self)

    def objects(self) -> Any:
        from structrl.domains.taxi.objects import taxi_objects

        return taxi_objects(self)

    def relational_view(self) -> Any:
        from structrl.domains.taxi.relational import taxi_relational_view

        return taxi_relational_view(self)

    def tasks(self) -> Any:
        from structrl.domains.taxi.tasks import taxi_tasks

        return taxi_tasks(self)

    def options(self) -> Any:
        from structrl.domains.taxi.options import taxi_options

        return taxi_options(self)

    def payoff(self, state: Any, action: str) -> tuple[float, bool]:
        """The reward, and whether the episode ends: for agents that are told these."""
        outcome = next(self.outcomes(state, action))
        return outcome.reward, outcome.terminated

    def policy_maps(self, policy: Any) -> Any:
        """The policy drawn on the map, for the report."""
        from structrl.domains.taxi.drawing import policy_maps

        return policy_maps(self, policy, ABOARD)

    def picture(self, state: Any) -> str:
        aboard = state.passenger == ABOARD
        grid = self.map.draw({(state.x, state.y): "@" if aboard else "t"})
        where = "aboard" if aboard else f"at {state.passenger}"
        return f"{grid}\npassenger {where}, going to {state.destination}"
