"""One self-contained HTML page."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jinja2

from structrl.core.explanation import Graph, Map, Section, Table
from structrl.reports.figures import draw_graph, draw_map, graph_size, new_figure, render
from structrl.reports.tables import cells_of
from structrl.reports.terminal import printable

MOST_EDGES = 200  # A larger graph is listed, not drawn.
FOLDED_FROM = 15  # rows or lines


@dataclass(frozen=True)
class Profile:
    """One agent: what it was told, and what it learned on one seed."""

    label: str
    told: Sequence[str]
    settings: str
    learned: Sequence[Section]


@dataclass(frozen=True)
class Page:
    title: str
    summary: str
    sections: Sequence[Section]  # The first stands above the figure.
    figure: bytes  # SVG
    profiles: Sequence[Profile]
    seed: int  # on which the profiles were taken
    command: str
    versions: Sequence[str]

    def html(self) -> str:
        """Figures are images, so no label in them is read as markup. The page has no script."""
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("structrl.reports", "."),
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
            undefined=jinja2.StrictUndefined,
            finalize=lambda value: printable(value) if type(value) is str else value,
        )
        return environment.get_template("page.html.jinja").render(
            page=self,
            figure=_address(self.figure, "svg+xml"),
            view=_view,
            folded_from=FOLDED_FROM,
        )


def _address(image: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"


def _view(section: Section) -> dict[str, Any]:
    if isinstance(section, Table):
        (header, *rows), numeric = cells_of(section)
        return {"header": header, "rows": rows, "numeric": numeric}
    if isinstance(section, Map) and section.symbols:
        height = min(
            8.0, (3.0 if section.values else 3.5) * len(section.symbols) / len(section.symbols[0])
        )
        figure, (axes,) = new_figure(size=(3.7, max(1.2, height + 0.2)))
        draw_map(axes, section)
    elif isinstance(section, Graph) and 0 < len(section.edges) <= MOST_EDGES:
        figure, (axes,) = new_figure(size=graph_size(section))
        draw_graph(axes, section)
    else:
        return {"rows": section.text()}
    axes.set_title("")
    width = round(figure.get_figwidth() * 90)
    return {"image": _address(render(figure, "png"), "png"), "width": width}
