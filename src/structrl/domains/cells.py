"""The cells of a grid: numbering them, reading them from a picture and drawing them."""

import hashlib
import operator
import textwrap
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from structrl.core.arrays import Flags, Floats, Indices, Ints
from structrl.core.errors import StructRLError
from structrl.core.explanation import Map
from structrl.core.spaces import Space, Variable

WALL, OPEN, START, GOAL, CLIFF = b"#.SGC"
ARROWS = "↑↓→←↗↖↘↙"

Marks = NDArray[np.uint8]  # (rows, columns) of the five characters above


class Cell(NamedTuple):
    """Counted from 0 at the top left."""

    row: int
    column: int


class CellSpace(Space):
    """The open cells, numbered row by row. `numbers` holds −1 for any other cell."""

    def __init__(self, open_cells: Flags) -> None:
        self.open = open_cells
        self.rows, self.columns = (each.astype(np.int32) for each in np.nonzero(open_cells))
        self.numbers = np.full(open_cells.shape, -1, np.int32)
        self.numbers[open_cells] = np.arange(len(self.rows))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> Cell:
        return Cell(self.rows.item(index), self.columns.item(index))

    def index(self, item: Any) -> int:
        cell = cell_within(item, self.open.shape, "state")
        index: int = self.numbers.item(cell)
        if index < 0:
            raise StructRLError(f"The state {tuple(cell)} is not an open cell.")
        return index

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        used = (np.unique(each).tolist() for each in (self.rows, self.columns))
        return tuple(map(Variable, Cell._fields, map(tuple, used)))

    @cached_property
    def codes(self) -> Indices:
        ranks = [self.open.any(axis=other).cumsum(dtype=np.int32) - 1 for other in (1, 0)]
        return np.column_stack([ranks[0][self.rows], ranks[1][self.columns]])

    def _identity(self) -> Iterable[str]:
        return ["cells", hashlib.sha256(self.rows.tobytes() + self.columns.tobytes()).hexdigest()]


def cell_within(item: Any, shape: tuple[int, ...], kind: str) -> tuple[int, int]:
    try:
        row, column = map(operator.index, item)
    except (TypeError, ValueError):
        raise StructRLError(f"A {kind} is a cell (row, column), not {item!r}.") from None
    if not (0 <= row < shape[0] and 0 <= column < shape[1]):
        raise StructRLError(
            f"The {kind} {(row, column)} is outside the grid, whose rows are 0 to {shape[0] - 1} "
            f"and whose columns are 0 to {shape[1] - 1}."
        )
    return row, column


def marks_of(grid: Any) -> Marks:
    """From a picture, or from a Boolean array of open cells."""
    if isinstance(grid, str):
        return _read_picture(grid)
    try:
        cells = np.asarray(grid)
    except ValueError:
        raise StructRLError("The rows of a grid must have the same length.") from None
    if cells.ndim != 2 or cells.dtype != bool:
        raise StructRLError(
            "A grid is a picture in one string, or a two-dimensional Boolean array of open cells."
        )
    return np.where(cells, np.uint8(OPEN), np.uint8(WALL))


def _read_picture(picture: str) -> Marks:
    in_triple_quotes = picture.startswith("\n")
    lines = (textwrap.dedent(picture) if in_triple_quotes else picture).splitlines()
    drawn = [number for number, line in enumerate(lines) if line.strip()]
    if not drawn:
        raise StructRLError("The grid's picture is empty.")
    rows = dict(enumerate(lines[drawn[0] : drawn[-1] + 1], drawn[0] + 1))
    for number, row in rows.items():
        if rest := row.lstrip("#. SGC"):
            raise StructRLError(
                f"Line {number}, column {len(row) - len(rest) + 1} of the grid holds {rest[0]!r}. "
                "Use # (wall), . or a space (open), S (start), G (goal) and C (cliff)."
            )
    shortest = min(rows, key=lambda number: len(rows[number]))
    longest = max(rows, key=lambda number: len(rows[number].rstrip()))
    width, needed = len(rows[shortest]), len(rows[longest].rstrip())
    if width < needed:
        raise StructRLError(
            f"Line {shortest} of the grid has {width} cells, and line {longest} has {needed}."
        )
    text = "".join(row[:width] for row in rows.values()).replace(" ", ".")
    return np.frombuffer(text.encode(), np.uint8).reshape(len(rows), width).copy()


class GridLayout:
    """Where each state is drawn. It serves pictures only, and no agent learns from it."""

    def __init__(self, marks: Marks, cells: CellSpace) -> None:
        self.marks, self.cells = marks, cells

    def picture(self, state: Any = None) -> str:
        marks = self.marks.copy()
        if state is not None:
            marks[self.cells[self.cells.index(state)]] = ord("@")
        return "\n".join(row.tobytes().decode() for row in marks)

    def to_map(
        self,
        title: str,
        symbols: Sequence[str] | NDArray[Any] | None = None,
        values: Sequence[float] | NDArray[Any] | None = None,
        legend: str = "",
    ) -> Map:
        """`symbols` and `values` hold one entry per state. Values that are not finite are blank."""
        drawn = self.marks.view("S1").astype(str).astype(object)
        drawn[self.marks == OPEN], drawn[self.marks == WALL] = "", None
        if symbols is not None:
            drawn[self.cells.open] = self._per_state("symbols", symbols, str)
        if values is None:
            return Map(title, drawn.tolist(), None, legend)
        numbers = self._per_state("values", values, float)
        shades = np.full(drawn.shape, None)
        shades[self.cells.open] = np.where(np.isfinite(numbers), numbers, shades[self.cells.open])
        return Map(title, drawn.tolist(), shades.tolist(), legend)

    def policy_map(self, actions: Ints, values: Floats | None = None) -> Map:
        """An arrow for each state's action number, over its value."""
        at_goal = self.marks[self.cells.open] == GOAL
        arrows = np.where(at_goal, "G", np.array(list(ARROWS))[actions])
        return self.to_map("Policy", arrows, values, "" if values is None else "value")

    def _per_state(self, name: str, entries: Any, kind: type) -> NDArray[Any]:
        array: NDArray[Any] = np.asarray(entries, kind)
        if array.shape != (len(self.cells),):
            raise StructRLError(
                f"{name} needs one entry for each of {len(self.cells):,} states, not the shape "
                f"{array.shape}."
            )
        return array
