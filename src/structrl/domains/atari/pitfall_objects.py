"""Pitfall's objects: their colours, and three choices of the terms that rules may test."""

from structrl.core.objects import Relation
from structrl.domains.atari.boxes import Box, box_on, box_touch
from structrl.domains.atari.sprites import Sprite

SKIN, SHIRT, TROUSERS = (228, 111, 111), (92, 186, 92), (53, 95, 24)
BARK, SOIL, BRICK = (105, 105, 15), (134, 134, 29), (167, 26, 26)
BLACK, WATER = (0, 0, 0), (45, 109, 152)
SIDEWAYS = ("east", "west")


class Harry(Box): ...


class Hole(Box): ...


class Ladder(Box): ...


class Log(Box): ...


class Wall(Box): ...


class Entrance(Box): ...


class Exit(Box): ...


SPRITES = (
    # No animation changes his face. The grid is one step wide, and hides his kneeling at a log.
    Sprite(Harry, [SKIN], smallest=(2, 2), frame=(-3, -1, 8, 21), grid=(4, 8)),
    Sprite(Hole, [BLACK, WATER], rows=(117, 132), columns=(8, 160), smallest=(4, 3)),
    Sprite(Ladder, [SOIL], rows=(135, 179), gap=(0, 2), smallest=(2, 20), largest=(6, 44)),
    Sprite(Log, [BARK], rows=(117, 134), gap=(1, 1), smallest=(3, 8)),
    Sprite(Wall, [BRICK], rows=(147, 181), gap=(1, 1), smallest=(3, 8)),
)
IN_FRONT = SKIN, SHIRT, TROUSERS, BARK
EDGES = Entrance(-32, 0, 40, 210), Exit(156, 0, 40, 210)

_SHARED = (
    *(box_on(Harry, kind) for kind in (Log, Entrance, Exit)),
    *(box_touch(Harry, Log, side, 2) for side in SIDEWAYS),
    box_touch(Harry, Wall, "east"),
)
_AT_THE_SHAFT = (
    box_on(Harry, Hole),
    *(box_touch(Harry, Hole, side) for side in SIDEWAYS),
    box_on(Harry, Ladder),
    box_touch(Harry, Ladder, "east", 2),
)
# How a jump ends depends on things that Harry does not yet touch as it begins.
_AHEAD = (
    *(box_touch(Harry, Hole, side, 12, least=8) for side in SIDEWAYS),
    *(box_touch(Harry, Wall, "east", reach) for reach in (4, 8, 12, 16)),
)
_INTO_HOLE, _UP_TO_WALL = _AHEAD[0].test, box_touch(Harry, Wall, "east", 16, least=13).test
# DOORmax needs a single conjunction for each effect, so these build the disjunctions in.
_ONE_PER_EFFECT = (
    *(box_touch(Harry, Hole, side, -4) for side in SIDEWAYS),
    box_touch(Harry, Ladder, "south", 3),
    Relation("in_line", (Harry, Ladder), lambda harry, ladder: -10 <= harry.x - ladder.x <= 4),
    Relation("underground", (Harry,), lambda harry: harry.y > 140),
    Relation(
        "cut_short",
        (Harry, Hole, Wall),
        lambda harry, hole, wall: _INTO_HOLE(harry, hole) or _UP_TO_WALL(harry, wall),
    ),
)
TERMS = {
    "contact": _AT_THE_SHAFT + _SHARED,
    "distances": _AT_THE_SHAFT + _SHARED + _AHEAD,
    "tailored": _SHARED + _AHEAD + _ONE_PER_EFFECT,
}
