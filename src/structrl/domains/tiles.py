"""Maps of one character per cell, for worlds of objects."""

import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from structrl.core.errors import StructRLError
from structrl.core.objects import DIRECTIONS
from structrl.core.text import read_text

Cell = tuple[int, int]


class Wall(NamedTuple):
    x: int
    y: int


class Tiles:
    """A picture or a file, with `#` for a wall all round. Cells are (x, y) from the bottom left."""

    def __init__(self, source: str | os.PathLike[str], symbols: str) -> None:
        if not isinstance(source, str | os.PathLike):
            raise StructRLError(f"map must be a file's name or a picture, not {source!r}.")
        text = source if isinstance(source, str) and "\n" in source else read_text(source)
        rows = [line.strip() for line in text.splitlines() if line.strip()]
        self.width, self.height = len(rows[0]) if rows else 0, len(rows)
        self.cells: dict[str, list[Cell]] = {symbol: [] for symbol in f"# {symbols}"}
        for depth, row in enumerate(rows):
            where = f"Row {depth + 1} of the map"
            border = row if depth in (0, len(rows) - 1) else row[0] + row[-1]
            if len(row) != self.width or set(border) != {"#"}:
                raise StructRLError(f"{where} must be {self.width} long, with # all round.")
            for x, symbol in enumerate(row):
                if symbol not in self.cells:
                    raise StructRLError(f"{where} has {symbol!r}; use #, a space or {symbols}.")
                self.cells[symbol].append((x, len(rows) - 1 - depth))
        self.walls = frozenset(self.cells["#"])

    def required(self, symbol: str) -> list[Cell]:
        if not self.cells[symbol]:
            raise StructRLError(f"The map needs at least one {symbol!r}.")
        return self.cells[symbol]

    def moved(self, cell: Cell, direction: str) -> Cell:
        dx, dy = DIRECTIONS[direction]
        target = cell[0] + dx, cell[1] + dy
        return cell if target in self.walls else target

    def wall_objects(self) -> list[Wall]:
        return [Wall(*cell) for cell in self.cells["#"]]

    def draw(self, layers: Mapping[str, Iterable[Cell]]) -> str:
        """Later layers cover earlier ones."""
        marks = dict.fromkeys(self.walls, "#")
        marks |= {cell: symbol for symbol, cells in layers.items() for cell in cells}
        rows = reversed(range(self.height))
        return "\n".join("".join(marks.get((x, y), " ") for x in range(self.width)) for y in rows)
