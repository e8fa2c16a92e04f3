"""Discovered and learned options, drawn on their grid."""

from typing import Any

from structrl.core.errors import UnsuitableError
from structrl.core.explanation import Map
from structrl.reports.figures import draw_map, new_figure

COLUMNS = 5
_RANGES = {"termination probability": (0.0, 1.0), "initiation set": (0.0, 2.5)}


def draw_option_map(axes: Any, grid: Map) -> None:
    """A probability keeps its full scale, and a set needs none."""
    shown = Map(grid.title, grid.symbols, grid.values) if grid.legend == "initiation set" else grid
    draw_map(axes, shown, *_RANGES.get(grid.legend, (None, None)))


def plot_options(source: Any) -> Any:
    """A Matplotlib figure of what `discover_options` returned, or of an agent's options.

    It shows visit counts, subgoals and initiation sets, or termination probabilities.
    """
    if hasattr(source, "explain"):
        maps = [part for part in source.explain().sections if isinstance(part, Map)]
    else:
        layout = getattr(source, "layout", None)
        maps = [] if layout is None else source.maps(layout)
    if not maps:
        raise UnsuitableError("plot_options needs options or an agent on a grid.")
    columns = min(COLUMNS, len(maps))
    figure, panels = new_figure(columns, -(-len(maps) // columns), size=(3.3, 2.8))
    for axes, grid in zip(panels, maps, strict=False):
        draw_option_map(axes, grid)
    for axes in panels[len(maps) :]:
        axes.remove()
    return figure
