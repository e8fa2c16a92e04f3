"""Exact planning on a domain in any form."""

from typing import Any

from structrl.planning import solve as exact
from structrl.registry.domains import make_domain


def solve(domain: Any, gamma: float | None = None, **options: Any) -> exact.Solution:
    """The optimal values, within `tolerance`, and an optimal policy."""
    return exact.solve(make_domain(domain), gamma, **options)
