from typing import Annotated

import typer

from structrl.cli import options


def compare(
    domain: options.DomainSpec,
    agents: Annotated[list[str], typer.Argument(help="Specs such as 'r-max(known_after=5)'.")],
    steps: Annotated[int, typer.Option(help="Steps in each run.")] = 50_000,
    seeds: options.Seeds = 100,
    seed: options.Seed = 0,
    out: options.Out = None,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Learning curves, with intervals."""
    from structrl.core.explanation import Table
    from structrl.experiments.compare import compare as run
    from structrl.reports.terminal import print_section

    with options.keeping_stdout_clean(as_json):
        study = run(domain, agents, seeds=seeds, steps=steps, seed=seed, jobs=jobs)
    if out is not None:
        study.save(out)
    table = study.table()
    if as_json:
        options.print_json({"measure": study.measure, "rows": table.to_dict("records")})
    else:
        print_section(Table(study.measure, list(table.columns), table.to_numpy().tolist()))
