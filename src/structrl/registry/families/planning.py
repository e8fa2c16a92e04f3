"""Exact planning."""

from structrl.registry.entries import Family

FAMILY = Family(
    exports=(
        "registry.planning:solve",
        "registry.planning:evaluate",
        "planning.solution:Solution",
        "planning.exact.problem:NotConvergedError",
    )
)
