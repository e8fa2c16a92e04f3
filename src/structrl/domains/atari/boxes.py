"""Objects that are rectangles on a screen, and the relations `on` and `touch` between them."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from structrl.core.errors import one_of, whole
from structrl.core.objects import Relation

SIDES = {"north": (0, -1), "south": (0, 1), "east": (1, 0), "west": (-1, 0)}


class Box(NamedTuple):
    """Subclass it once for each class of objects. (x, y) is the top left pixel; y grows downwards."""

    x: int
    y: int
    width: int
    height: int


def box_relations(
    first: type[Box], second: type[Box], sides: Iterable[str] = tuple(SIDES), reach: int = 0
) -> list[Relation]:
    """`on`: the boxes share a pixel. `touch_east` and so on, for each of `sides`: the second's
    centre lies to that side, the boxes are in line, and at most `reach` pixels lie between them.
    """
    reach, classes = whole("reach", reach), (first, second)
    touches = [
        Relation(
            f"touch_{side}", classes, partial(_touch, *SIDES[one_of("side", side, SIDES)], reach)
        )
        for side in sides
    ]
    return [Relation("on", classes, _on), *touches]


def _gaps(a: Box, b: Box) -> tuple[int, int]:
    """The pixels between two boxes along x and along y; negative where they overlap."""
    return (
        max(b.x - a.x - a.width, a.x - b.x - b.width),
        max(b.y - a.y - a.height, a.y - b.y - b.height),
    )


def _on(a: Box, b: Box) -> bool:
    return max(_gaps(a, b)) < 0


def _touch(dx: int, dy: int, reach: int, a: Box, b: Box) -> bool:
    along, across = _gaps(a, b)[:: 1 if dx else -1]
    ahead = dx * (2 * (b.x - a.x) + b.width - a.width) + dy * (
        2 * (b.y - a.y) + b.height - a.height
    )
    return across < 0 and along <= reach and ahead > 0
