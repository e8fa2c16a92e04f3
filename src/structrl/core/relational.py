"""A designer's abstraction of states and actions by relations."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class RelationalView:
    """What a domain's `relational_view()` returns.

    `state(s)` is the relational state: any hashable value, shared by the states that are alike.
    `actions(s)` maps each relational action whose precondition holds to the actions that carry it
    out. `gives_away` says in words what of the solution these relations already contain.
    """

    state: Callable[[Any], Hashable]
    actions: Callable[[Any], Mapping[Any, Iterable[Any]]]
    gives_away: str = ""
