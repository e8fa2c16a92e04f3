"""Work that is done once per domain, and shared by its agents."""

from collections.abc import Callable
from typing import TypeVar

from structrl.core.domain import Domain

Result = TypeVar("Result")


def once_per_domain(domain: Domain, name: str, make: Callable[[], Result]) -> Result:
    """`make()`, kept on the domain like its table. Nobody may change the result."""
    kept, key = vars(domain), f"_tabled_{name}"
    if key not in kept:
        kept[key] = make()
    result: Result = kept[key]
    return result
