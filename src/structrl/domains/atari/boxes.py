"""Objects that are rectangles on a screen, and the relations `on` and `touch` between them."""

from functools import partial
from typing import NamedTuple

from structrl.core.errors import one_of, whole
from structrl.core.objects import Relation

SIDES = {"north": (0, -1), "south": (0, 1), "east": (1, 0), "west": (-1, 0)}
ANY = 2**31


class Box(NamedTuple):
    """Subclass it for each class of objects. (x, y) is the top left pixel; y grows downwards."""

    x: int
    y: int
    width: int
    height: int


def box_on(first: type[Box], second: type[Box]) -> Relation:
    """The two boxes share a pixel."""
    return Relation("on", (first, second), _on)


def box_touch(
    first: type[Box], second: type[Box], side: str, reach: int = 0, least: int | None = None
) -> Relation:
    """The second box is in line with the first, with its centre to that side.

    At most `reach` pixels lie between them, and at least `least`; an overlap counts as negative.
    The term is called `touch_east`, `touch_east_4` or `touch_east_8_to_12`.
    """
    step, reach = SIDES[one_of("side", side, SIDES)], whole("reach", reach, -ANY)
    if least is None:
        least, suffix = -ANY, f"_{reach}" if reach else ""
    else:
        least, suffix = whole("least", least, -ANY, reach), f"_{least}_to_{reach}"
    return Relation(f"touch_{side}{suffix}", (first, second), partial(_touch, step, least, reach))


def _gaps(a: Box, b: Box) -> tuple[int, int]:
    """The pixels between two boxes along x and along y."""
    return (
        max(b.x - a.x - a.width, a.x - b.x - b.width),
        max(b.y - a.y - a.height, a.y - b.y - b.height),
    )


def _on(a: Box, b: Box) -> bool:
    return max(_gaps(a, b)) < 0


def _touch(step: tuple[int, int], least: int, reach: int, a: Box, b: Box) -> bool:
    along, across = _gaps(a, b)[:: 1 if step[0] else -1]
    east, south = b.x - a.x + (b.width - a.width) / 2, b.y - a.y + (b.height - a.height) / 2
    return across < 0 and least <= along <= reach and step[0] * east + step[1] * south > 0
