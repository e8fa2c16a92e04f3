from typing import Annotated

import typer

from structrl.cli import options

SHOWN_STATES = 30


def solve(
    domain: options.DomainSpec,
    gamma: Annotated[float | None, typer.Option(help="Default: the domain's, else 0.99.")] = None,
    tolerance: Annotated[float, typer.Option(help="The largest error in a value.")] = 1e-6,
    as_json: options.Json = False,
) -> None:
    """Exact values and policy."""
    from structrl.core.explanation import Table
    from structrl.registry.planning import solve as run
    from structrl.reports.terminal import print_section

    with options.keeping_stdout_clean(as_json):
        best = run(domain, gamma, tolerance=tolerance)
    count = len(best.states) if as_json else min(len(best.states), SHOWN_STATES)
    labels = list(map(best.states.label, range(count)))
    values, actions = best.values[:count].tolist(), map(best.actions.label, best.choices[:count])
    if as_json:
        summary = {"start_value": best.start_value, "error_bound": best.error_bound}
        by_state = {"values": values, "policy": actions}
        options.print_json(
            summary | {k: dict(zip(labels, v, strict=True)) for k, v in by_state.items()}
        )
    else:
        title = f"Start value {best.start_value}, within {best.error_bound:.1g}"
        rows = [list(row) for row in zip(labels, values, actions, strict=True)]
        print_section(Table(title, ["state", "value", "action"], rows))
