from pathlib import Path
from typing import Annotated

import typer

from structrl.core.errors import StructRLError


def play(
    domain: Annotated[
        str | None, typer.Argument(help="Any with a picture. Default: taxi, or the saved agent's.")
    ] = None,
    disguised: Annotated[
        bool, typer.Option("--disguised", help="Shapes without names, and keys without meanings.")
    ] = False,
    shuffle: Annotated[
        bool, typer.Option("--shuffle-arrows", "--shuffle", help="Each arrow moves another way.")
    ] = False,
    against: Annotated[
        list[str] | None, typer.Option(help="An agent to compare with. May be repeated.")
    ] = None,
    seeds: Annotated[int, typer.Option(help="Runs of each such agent.")] = 20,
    seed: Annotated[int, typer.Option(help="Decides the starts and the shuffle.")] = 0,
    record: Annotated[
        list[Path] | None,
        typer.Option(help="A .gif, or a .csv log of transitions. May be repeated.", dir_okay=False),
    ] = None,
    watch: Annotated[Path | None, typer.Option(help="Show this saved agent playing.")] = None,
    agent: Annotated[
        str | None, typer.Option(help="With --watch, your own agent's file.py:Class.")
    ] = None,
    episodes: Annotated[int, typer.Option(help="With --watch, how many to show.")] = 1,
    pause: Annotated[float, typer.Option(help="With --watch, the seconds per step.")] = 0.3,
) -> None:
    """Play in the terminal, or watch a saved agent."""
    if watch is not None and (shuffle or against):
        raise StructRLError("--shuffle-arrows and --against are for a person, not for --watch.")
    if watch is None and agent is not None:
        raise StructRLError("--agent goes with --watch. To compare with an agent, use --against.")

    from structrl.play import game
    from structrl.reports.terminal import print_section

    if watch is not None:
        summary = game.watch(
            watch,
            domain,
            agent=agent,
            disguised=disguised,
            episodes=episodes,
            pause=pause,
            seed=seed,
            record=record or (),
        )
        print_section(summary)
        return
    for section in game.play(
        domain or "taxi",
        disguised=disguised,
        shuffle=shuffle,
        against=against,
        seeds=seeds,
        seed=seed,
        record=record or (),
    ):
        print_section(section)
