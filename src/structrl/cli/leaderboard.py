from typing import Annotated

import typer

from structrl.cli import options


def leaderboard(
    domain: options.DomainSpec = "taxi",
    agents: Annotated[list[str] | None, typer.Argument(help="Default: those that suit.")] = None,
    all_agents: Annotated[
        bool, typer.Option("--all", help="Add the other tabular agents.")
    ] = False,
    all_starts: Annotated[
        bool, typer.Option("--all-starts", help="Judge on every start, not only the probes.")
    ] = False,
    tolerance: Annotated[
        float, typer.Option(help="The share of the optimum that a stochastic domain may lose.")
    ] = 0.05,
    max_steps: Annotated[int, typer.Option(help="After these, a seed is unsolved.")] = 200_000,
    seeds: options.Seeds = 100,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Steps until the policy is optimal."""
    from structrl.experiments.leaderboard import leaderboard as run
    from structrl.reports.terminal import print_section

    with options.keeping_stdout_clean(as_json):
        board = run(
            domain,
            agents,
            seeds=seeds,
            seed=seed,
            jobs=jobs,
            all_agents=all_agents,
            all_starts=all_starts,
            tolerance=tolerance,
            max_steps=max_steps,
        )
    if as_json:
        options.print_json(board.to_data())
    else:
        print_section(board.table())
