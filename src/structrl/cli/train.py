from pathlib import Path
from typing import Annotated

import typer

from structrl.cli import options


def train(
    domain: options.DomainSpec,
    agent: Annotated[str, typer.Argument(help="A spec such as 'r-max(known_after=5)'.")],
    save: Annotated[
        Path | None, typer.Option(help="The file that keeps the agent.", dir_okay=False)
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with the agent in that file.")
    ] = False,
    log: Annotated[
        str | None, typer.Option(help="A log of transitions to learn from before acting.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(help="Steps to take. Default: 50,000, or none if DOMAIN is a log.")
    ] = None,
    save_every: Annotated[
        int | None, typer.Option(help="Also save each time this many steps have passed.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Default: 0, or the saved agent's.")] = None,
    as_json: options.Json = False,
) -> None:
    """Train one agent, and keep it."""
    from structrl.registry.keeping import train_and_keep
    from structrl.reports.terminal import print_section

    with options.stopping_promptly(), options.keeping_stdout_clean(as_json):
        summary = train_and_keep(
            domain,
            agent,
            path=save,
            resume=resume,
            log=log,
            steps=steps,
            save_every=save_every,
            seed=seed,
        )
    if as_json:
        options.print_json(summary._asdict())
    else:
        print_section(summary.section())
