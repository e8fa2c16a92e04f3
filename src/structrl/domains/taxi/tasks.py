"""Taxi's task graph, with Dietterich's abstractions."""

from typing import Any

from structrl.core.tasks import Call, Task, TaskGraph
from structrl.domains.taxi.maps import MOVES
from structrl.domains.taxi.world import ABOARD, Taxi


def taxi_tasks(taxi: Taxi) -> TaskGraph:
    """The completion values that leave out the taxi's cell are exact only for γ = 1."""
    landmarks = taxi.map.landmarks

    def pickup_legality(state: Any) -> bool:
        return bool(landmarks.get(state.passenger) == state[:2])

    def dropoff_legality(state: Any) -> bool:
        return taxi.can_deliver(state)

    by_legality = {"pickup": pickup_legality, "dropoff": dropoff_legality}
    return TaskGraph(
        Task(
            "root",
            ["get", "put"],
            completions={"get": ("passenger", "destination")},
            ends_with=["put"],
        ),
        Task(
            "get",
            [Call("navigate", lambda state: state.passenger), "pickup"],
            terminated=lambda state: state.passenger == ABOARD,
            abstraction=("x", "y", "passenger"),
            completions={"navigate": ("passenger",)},
        ),
        Task(
            "put",
            [Call("navigate", lambda state: state.destination), "dropoff"],
            terminated=lambda state: state.passenger != ABOARD,
            abstraction=("x", "y", "destination"),
            completions={"navigate": ("destination",)},
        ),
        Task(
            "navigate",
            MOVES,
            parameters=landmarks,
            terminated=lambda state, landmark: state[:2] == landmarks[landmark],
            abstraction=("x", "y"),
        ),
        rewards={**dict.fromkeys(MOVES, ()), **by_legality},
        # The parents of Diuk's factored model: walls stand only to the east and the west.
        effects={"north": "y", "south": "y", "east": ("x", "y"), "west": ("x", "y"), **by_legality},
    )
