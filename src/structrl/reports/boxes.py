"""A game's screen with its objects outlined."""

import itertools
from collections.abc import Iterable
from typing import Any

from PIL import Image, ImageDraw

STRETCH = 3, 2  # an Atari's pixels are wider than they are high
_COLOURS = ("white", "cyan", "violet", "orange", "yellow", "lime")


def draw_boxes(pixels: Any, state: Iterable[Iterable[Any]]) -> Image.Image:
    """An RGB array, enlarged, with a named outline for each box. Each class has its own colour."""
    across, down = STRETCH
    image = Image.fromarray(pixels.repeat(down, axis=0).repeat(across, axis=1))
    draw = ImageDraw.Draw(image)
    draw.fontmode = "1"  # Few colours keep a GIF small.
    for boxes, colour in zip(state, itertools.cycle(_COLOURS)):
        for box in boxes:
            left, top = box.x * across, box.y * down
            right, bottom = left + box.width * across, top + box.height * down
            draw.rectangle((left - 1, top - 1, right, bottom), outline=colour)
            corner, name = (right + 3, top - 2), type(box).__name__
            draw.rectangle(draw.textbbox(corner, name), "black")
            draw.text(corner, name, colour)
    return image
