"""What each of Taxi's variables depends on."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from structrl.core.parents import Parents

if TYPE_CHECKING:
    from structrl.domains.taxi.world import Taxi

CELL = ("x", "y")


def taxi_parents(taxi: "Taxi") -> dict[str, Parents]:
    """A delivery ends the episode, so a dropoff that goes on has changed nothing."""
    at_passenger = (*CELL, "passenger")
    at_destination = (*at_passenger, "destination")
    boarding: dict[str, tuple[str, ...]] = {"passenger": at_passenger}
    if taxi.fickle:
        boarding["undecided"] = (*at_passenger, "undecided")
    return {
        **dict.fromkeys(("north", "south"), _move(taxi, "y", ("y",))),
        **dict.fromkeys(("east", "west"), _move(taxi, "x", CELL)),
        "pickup": Parents(boarding, reward=at_passenger, ending=()),
        "dropoff": Parents(reward=at_destination, ending=at_destination),
    }


def _move(taxi: "Taxi", axis: str, blocked_by: tuple[str, ...]) -> Parents:
    """A slip moves x and y together, and a fickle rider decides only once the taxi moves."""
    variables: dict[Any, tuple[str, ...]]
    if taxi.rainy:
        together = (*CELL, "destination", "undecided") if taxi.fickle else CELL
        variables = {together: together}
    else:
        variables = {axis: blocked_by}
        if taxi.fickle:
            variables["undecided"] = (*blocked_by, "undecided")
            variables["destination"] = (*blocked_by, "undecided", "destination")
    return Parents(variables, reward=(), ending=())


def taxi_sensors(taxi: "Taxi") -> dict[str, Callable[[Any], bool]]:
    """Inputs that are derived from the variables, and may serve as parents."""
    landmarks = taxi.map.landmarks
    return {
        "on passenger": lambda state: landmarks.get(state.passenger) == (state.x, state.y),
        "at destination": lambda state: landmarks[state.destination] == (state.x, state.y),
    }
