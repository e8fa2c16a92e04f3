"""A game from beginning to end."""

import contextlib
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from structrl.core.atomic import free_path
from structrl.core.errors import StructRLError, number, whole
from structrl.core.explanation import Lines, Section
from structrl.core.loop import UNLIMITED, train
from structrl.files.write import Step, write_log
from structrl.play.keys import bind_keys, legend
from structrl.play.pictures import COLOURS, picture_of
from structrl.play.players import Person, View, Watched
from structrl.play.terminal import keyboard, screen
from structrl.play.wins import Goal, Referee, ranking, rivals_for
from structrl.registry.domains import make_domain
from structrl.registry.loading import load_agent
from structrl.reports.terminal import printable

WATCHED_STEPS = 200  # per episode, where the domain has no time limit
MOST_RIVAL_RUNS = 10_000


def play(
    domain: Any,
    *,
    disguised: bool = False,
    shuffle: bool = False,
    against: Sequence[str] | None = None,
    seeds: int = 20,
    seed: int = 0,
    record: Sequence[Path] = (),
) -> Iterator[Section]:
    """Let a person play until the first win. Yields what to print, as soon as it is known."""
    seeds, seed = whole("seeds", seeds, 1, MOST_RIVAL_RUNS), whole("seed", seed)
    domain, record = make_domain(domain), list(map(free_path, record))
    picture, bindings = picture_of(domain, disguised), bind_keys(domain, shuffle, seed)
    view = View(picture, disguised, legend(bindings, disguised, shuffle))
    rivals, goal = rivals_for(domain, against), Goal(domain)
    with keyboard() as keys:
        referee = Referee(Person(view, bindings, keys), goal)
        with _recording(record, view, referee.steps), screen() as view.show:
            referee.run(seed, UNLIMITED)
    steps, saved = len(referee.steps), _saved(record, referee.steps)
    if not referee.won:
        yield Lines(f"You stopped after {steps:,} steps, without a win.", saved)
        return
    secret = [f"The keys were: {legend(bindings, False, False).rpartition('   ')[0]}"]
    yield Lines(f"You won in {steps:,} steps.", (secret if disguised or shuffle else []) + saved)
    yield ranking(steps, rivals, goal, seed, seeds)


def watch(
    path: Path,
    domain: Any = None,
    *,
    agent: str | None = None,
    disguised: bool = False,
    episodes: int = 1,
    pause: float = 0.3,
    seed: int = 0,
    record: Sequence[Path] = (),
) -> Section:
    """Show the policy of the agent that is saved at `path`."""
    episodes, pause = whole("episodes", episodes, 1), number("pause", pause, 0.0, 60.0)
    loaded = load_agent(path, domain, agent=agent)
    domain, record = loaded.origin, list(map(free_path, record))
    view = View(picture_of(domain, disguised), disguised)
    player = Watched(view, loaded.policy(), pause if sys.stdout.isatty() else 0.0)
    most = min(episodes * (domain.step_limit or WATCHED_STEPS), UNLIMITED)
    with _recording(record, view, player.steps), screen() as view.show:
        run = train(player, domain, most, seed, episodes=episodes)
    ended = zip(run.returns.tolist(), run.lengths.tolist(), strict=True)
    lines = [f"An episode of {length:,} steps returned {earned:g}." for earned, length in ended]
    if unfinished := run.steps - int(run.lengths.sum()):
        lines.append(f"An episode was stopped after {unfinished:,} steps.")
    return Lines(f"{loaded.title} on {domain.name}", lines + _saved(record, player.steps))


@contextlib.contextmanager
def _recording(paths: Sequence[Path], view: View, steps: list[Step]) -> Iterator[None]:
    """Check the paths first, and write them however the game ends, unless no step was taken."""
    for path in paths:
        if path.suffix.lower() not in (".gif", ".csv"):
            raise StructRLError(f"A recording is a .gif or a .csv file, not {path}.")
        if not os.access(path.resolve().parent, os.W_OK):
            raise StructRLError(f"Cannot write {path}: its directory is missing or read-only.")
    try:
        yield
    finally:
        for path in paths if steps else ():
            if path.suffix.lower() == ".csv":
                write_log([*steps[:-1], _as_last(steps[-1])], path)
            else:
                from structrl.reports.gif import text_frames, write_gif

                write_gif(text_frames(list(map(printable, view.frames)), COLOURS), path)


def _as_last(step: Step) -> Step:
    return step if step.terminated else step._replace(truncated=True)


def _saved(paths: Sequence[Path], steps: list[Step]) -> list[str]:
    return [f"Wrote {path}" for path in paths if steps]
