"""Figures, from plain data."""

import io
import textwrap
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.figure import Figure

from structrl.core.explanation import Graph, Map
from structrl.reports.terminal import printable

_DASHES = ("-", "-.", ":")  # once the ten colours are used up
_UNDATED: dict[str, Any] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


def plain(text: str) -> str:
    """A user's label, kept from being read as a formula."""
    return printable(text).replace("$", r"\$")


def wrapped(text: str, width: int = 36) -> str:
    """Like `plain`, on at most three lines, so that a long label leaves room for the figure."""
    return plain(textwrap.fill(printable(text), width, max_lines=3, placeholder=" …"))


def render(figure: Figure, kind: str) -> bytes:
    """The figure as "png", "pdf" or "svg". The same figure gives the same bytes."""
    file = io.BytesIO()
    # Journals refuse Matplotlib's default Type 3 fonts.
    with rc_context({"svg.hashsalt": "structrl", "pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file, format=kind, metadata=_UNDATED.get(kind))
    return file.getvalue()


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
    axes: Any,
    bands: Mapping[str, tuple[Any, Any, Any, Any]],
    optimum: Any = None,
    legend: Mapping[str, Any] | None = None,
) -> None:
    """A line with its interval for each label's (x, mean, low, high).

    `optimum` is a number, or one per x. `legend` holds further arguments for Matplotlib's legend.
    """
    lines, labels = [], list(map(wrapped, bands))
    for position, (x, mean, low, high) in enumerate(bands.values()):
        lines += axes.plot(x, mean, linewidth=1.6, linestyle=_DASHES[position // 10 % 3])
        axes.fill_between(x, low, high, color=lines[-1].get_color(), alpha=0.2, linewidth=0)
    dashed = {"color": "black", "linestyle": "--", "linewidth": 1}
    if np.ndim(optimum):
        lines += axes.plot(next(iter(bands.values()))[0], optimum, **dashed)
        labels.append("optimum")
    elif optimum is not None:
        lines.append(axes.axhline(optimum, **dashed))
        labels.append(f"optimum ({optimum:.4g})")
    axes.grid(alpha=0.25)
    axes.legend(lines, labels, frameon=False, **(legend or {}))


def draw_map(axes: Any, grid: Map, low: float | None = None, high: float | None = None) -> None:
    """Walls in grey, cells shaded by value from `low` to `high`, and the symbols on top."""
    walls = np.array([[cell is None for cell in row] for row in grid.symbols])
    axes.imshow(walls, cmap="Greys", vmin=0, vmax=1.5)
    dark = np.zeros_like(walls)
    if grid.values is not None:
        values = np.ma.masked_where(walls, np.array(grid.values, float))
        image = axes.imshow(values, cmap=colormaps["YlOrRd"], vmin=low, vmax=high)
        dark = np.ma.filled(image.norm(values) > 0.7, False)
        if grid.legend:
            axes.figure.colorbar(image, ax=axes, label=plain(grid.legend), shrink=0.8)
    if walls.size <= 2500:  # Beyond that the symbols are too small to read.
        size = min(12.0, 130 / max(walls.shape))
        for row, column in np.argwhere(~walls):
            if symbol := grid.symbols[row][column]:
                style = {"fontsize": size, "color": "white" if dark[row, column] else "black"}
                axes.text(column, row, plain(symbol), ha="center", va="center", **style)
    axes.set_title(plain(grid.title), fontsize=10)
    axes.set_axis_off()


def graph_layers(graph: Graph) -> list[list[str]]:
    """The nodes from the sources down, each layer ordered to keep edges short."""
    import networkx as nx

    network = nx.DiGraph([(source, target) for source, target in graph.edges])
    order = {node: position for position, node in enumerate(network)}
    groups = nx.condensation(network)  # A user's graph may have a cycle after all.
    layers, places = [], dict[str, float]()
    for generation in nx.topological_generations(groups):
        nodes = [node for group in generation for node in groups.nodes[group]["members"]]
        above = {n: [places[p] for p in network.pred[n] if p in places] or [0.0] for n in nodes}
        layer = sorted(nodes, key=lambda node: (float(np.mean(above[node])), order[node]))
        places |= {node: (position + 0.5) / len(layer) for position, node in enumerate(layer)}
        layers.append(layer)
    return layers


def graph_size(graph: Graph) -> tuple[float, float]:
    """The inches in which `draw_graph` has room for every label."""
    layers = graph_layers(graph)
    widths = [len(layer) * (0.075 * max(map(len, layer)) + 0.3) for layer in layers]
    return min(40.0, max([3.0, *widths])), min(40.0, 0.4 + 0.85 * max(1, len(layers)))


def draw_graph(axes: Any, graph: Graph) -> None:
    """Boxes in layers from the top down, and an arrow for each edge."""
    layers, boxes = graph_layers(graph), {}
    frame = {"boxstyle": "round,pad=0.3", "facecolor": "#e8f0fa", "edgecolor": "#5a7fae"}
    for depth, layer in enumerate(layers):
        for position, node in enumerate(layer):
            place = (position + 0.5) / len(layer), -depth
            boxes[node] = axes.text(
                *place, plain(node), ha="center", va="center", fontsize=8, bbox=frame, zorder=3
            )
    for source, target in graph.edges:
        start, end = boxes[source].get_position(), boxes[target].get_position()
        bend = 0.0 if start[1] - end[1] == 1 else 0.2  # to pass the boxes in between
        arrow = {"arrowstyle": "-|>", "color": "#555555", "linewidth": 0.8}
        tail, head = boxes[source].get_bbox_patch(), boxes[target].get_bbox_patch()
        arrow |= {"patchA": tail, "patchB": head, "connectionstyle": f"arc3,rad={bend}"}
        axes.annotate("", end, start, arrowprops=arrow, zorder=4)
    axes.set(xlim=(0, 1), ylim=(0.6 - max(1, len(layers)), 0.4))
    axes.set_title(plain(graph.title), fontsize=10)
    axes.set_axis_off()
