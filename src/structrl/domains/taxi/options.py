"""Taxi's options."""

from structrl.core.options import Option
from structrl.domains.taxi.world import Taxi
from structrl.planning.subgoals import subgoal_option


def taxi_options(taxi: Taxi) -> list[Option]:
    """One per landmark: drive there by the quickest way."""
    x, y = taxi.state_space.codes[:, :2].T
    return [
        subgoal_option(taxi, (x == column) & (y == row), name=f"drive to {landmark}", gamma=0.99)
        for landmark, (column, row) in taxi.map.landmarks.items()
    ]
