"""What each level's managers would order."""

from collections.abc import Callable
from typing import Any

import numpy as np

from structrl.agents.hierarchical.pieces import NONE, Pieces
from structrl.core.discrete import EXPLAINED_STATES
from structrl.core.explanation import Map, Section, Table
from structrl.core.spaces import Space

MAPPED_STATES = 20_000


def feudal_sections(
    pieces: Pieces, best_order: Callable[[int, int], int], states: Space, layout: Any
) -> list[Section]:
    """A summary, then each level's orders: a map on a grid, and else a table."""
    visited = np.flatnonzero(pieces.first_piece[:, -1] != NONE)
    targets = pieces.leads_to[: pieces.count]
    while (targets != targets[targets]).any():
        targets = targets[targets]
    summary: list[list[Any]] = []
    sections: list[Section] = []
    for level in range(1, pieces.regions.shape[1]):
        found, firsts, members = np.unique(
            targets[pieces.first_piece[visited, level]], return_index=True, return_inverse=True
        )
        summary.append([level, int(pieces.regions[:, level].max()) + 1, len(found)])
        mapped = layout is not None and len(states) <= MAPPED_STATES
        examples = visited[firsts if mapped else firsts[:EXPLAINED_STATES]]
        orders = np.array([best_order(state, level) for state in examples.tolist()], np.int64)
        bound_for = np.searchsorted(found, targets[orders])
        title = f"Orders at level {level}"
        if mapped:
            regions = pieces.regions[:, level]
            sections.append(_map(title, layout, regions, visited, firsts, members, bound_for))
            continue
        rows = [
            [states.label(state), "search" if there == here else f"go to {states.label(goal)}"]
            for here, (state, there, goal) in enumerate(
                zip(examples, bound_for, visited[firsts[bound_for]], strict=True)
            )
        ]
        sections.append(Table(title, ["in the piece around", "order"], rows))
    return [Table("Levels", ["level", "regions", "connected pieces found"], summary), *sections]


def _map(
    title: str, layout: Any, regions: Any, visited: Any, firsts: Any, members: Any, bound_for: Any
) -> Map:
    """An arrow toward the region that is ordered or * for a search, with the searched shaded."""
    own, sizes = regions[visited[firsts]], np.bincount(regions)
    centres = [
        np.bincount(regions, each) / sizes for each in (layout.cells.rows, layout.cells.columns)
    ]
    down, right = (centre[own[bound_for]] - centre[own] for centre in centres)
    arrows = np.where(
        abs(down) > abs(right), np.where(down > 0, "↓", "↑"), np.where(right > 0, "→", "←")
    )
    searches = bound_for == np.arange(len(own))
    symbols, shades = np.full(len(regions), ""), np.full(len(regions), np.nan)
    symbols[visited], shades[visited] = (
        np.where(searches, "*", arrows)[members],
        searches[members] / 2,
    )
    drawn: Map = layout.to_map(title, symbols, shades)
    return drawn
