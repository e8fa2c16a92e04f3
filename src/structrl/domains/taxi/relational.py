"""Taxi in relational states and actions."""

from typing import Any, NamedTuple

import networkx as nx

from structrl.core.relational import RelationalView
from structrl.domains.taxi.maps import MOVES, Cell
from structrl.domains.taxi.world import ABOARD, Taxi


class Errand(NamedTuple):
    carrying: bool
    at_target: bool  # the passenger, or when carrying the destination


def taxi_relational_view(taxi: Taxi) -> RelationalView:
    grid = taxi.map

    known: dict[str, dict[Cell, int]] = {}

    def distances(landmark: str) -> dict[Cell, int]:
        if landmark not in known:
            cells = [(x, y) for x in range(grid.width) for y in range(grid.height)]
            roads = nx.Graph((cell, grid.moved(*cell, move)) for cell in cells for move in MOVES)
            known[landmark] = nx.single_source_shortest_path_length(roads, grid.landmarks[landmark])
        return known[landmark]

    def target(state: Any) -> Any:
        return state.destination if state.passenger == ABOARD else state.passenger

    def errand(state: Any) -> Errand:
        return Errand(state.passenger == ABOARD, grid.landmarks[target(state)] == state[:2])

    def actions(state: Any) -> dict[str, list[str]]:
        away, cell = distances(target(state)), (state.x, state.y)
        here = away.get(cell, 0)
        nearer = [move for move in MOVES if away.get(grid.moved(*cell, move), 0) < here]
        others = [move for move in MOVES if move not in nearer]
        return {"approach": nearer, "retreat": others, "pickup": ["pickup"], "dropoff": ["dropoff"]}

    return RelationalView(errand, actions, gives_away="navigation")
