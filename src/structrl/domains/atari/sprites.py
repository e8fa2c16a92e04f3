"""From pixels to objects, by their colours. It needs no emulator."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from structrl.core.errors import StructRLError, whole
from structrl.domains.atari.boxes import ANY, Box

Colour = tuple[int, int, int]
Pair = tuple[int, int]
Pixels = NDArray[np.uint8]  # (height, width, 3)
Sight = tuple[tuple[Box, ...], ...]  # for each sprite, its objects in sorted order
_WITH_DIAGONALS = np.ones((3, 3), bool)


@dataclass(frozen=True)
class Sprite:
    """How to find one class of objects: each connected patch of `colours` is one.

    `rows` and `columns` limit the search, as (first, one past the last). The other pairs are
    (x, y). Pieces at most `gap` pixels apart are joined. A patch whose box is not between
    `smallest` and `largest` is ignored. For a figure whose outline is animated, give the colours of
    a part that is not, and as `frame` the whole figure's (x, y, width, height) from that part's
    corner. Positions are then rounded down to multiples of `grid`.
    """

    kind: type[Box]
    colours: Sequence[Colour]
    _: KW_ONLY
    rows: Pair = (0, ANY)
    columns: Pair = (0, ANY)
    gap: Pair = (0, 0)
    smallest: Pair = (1, 1)
    largest: Pair = (ANY, ANY)
    frame: tuple[int, int, int, int] | None = None
    grid: Pair = (1, 1)

    def __post_init__(self) -> None:
        if not (isinstance(self.kind, type) and issubclass(self.kind, Box)):
            raise StructRLError(f"A sprite's class must be a subclass of Box, not {self.kind!r}.")
        name = self.kind.__name__
        if not self._wanted:
            raise StructRLError(f"{name} needs at least one colour.")
        for setting in ("rows", "columns", "gap", "smallest", "largest", "grid"):
            _check(f"{setting} of {name}", getattr(self, setting), 2, int(setting == "grid"))
        if self.frame is not None:
            _check(f"frame of {name}", self.frame, 4, -ANY)

    @cached_property
    def _wanted(self) -> list[int]:
        return _codes(self.colours)

    def find(self, *layers: NDArray[np.uint32]) -> tuple[Box, ...]:
        """The objects in any of these layers of a picture, which have one number for each pixel."""
        region = slice(*self.rows), slice(*self.columns)
        mask = np.logical_or.reduce([_among(codes[region], self._wanted) for codes in layers])
        if not mask.any():
            return ()
        spread = ndimage.maximum_filter(mask, (self.gap[1] + 1, self.gap[0] + 1), mode="constant")
        labels, _ = ndimage.label(spread, _WITH_DIAGONALS)
        found = []
        for rows, columns in ndimage.find_objects(labels * mask):
            x, y = self.columns[0] + columns.start, self.rows[0] + rows.start
            size = columns.stop - columns.start, rows.stop - rows.start
            if all(self.smallest[i] <= size[i] <= self.largest[i] for i in (0, 1)):
                dx, dy, width, height = self.frame or (0, 0, *size)
                x, y = x + dx, y + dy
                found.append(self.kind(x - x % self.grid[0], y - y % self.grid[1], width, height))
        return tuple(sorted(found))


class Eye:
    """Finds the objects in one picture after another.

    Where a pixel has one of the colours `in_front`, all sprites but the first (the player) also see
    what was last there, so that an object keeps its box while something passes before it.
    """

    def __init__(self, sprites: Sequence[Sprite], in_front: Sequence[Colour] = ()) -> None:
        if not sprites or not all(isinstance(each, Sprite) for each in sprites):
            raise StructRLError(f"sprites must be a list of at least one Sprite, not {sprites!r}.")
        self.sprites, self.in_front = sprites, _codes(in_front)
        self.behind: NDArray[np.uint32] | None = None

    def see(self, pixels: Pixels) -> Sight:
        pixels = np.asarray(pixels)
        if pixels.shape[2:] != (3,) or pixels.dtype != np.uint8:
            raise StructRLError(
                f"A picture is a uint8 array (height, width, 3), not {pixels.dtype} {pixels.shape}."
            )
        behind = codes = _pack(pixels)
        if self.behind is not None and self.behind.shape == codes.shape:
            behind = np.where(_among(codes, self.in_front), self.behind, codes)
        self.behind = behind
        player, *others = self.sprites
        return player.find(codes), *(sprite.find(codes, behind) for sprite in others)

    def forget(self) -> None:
        """Call it when the scenery changes."""
        self.behind = None


def _pack(pixels: Any) -> NDArray[np.uint32]:
    red, green, blue = (pixels[..., i].astype(np.uint32) for i in range(3))
    codes: NDArray[np.uint32] = red << 16 | green << 8 | blue
    return codes


def _codes(colours: Sequence[Colour]) -> list[int]:
    for colour in colours:
        _check("Each colour in a list of colours", colour, 3, 0, 255)
    return [int(red) << 16 | int(green) << 8 | int(blue) for red, green, blue in colours]


def _among(codes: NDArray[np.uint32], wanted: list[int]) -> NDArray[np.bool_]:
    mask = np.zeros(codes.shape, bool)
    for code in wanted:
        mask |= codes == code
    return mask


def _check(name: str, numbers: Any, length: int, low: int, high: int = ANY) -> None:
    if np.shape(numbers) != (length,) or np.asarray(numbers).dtype.kind not in "iu":
        raise StructRLError(f"{name} must be {length} whole numbers, not {numbers!r}.")
    for each in numbers:
        whole(name, each, low, high)
