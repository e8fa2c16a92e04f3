from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from structrl.cli import options
from structrl.core.errors import StructRLError

if TYPE_CHECKING:
    from structrl.core.domain import Domain
    from structrl.planning.solution import Solution

SHOWN_STATES = 30
DRAWN_STATES = 5_000
MOST_PLAN_ROWS = 5_000_000


def solve(
    domain: options.DomainSpec,
    gamma: Annotated[float | None, typer.Option(help="Default: the domain's, else 0.99.")] = None,
    tolerance: Annotated[float, typer.Option(help="The largest error in a value.")] = 1e-6,
    horizon: Annotated[int | None, typer.Option(help="Count only this many steps.")] = None,
    method: Annotated[
        str, typer.Option(help="auto, value-iteration or policy-iteration.")
    ] = "auto",
    max_iterations: Annotated[
        int | None, typer.Option(help="Fail if the method needs more than this.")
    ] = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Exact values and policy."""
    from structrl.planning.solve import solve as run
    from structrl.registry.domains import make_domain

    with options.stopping_promptly(), options.keeping_stdout_clean(as_json):
        problem = make_domain(domain)
        best = run(
            problem,
            gamma,
            tolerance=tolerance,
            method=method,
            horizon=horizon,
            max_iterations=max_iterations,
        )
    if out is not None:
        _save(best, out, overwrite)
    if as_json:
        options.print_json(_document(best, horizon))
    else:
        _print(problem, best, horizon)


def _actions(best: "Solution", choices: Any) -> list[str | None]:
    """The labels of `choices`, which are those of the first states; None where there is none."""
    labels = list(map(best.actions.label, range(len(best.actions))))
    acts = [True] * len(choices) if best.has_action is None else best.has_action.tolist()
    return [labels[c] if has else None for c, has in zip(choices.tolist(), acts, strict=False)]


def _document(best: "Solution", horizon: int | None) -> dict[str, Any]:
    labels = list(map(best.states.label, range(len(best.states))))
    values = dict(zip(labels, best.values.tolist(), strict=True))
    if len(values) < len(labels):
        last = {label: index for index, label in enumerate(labels)}
        twice = next(label for index, label in enumerate(labels) if last[label] != index)
        raise StructRLError(f"Two states are both written as {twice}, so JSON cannot key them.")
    return {
        "start_value": best.start_value,
        "error_bound": best.error_bound,
        "gamma": best.gamma,
        "horizon": horizon,
        "method": best.method,
        "caveats": best.caveats,
        "values": values,
        "policy": dict(zip(labels, _actions(best, best.choices), strict=True)),
    }


def _save(best: "Solution", directory: Path, overwrite: bool) -> None:
    import numpy as np

    from structrl.core.atomic import write_atomically
    from structrl.files.write import cells_of, csv_of

    if best.plan is not None and best.plan.size > MOST_PLAN_ROWS:
        raise StructRLError(
            f"--out would write {best.plan.size:,} rows of steps × states, and the limit is "
            f"{MOST_PLAN_ROWS:,}. Use Solution.plan from Python."
        )
    states, cells = cells_of(best.states, "state"), cells_of(best.actions, "action")
    acts = True if best.has_action is None else best.has_action
    actions = np.where(acts, cells[best.choices], "")
    solution = {"state": states, "value": best.values, "action": actions}
    files = {directory / "solution.csv": csv_of(solution)}
    if best.plan is not None:
        plan = {
            "step": np.arange(len(best.plan)).repeat(len(states)),
            "state": np.tile(states, len(best.plan)),
            "action": np.where(acts, cells[best.plan], "").ravel(),
        }
        files[directory / "plan.csv"] = csv_of(plan)
    for path, content in files.items():
        if not overwrite and path.exists() and path.read_bytes() != content:
            raise StructRLError(
                f"{path} would be overwritten. Choose another directory, or pass --overwrite."
            )
    directory.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        write_atomically(path, content)


def _print(domain: "Domain", best: "Solution", horizon: int | None) -> None:
    from structrl.core.explanation import Lines, Table
    from structrl.core.knowledge import knowledge_of
    from structrl.reports.terminal import print_section

    count = len(best.states)
    steps = "" if horizon is None else f", horizon {horizon:,} (the first step's actions are shown)"
    summary = [
        f"{count:,} states, {len(best.actions):,} actions, gamma {best.gamma}{steps}",
        f"Start value: {'no starts' if best.start_value is None else f'{best.start_value:.9g}'}",
        f"Error bound: {best.error_bound:.2g}, by {best.method.replace('-', ' ')}",
        *(f"Note: {line}" for line in best.caveats),
    ]
    print_section(Lines(domain.name, summary))
    layout = knowledge_of(domain, "layout")
    if layout is not None and count <= DRAWN_STATES:
        print_section(layout.policy_map(best.choices))
    rows = [
        [best.states.label(index), float(best.values[index]), action]
        for index, action in enumerate(_actions(best, best.choices[:SHOWN_STATES]))
    ]
    title = "Values" if len(rows) == count else f"The first {len(rows)} states (--out saves all)"
    print_section(Table(title, ["state", "value", "action"], rows))
