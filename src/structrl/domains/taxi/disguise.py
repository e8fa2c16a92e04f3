"""Taxi as shapes without names, for people who are to find out its rules."""

from typing import Any

from structrl.domains.taxi.world import ABOARD, Taxi


def disguised_picture(taxi: Taxi, state: Any) -> str:
    """A box moves among diamonds. The circle shrinks and moves with it, to the filled diamond."""
    grid = taxi.map
    places = dict.fromkeys(grid.landmarks.values(), "◇") | {grid.landmarks[state.destination]: "◆"}
    here = state.x, state.y
    circle = {here: "•"} if state.passenger == ABOARD else {grid.landmarks[state.passenger]: "●"}

    def cell(x: int, y: int) -> str:
        inside = places.get((x, y), " ") + circle.get((x, y), " ")
        return f"[{inside}]" if (x, y) == here else f" {inside} "

    def row(y: int) -> str:
        sides = ("┃" if grid.blocked(x, y, "east") else "┊" for x in range(grid.width))
        return "┃" + "".join(cell(x, y) + side for x, side in enumerate(sides))

    edge = "━" * (5 * grid.width - 1)
    return "\n".join([f"┏{edge}┓", *map(row, reversed(range(grid.height))), f"┗{edge}┛"])
