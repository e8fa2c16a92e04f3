from pathlib import Path
from typing import Annotated

import typer

from structrl.cli import options
from structrl.registry.families import EXPERIMENTS


def reproduce(
    name: Annotated[str | None, typer.Argument(help="Without one, the names are listed.")] = None,
    seeds: Annotated[int | None, typer.Option(help="Default: the experiment's own.")] = None,
    seed: options.Seed = 0,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Rerun a published experiment, and say which of its claims hold."""
    from structrl.reports.terminal import console, print_section, print_table, printable

    if name is None:
        rows = [[entry.name, entry.summary] for entry in EXPERIMENTS.values()]
        if as_json:
            options.print_json({"experiments": dict(rows)})
        else:
            print_table("Experiments", ["name", "shows"], rows)
        return

    from structrl.cli.results import running

    with running(as_json, jobs, 0):
        from structrl.experiments.reproduce import reproduce as run

        result = run(name, seeds=seeds, seed=seed, jobs=jobs)
    if as_json:
        options.print_json({"name": name, **result.to_data()})
    else:
        for section in (result.table(name), *result.sections):
            print_section(section)
    written = result.save(Path("results") if out is None else out, name, overwrite)
    console(stderr=True).print(printable(f"Wrote {', '.join(map(str, written))}"))
