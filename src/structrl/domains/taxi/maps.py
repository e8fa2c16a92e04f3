"""Taxi maps, as Gymnasium draws them."""

import re
from dataclasses import dataclass

from structrl.core.errors import StructRLError

Cell = tuple[int, int]

MOVES = {"north": (0, 1), "south": (0, -1), "east": (1, 0), "west": (-1, 0)}

PICTURES = {
    5: """
+---------+
|R: | : :G|
| : | : : |
| : : : : |
| | : | : |
|Y| : |B: |
+---------+""",
    10: """
+-------------------+
|R: : | : :G: : |C: |
| : : | : : : : | : |
| : : | : : | : | : |
| : : |W: : | : | : |
| : : : : : |M: : : |
| : : : : : | : : : |
| | : : | : : : | : |
| | : : | : : : | : |
|Y| : : | : : : | : |
| | : : |B: : : | :P|
+-------------------+""",
}


@dataclass(frozen=True)
class TaxiMap:
    """Cells are (x, y) from the bottom left. `walls` holds the cells with a wall on their east."""

    width: int
    height: int
    landmarks: dict[str, Cell]
    walls: frozenset[Cell]

    def blocked(self, x: int, y: int, move: str) -> bool:
        dx, dy = MOVES[move]
        if not (0 <= x + dx < self.width and 0 <= y + dy < self.height):
            return True
        return dx != 0 and (min(x, x + dx), y) in self.walls

    def moved(self, x: int, y: int, move: str) -> Cell:
        dx, dy = MOVES[move]
        return (x, y) if self.blocked(x, y, move) else (x + dx, y + dy)

    def draw(self, marks: dict[Cell, str]) -> str:
        """The picture, with `marks` written over its cells."""
        symbols = {cell: name for name, cell in self.landmarks.items()} | marks
        border = f"+{'-' * (2 * self.width - 1)}+"
        rows = [
            "|"
            + "".join(
                symbols.get((x, y), " ") + ("|" if self.blocked(x, y, "east") else ":")
                for x in range(self.width)
            )
            for y in reversed(range(self.height))
        ]
        return "\n".join([border, *rows, border])


def parse_map(text: str, source: str = "the map") -> TaxiMap:
    """Read the picture between the two borders. Empty lines and a title above it are skipped."""
    lines = [(n, line.strip()) for n, line in enumerate(text.splitlines(), 1) if line.strip()]
    borders = [i for i, (_, line) in enumerate(lines) if re.fullmatch(r"\+-+\+", line)]
    stray = (
        [n for n, line in lines[: borders[0]] + lines[borders[-1] :] if line[0] == "|"]
        if borders
        else []
    )
    if len(borders) != 2 or borders[1] == borders[0] + 1 or stray:
        raise StructRLError(f"{source} needs its rows of cells between two borders like +-----+.")
    length = len(lines[borders[0]][1])
    rows = lines[borders[0] + 1 : borders[1]]
    landmarks: dict[str, Cell] = {}
    walls = set()
    for depth, (number, row) in enumerate(rows):
        where, y = f"Line {number} of {source}", len(rows) - 1 - depth
        if len(row) != length:
            raise StructRLError(f"{where} has {len(row)} characters, and the border {length}.")
        if not re.fullmatch(r"\|([A-Z\s][|:])*[A-Z\s]\|", row):
            raise StructRLError(
                f"{where} must alternate cells (a space or a capital letter) with | or :, "
                f"between two |. It is {row!r}."
            )
        for x, (cell, side) in enumerate(zip(row[1::2], row[2::2], strict=True)):
            if cell in landmarks:
                raise StructRLError(f"{where} has a second landmark {cell}.")
            if cell.isalpha():
                landmarks[cell] = (x, y)
            if side == "|" and x < length // 2 - 1:
                walls.add((x, y))
    if len(landmarks) < 2:
        raise StructRLError(f"{source} needs at least two landmarks, each a capital letter.")
    for x in range(length // 2 - 1):
        if all((x, y) in walls for y in range(len(rows))):
            raise StructRLError(f"A wall cuts {source} in two, east of column {x}.")
    return TaxiMap(length // 2, len(rows), landmarks, frozenset(walls))
