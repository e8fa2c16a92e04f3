from typing import Annotated

import typer

from structrl.cli import options

Domain = Annotated[
    str,
    typer.Argument(help="A name such as 'taxi(size=10)', a Gymnasium id, a file, or STUDY.toml."),
]
Agents = Annotated[list[str] | None, typer.Argument(help="Specs such as 'r-max(known_after=5)'.")]
Grids = Annotated[
    list[str] | None,
    typer.Option(help="An agent to tune, such as 'q-learning(alpha=[0.1, 0.5])'.", metavar="SPEC"),
]
TuningSeeds = Annotated[
    int | None,
    typer.Option(help="Further seeds that pick each grid's best; 0 reports all. Default: 10."),
]
ChangeEvery = Annotated[
    int | None,
    typer.Option(help="Steps per task, on a distribution of tasks. Default: a fifth of the run."),
]
Measure = Annotated[
    str | None, typer.Option(help="'return' per episode or 'reward' per step. Default: what suits.")
]
Score = Annotated[
    str | None, typer.Option(help="Tune and rank on the 'final' tenth of a run, or 'overall'.")
]


def compare(
    domain: Domain,
    agents: Agents = None,
    steps: Annotated[int | None, typer.Option(help="Steps in each run. Default: 50,000.")] = None,
    seeds: Annotated[int | None, typer.Option(help="How many seeds. Default: 100.")] = None,
    seed: Annotated[int | None, typer.Option(help="The first seed. Default: 0.")] = None,
    grid: Grids = None,
    tuning_seeds: TuningSeeds = None,
    change_every: ChangeEvery = None,
    measure: Measure = None,
    score: Score = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Learning curves, with intervals. With --out, the same command resumes."""
    from structrl.cli.results import running, show

    with running(as_json, jobs, 0 if scheduler else seeds or 100):
        from structrl.experiments.compare import compare as run
        from structrl.experiments.entrants import Grid

        study = run(
            domain,
            [*(agents or ()), *map(Grid, grid or ())],
            steps=steps,
            seeds=seeds,
            seed=seed,
            tuning_seeds=tuning_seeds,
            change_every=change_every,
            measure=measure,
            score=score,
            out=out,
            overwrite=overwrite,
            jobs=jobs,
            scheduler=scheduler,
        )
    show(study, as_json, out and out / "report.html")
