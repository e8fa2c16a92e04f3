"""Object learners leave Pitfall's first screen (Diuk, Cohen and Littman, 2008).

The paper counts the actions until Harry first leaves, in one run. Here learning is over only once
the policy, tried after each episode, also leaves with no points lost and within 300 frames.
"""

import tempfile
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from structrl.core.explanation import Lines, Section, Table
from structrl.domains.atari.console import Console
from structrl.domains.atari.pitfall import Pitfall
from structrl.domains.atari.sprites import Eye
from structrl.experiments.reproduce import Claim, Reproduction, Setup
from structrl.experiments.reproductions.pitfall_runs import (
    ALLOWED_FRAMES,
    PUBLISHED_ACTIONS,
    Learning,
    learn,
)
from structrl.reports.boxes import STRETCH, draw_boxes
from structrl.reports.figures import new_figure
from structrl.reports.gif import write_gif

OCCAM, DOORMAX = "occam-r-max(deterministic=True, known_after=1)", "doormax(max_effects=10)"
MAIN = OCCAM, "distances"
ROWS = (
    MAIN,
    (OCCAM, "contact"),
    (DOORMAX, "contact"),
    (DOORMAX, "distances"),
    (DOORMAX, "tailored"),
)
AIM = PUBLISHED_ACTIONS // 2
FRAMES_PER_PICTURE = 3

Results = dict[tuple[str, str], list[Learning]]


def _all_rows(seed: int) -> list[Learning]:
    return [learn(*row, seed, 0 if row == MAIN else None) for row in ROWS]


def run(setup: Setup) -> Reproduction:
    by_seed = setup.over_seeds(_all_rows, 5, "Pitfall")
    results = dict(zip(ROWS, map(list, zip(*by_seed, strict=True)), strict=True))
    shown = next((each for each in results[MAIN] if each.learned), results[MAIN][0])
    route = ", ".join(move.action for move in shown.route)
    sections: list[Section] = [
        _table(results),
        Lines("Why DOORmax stopped (positions are Harry's)", _causes(results)),
        Lines("Told", shown.told),
        Lines(f"Rules of {OCCAM}, in one seed", shown.rules),
        Lines("Its policy", [route]),
    ]
    pictures = _film(shown)
    with tempfile.TemporaryDirectory() as folder:
        write_gif(pictures, Path(folder, "run.gif"), FRAMES_PER_PICTURE / 60)
        files = {"pitfall.gif": Path(folder, "run.gif").read_bytes()}
    return Reproduction(_claims(results), _figure(results, shown, pictures[0]), sections, files)


def _span(numbers: list[Any]) -> str:
    """The mean and the range of those that are not None."""
    known = [each for each in numbers if each is not None]
    if not known:
        return "none"
    low, high = min(known), max(known)
    return str(low) if low == high else f"{np.mean(known):.3g} ({low} to {high})"


def _share(runs: list[Learning], count: str) -> str:
    numbers = [getattr(each, count) for each in runs]
    found = len(runs) - numbers.count(None)
    return f"{found} of {len(runs)} seeds" + (f", after {_span(numbers)} actions" if found else "")


def _claims(results: Results) -> list[Claim]:
    main = results[MAIN]
    learned = [each for each in main if each.learned is not None]
    optional = partial(Claim, required=False)
    return [
        Claim(
            f"{_name(MAIN)} learns to leave to the right in every seed",
            "one run of DOORmax",
            _share(main, "first_exit"),
            all(each.first_exit for each in main),
        ),
        Claim(
            f"Its policy then does so with no points lost, in at most {ALLOWED_FRAMES} frames",
            "905 frames",
            f"{len(learned)} of {len(main)} seeds; frames: {_span([e.frames for e in learned])}",
            len(learned) == len(main),
        ),
        optional(
            f"It has that policy within {AIM} actions in every seed",
            PUBLISHED_ACTIONS,
            _share(main, "learned"),
            all(each.learned and each.learned <= AIM for each in main),
        ),
        *(
            optional(
                f"{_name(row)} has such a policy within {PUBLISHED_ACTIONS} actions in every seed",
                PUBLISHED_ACTIONS if row[0] == DOORMAX else None,
                _share(results[row], "learned"),
                all(each.learned for each in results[row]),
            )
            for row in ROWS[1:]
        ),
        optional(
            "Occam R-max's policy crosses a further screen, with no more learning, in every seed",
            None,
            f"further screens: {_span([each.further for each in learned])}",
            all(each.further for each in main),
        ),
    ]


def _name(row: tuple[str, str]) -> str:
    return f"{'Occam R-max' if row[0] == OCCAM else 'DOORmax'} with the terms {row[1]!r}"


def _table(results: Results) -> Table:
    rows = [
        [*row, _share(runs, "first_exit"), _share(runs, "learned")] for row, runs in results.items()
    ]
    return Table("Actions of learning", ["agent", "terms", "first exit", "clean policy"], rows)


def _causes(results: Results) -> list[str]:
    lines = []
    for (_, terms), runs in results.items():
        causes = [each.cause for each in runs if each.cause]
        examples = dict(reversed(causes))
        for kind, count in Counter(kind for kind, _ in causes).most_common():
            lines.append(f"{terms}, {count} of {len(runs)} seeds: {kind}, as in {examples[kind]}")
    return lines or ["It did not stop."]


def _film(shown: Learning) -> list[Any]:
    """The policy's run again, with the objects found afresh in each picture."""
    game = Pitfall()
    console, eye = Console(game), Eye(game.sprites, game.in_front)
    console.begin()
    screens = [console.ale.getScreenRGB()]
    console.watch = screens.append
    for move in shown.route:
        console.play(move.action)
    return [draw_boxes(screen, eye.see(screen)) for screen in screens[::FRAMES_PER_PICTURE]]


def _figure(results: Results, shown: Learning, screen: Any) -> Any:
    figure, (left, right) = new_figure(2)
    left.imshow(screen)
    for move in shown.route:
        start, end = (
            np.multiply((state[0][0].x + 4, state[0][0].y - 4), STRETCH)
            for state in (move.before, move.turn.state)
        )
        bend = -0.6 * np.sign(end[0] - start[0]) * move.action.startswith("jump")
        style = {"arrowstyle": "->", "color": "white", "connectionstyle": f"arc3,rad={bend}"}
        left.annotate("", end, start, arrowprops=style, annotation_clip=False)
    left.set(title="The objects, and the learned route", xlim=(0, 1.05 * screen.width))
    left.axis("off")
    for height, runs in enumerate(results.values()):
        learned = [each.learned for each in runs if each.learned is not None]
        right.plot(learned, [height] * len(learned), "o", color="C0", alpha=0.7)
        right.text(1.03 * PUBLISHED_ACTIONS, height, f"{len(learned)} of {len(runs)}", va="center")
    right.axvline(PUBLISHED_ACTIONS, color="grey", linestyle="--")
    right.set_yticks(range(len(ROWS)), [_name(row).replace(" with the", "\n") for row in ROWS])
    right.set(title="Seeds that reach a clean policy", ylim=(len(ROWS) - 0.5, -0.5))
    right.set(xlabel=f"actions of learning (dashed: the published {PUBLISHED_ACTIONS})")
    right.set(xlim=(0, 1.2 * PUBLISHED_ACTIONS))
    return figure
