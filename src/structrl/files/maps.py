"""Grid worlds from ASCII pictures and from the maps of the Moving AI benchmarks."""

import dataclasses
import re
from collections.abc import Sized
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from structrl.core.arrays import Flags
from structrl.core.errors import StructRLError
from structrl.domains.cells import Cell, CellSpace
from structrl.domains.grid import GridWorld

MOVING_AI_HEADER = re.compile(r"^\s*type\s+octile\s*$", re.IGNORECASE | re.MULTILINE)
_OPEN_TERRAIN, _BLOCKED_TERRAIN = ".GS", "@OTW"


def _numbered_lines(text: str) -> dict[int, str]:
    lines = enumerate(text.split("\n"), 1)
    return {number: line for number, line in lines if line and not line.startswith("```")}


def read_picture(text: str, source: str, **settings: Any) -> GridWorld:
    """A picture for `GridWorld` in any letter case, below any title, with empty lines skipped."""
    lines = _numbered_lines(text.upper())
    last_width = len(text.rstrip().removesuffix("```").rstrip().rpartition("\n")[2])
    for number, line in list(lines.items()):
        if line.strip() and not _is_title(line.rstrip(), last_width):
            break
        del lines[number]
    if not lines:
        raise StructRLError(
            f"{source} is neither a map of # . S G C nor a table with a header such as "
            "state,action,reward,next_state."
        )
    # A row of spaces is a row of open cells only if it is as wide as the others.
    width = min(len(line) for line in lines.values() if line.strip())
    rows = {n: line.rstrip("\t") for n, line in lines.items() if line.strip() or len(line) == width}
    left = min(len(row) - len(row.lstrip()) for row in rows.values())
    right, numbers = max(len(row.rstrip()) for row in rows.values()), list(rows)
    try:
        return GridWorld("\n".join(row[left:right] for row in rows.values()), **settings)
    except StructRLError as error:
        message = re.sub(r"(?<=[Ll]ine )\d+", lambda n: str(numbers[int(n[0]) - 1]), str(error))
        raise StructRLError(f"{source}: {message}") from error


def _is_title(line: str, width: int) -> bool:
    """A line of the map's width is a row if it is mostly cells, or one word with a # or a dot."""
    mostly_cells = 2 * sum(map(line.count, "#.SGC")) > len(line)
    like_a_row = len(line) == width and (mostly_cells or bool(re.fullmatch(r"\S*[#.]\S*", line)))
    return not like_a_row and len(set(filter(str.isalpha, line)) - set("SGC")) >= 2


class Point(NamedTuple):
    """Counted from 0 at the top left, as in the benchmarks' scenarios."""

    x: int
    y: int


class PointSpace(CellSpace):
    def __getitem__(self, index: int) -> Any:
        return Point(self.columns.item(index), self.rows.item(index))

    def index(self, item: Any) -> int:
        return super().index(_cell_of(item, self.open, "state"))

    @property
    def variables(self) -> Any:
        rows, columns = CellSpace(self.open).variables
        return columns._replace(name="x"), rows._replace(name="y")

    @property
    def codes(self) -> Any:
        return np.ascontiguousarray(CellSpace(self.open).codes[:, ::-1])


class MovingAIMap(GridWorld):
    """States, `start` and `goal` are (x, y). By default there are eight moves, and with a goal
    γ = 1, so that a value is minus the length of the shortest path.
    """

    def __init__(
        self, terrain: Flags, *, start: Any = None, goal: Any = None, **settings: Any
    ) -> None:
        starts, goals = _cells_of(start, terrain, "start"), _cells_of(goal, terrain, "goal")
        reaches = terrain
        if goals:
            # No move cuts a corner, so four neighbours connect the same cells as eight.
            regions = ndimage.label(terrain)[0]
            reaches = np.isin(regions, [regions[cell] for cell in goals])
            settings.setdefault("gamma", 1.0)
        for cell in starts or ():
            if cell in (goals or ()):
                raise StructRLError(f"The goal {cell[::-1]} is a start.")
            if not reaches[cell]:
                raise StructRLError(f"No path leads from the start {cell[::-1]} to the goal.")
        self.cut_off = int(terrain.sum() - reaches.sum())
        super().__init__(reaches, start=starts, goal=goals, **{"moves": 8, **settings})
        self.model = dataclasses.replace(self.model, states=PointSpace(self.open))

    @property
    def goals(self) -> list[Any]:
        return [Point(cell.column, cell.row) for cell in super().goals]

    def picture(self, state: Any = None) -> str:
        return super().picture(None if state is None else _cell_of(state, self.open, "state"))

    def caveats(self) -> list[str]:
        note = f"Open cells that cannot reach the goal are left out: {self.cut_off:,}."
        return [note] if self.cut_off else []


def _cells_of(given: Any, terrain: Flags, kind: str) -> list[Cell] | None:
    if given is None:
        return None
    several = isinstance(given, list | tuple | set) and all(isinstance(p, Sized) for p in given)
    return [_cell_of(point, terrain, kind) for point in (given if several else [given])]


def _cell_of(point: Any, terrain: Flags, kind: str) -> Cell:
    point = point[::-1] if isinstance(point, Cell) else point
    is_pair = isinstance(point, tuple | list | np.ndarray) and len(point) == 2
    if not (is_pair and all(isinstance(each, int | np.integer) for each in point)):
        raise StructRLError(f"A {kind} is a point (x, y), not {point!r}.")
    (x, y), (height, width) = map(int, point), terrain.shape
    if not (0 <= x < width and 0 <= y < height):
        raise StructRLError(
            f"The {kind} {(x, y)} is outside the map, where x is 0 to {width - 1} and y is 0 to "
            f"{height - 1}."
        )
    if not terrain[y, x]:
        raise StructRLError(f"The {kind} (x={x}, y={y}) is not an open cell.")
    return Cell(y, x)


def read_moving_ai(text: str, source: str, **settings: Any) -> MovingAIMap:
    lines = {n: line.strip().upper() for n, line in _numbered_lines(text).items() if line.strip()}
    begin = next((number for number, line in lines.items() if line == "MAP"), 0)
    head = "\n".join(line for number, line in lines.items() if number < begin)
    sizes = [re.search(rf"^{word}\s+(\d{{1,9}})$", head, re.M) for word in ("HEIGHT", "WIDTH")]
    if not (sizes[0] and sizes[1]):
        raise StructRLError(f"{source} needs the lines 'height N', 'width N' and then 'map'.")
    height, width = int(sizes[0][1]), int(sizes[1][1])
    rows = {number: line for number, line in lines.items() if number > begin}
    for number, row in rows.items():
        if rest := row.lstrip(_OPEN_TERRAIN + _BLOCKED_TERRAIN):
            raise StructRLError(
                f"Line {number} of {source} holds {rest[0]!r}. Open terrain is . G S, and blocked "
                "terrain is @ O T W."
            )
        if len(row) != width:
            raise StructRLError(f"Line {number} of {source} has {len(row)} cells, not {width}.")
    if len(rows) != height or not rows:
        raise StructRLError(f"{source} has {len(rows)} rows of cells, and its height is {height}.")
    cells = np.frombuffer("".join(rows.values()).encode(), np.uint8).reshape(height, width)
    return MovingAIMap(np.isin(cells, list(_OPEN_TERRAIN.encode())), **settings)
