"""Figures, from plain data."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from structrl.core.explanation import Map


def plain(text: str) -> str:
    """A user's label, kept from being read as a formula."""
    return text.replace("$", r"\$")


def new_figure(
    columns: int = 1, rows: int = 1, size: tuple[float, float] = (6.0, 4.0)
) -> tuple[Figure, list[Any]]:
    """A figure and its panels, row by row. `size` is one panel's, in inches."""
    figure = Figure((size[0] * columns, size[1] * rows), dpi=130, layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False).flat)
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def draw_bands(
    axes: Any, bands: Mapping[str, tuple[Any, Any, Any, Any]], optimum: float | None = None
) -> None:
    """A line with its interval for each label's (x, mean, low, high)."""
    lines, labels = [], list(map(plain, bands))
    for x, mean, low, high in bands.values():
        lines += axes.plot(x, mean, linewidth=1.6)
        axes.fill_between(x, low, high, color=lines[-1].get_color(), alpha=0.2, linewidth=0)
    if optimum is not None:
        lines.append(axes.axhline(optimum, color="black", linestyle="--", linewidth=1))
        labels.append(f"optimum ({optimum:.4g})")
    axes.grid(alpha=0.25)
    axes.legend(lines, labels, frameon=False)


def draw_map(axes: Any, grid: Map, low: float | None = None, high: float | None = None) -> None:
    """Walls in grey, cells shaded by value from `low` to `high`, and the symbols on top."""
    walls = np.array([[cell is None for cell in row] for row in grid.symbols])
    axes.imshow(walls, cmap="Greys", vmin=0, vmax=1.5)
    if grid.values is not None:
        values = np.ma.masked_where(walls, np.array(grid.values, float))
        image = axes.imshow(values, cmap=colormaps["YlOrRd"], vmin=low, vmax=high)
        if grid.legend:
            axes.figure.colorbar(image, ax=axes, label=plain(grid.legend), shrink=0.8)
    if walls.size <= 2500:  # Beyond that the symbols are too small to read.
        size = min(12.0, 130 / max(walls.shape))
        for row, column in np.argwhere(~walls):
            if symbol := grid.symbols[row][column]:
                axes.text(column, row, plain(symbol), ha="center", va="center", fontsize=size)
    axes.set_title(plain(grid.title), fontsize=10)
    axes.set_axis_off()
