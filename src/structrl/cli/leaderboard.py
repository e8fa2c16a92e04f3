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
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Steps until the policy is optimal."""
    from structrl.cli.results import running, show

    with running(as_json, jobs, 0 if scheduler else seeds):
        from structrl.experiments.leaderboard import leaderboard as run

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
            out=out,
            overwrite=overwrite,
            scheduler=scheduler,
        )
    show(board, as_json, out and out / "leaderboard.html")
