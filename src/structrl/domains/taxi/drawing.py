"""A policy drawn on Taxi's map."""

from collections.abc import Callable
from typing import Any

from structrl.core.explanation import Map

_SYMBOLS = {"north": "↑", "south": "↓", "east": "→", "west": "←", "pickup": "P", "dropoff": "D"}


def policy_maps(taxi: Any, policy: Callable[[Any], str], aboard: str) -> list[Map]:
    """The two halves of one errand, the first probe's if there is one: fetching and delivering."""
    landmarks = list(taxi.map.landmarks)
    source, destination = taxi.probes[0][2:4] if taxi.probes else landmarks[:2]

    def drawn(title: str, passenger: str) -> Map:
        rows = []
        for y in reversed(range(taxi.map.height)):
            row: list[str | None] = [None]
            for x in range(taxi.map.width):
                action = policy(taxi.state_type(x, y, passenger, destination))
                row += [_SYMBOLS[action], None if taxi.map.blocked(x, y, "east") else ""]
            rows.append(row)
        border: list[str | None] = [None] * len(rows[0])
        return Map(title, [border, *rows, border])

    return [
        drawn(f"Policy: fetch from {source} (P picks up)", source),
        drawn(f"Policy: deliver to {destination} (D drops off)", aboard),
    ]
