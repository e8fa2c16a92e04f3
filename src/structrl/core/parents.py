"""Which variables each variable's next value depends on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from structrl.core.errors import StructRLError, unknown_name
from structrl.core.spaces import Space, label_of
from structrl.core.tabulate import in_fixed_order

Columns = tuple[int, ...]


@dataclass(frozen=True)
class Parents:
    """What `Domain.parents()` returns: one for all actions, or a dict with one per action.

    `variables` maps a variable to the variables that its next value depends on, if the episode goes
    on. One that is left out depends on itself alone. Variables that share their luck, as x and y do
    in a slip, go together in a tuple: `{("x", "y"): ["x", "y"]}`.

    `reward` lists the reward's parents, or holds one such list per term if the reward is a sum.
    `ending` lists what decides whether the episode ends, and how long the step lasts. Both default
    to every variable, which is always right and saves nothing.
    """

    variables: Mapping[Any, Iterable[str]] = field(default_factory=dict)
    reward: Iterable[str] | Iterable[Iterable[str]] | None = None
    ending: Iterable[str] | None = None


class Structure(NamedTuple):
    """One action's parents, checked, with variables by number."""

    groups: dict[Columns, Columns]
    reward_terms: list[Columns]
    ending: Columns | None  # None where it was not described


def structures_of(described: Any, names: list[str], actions: Space) -> list[Structure]:
    """For each action, in order. A plain dict of variables stands for `Parents` of it."""
    if isinstance(described, Mapping):
        if not any(isinstance(each, Parents | Mapping) for each in described.values()):
            return structures_of(Parents(described), names, actions)
        by_action = {actions.index(action): each for action, each in described.items()}
    else:
        by_action = dict.fromkeys(range(len(actions)), described)
    structures = []
    for action in range(len(actions)):
        try:
            structures.append(_structure(by_action.get(action), names))
        except StructRLError as error:
            raise StructRLError(f"In the parents of {actions.label(action)}: {error}") from error
    return structures


def _structure(parents: Any, names: list[str]) -> Structure:
    if isinstance(parents, Mapping):
        parents = Parents(parents)
    if not isinstance(parents, Parents) or not isinstance(parents.variables, Mapping):
        raise StructRLError(f"expected Parents({{variable: [parent, ...]}}), not {parents!r}.")
    groups: dict[Columns, Columns] = {}
    described: set[int] = set()
    for key, given in parents.variables.items():
        group = _columns(key, names)
        if not group or described.intersection(group):
            raise StructRLError(f"{label_of(key)} must name variables not yet described.")
        described.update(group)
        groups[group] = _columns(given, names)
    groups |= {(column,): (column,) for column in range(len(names)) if column not in described}
    reward = _listed(names if parents.reward is None else parents.reward)
    terms = [reward] if all(isinstance(each, str) for each in reward) else reward
    return Structure(
        dict(sorted(groups.items())),
        [_columns(term, names) for term in terms],
        None if parents.ending is None else _columns(parents.ending, names),
    )


def _listed(given: Any) -> list[Any]:
    return (
        [given]
        if isinstance(given, str) or not isinstance(given, Iterable)
        else in_fixed_order(given)
    )


def _columns(given: Any, names: list[str]) -> Columns:
    listed = _listed(given)
    for name in listed:
        if name not in names:
            raise unknown_name("variable", name, names)
    return tuple(sorted({names.index(name) for name in listed}))
