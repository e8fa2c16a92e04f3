"""Animations as GIF files."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from structrl.core.atomic import write_atomically

LAST_FRAME_SECONDS = 1.5
_BACKGROUND, _INK = "#14161a", "#d8dce2"
_LARGEST_FONT, _WIDEST = 24, 1600


def write_gif(frames: Iterable[Any], path: str | os.PathLike[str], seconds: float = 0.2) -> None:
    """Replace `path` with a loop of `frames`: RGB arrays (height, width, 3) or Pillow images."""
    images = [Image.fromarray(f) if isinstance(f, np.ndarray) else f for f in frames]
    durations = [1000 * seconds] * (len(images) - 1) + [1000 * LAST_FRAME_SECONDS]
    content = io.BytesIO()
    images[0].save(
        content, "GIF", save_all=True, append_images=images[1:], duration=durations, loop=0
    )
    write_atomically(path, content.getvalue())


def text_frames(pictures: Sequence[str], colours: Mapping[str, str]) -> Iterator[Image.Image]:
    """Text pictures as images of one size. `colours` gives some characters their own."""
    import matplotlib

    grids = [picture.split("\n") for picture in pictures]
    rows, columns = max(map(len, grids)), max(len(line) for grid in grids for line in grid)
    size = max(4, min(_LARGEST_FONT, _WIDEST // max(rows, columns, 1)))
    font_file = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSansMono.ttf")
    font = ImageFont.truetype(font_file, size)
    width, height = int(font.getlength("M")), sum(font.getmetrics())
    for grid in grids:
        image = Image.new("RGB", ((columns + 2) * width, (rows + 1) * height), _BACKGROUND)
        draw = ImageDraw.Draw(image)
        for row, line in enumerate(grid):
            for column, symbol in enumerate(line):
                if symbol != " ":
                    corner = (column + 1) * width, row * height + height // 2
                    draw.text(corner, symbol, colours.get(symbol, _INK), font)
        yield image
