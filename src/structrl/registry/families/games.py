"""Atari games, seen as objects."""

from structrl.registry.entries import Entry, Family

FAMILY = Family(
    domains=(
        Entry(
            "pitfall",
            "domains.atari.pitfall:Pitfall",
            "Pitfall's first screen on the emulator, seen as boxes of colour",
            extra="atari",
        ),
    ),
    experiments=(
        Entry(
            "pitfall",
            "experiments.reproductions.pitfall:run",
            "Object learners leave Pitfall's first screen, on the real emulator",
            extra="atari",
        ),
    ),
    exports=(
        "domains.atari.boxes:Box",
        "domains.atari.boxes:box_on",
        "domains.atari.boxes:box_touch",
        "domains.atari.game:AtariGame",
        "domains.atari.sprites:Eye",
        "domains.atari.sprites:Sprite",
        "reports.boxes:draw_boxes",
    ),
)
