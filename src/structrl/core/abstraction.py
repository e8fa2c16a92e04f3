"""State abstractions: which states count as the same."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from structrl.core.arrays import Flags, Ints
from structrl.core.errors import StructRLError, unknown_name
from structrl.core.spaces import Space


def abstract_keys(
    states: Space, listed: Sequence[Any], abstraction: Any, where: Flags, *parameter: Any
) -> tuple[Ints, int]:
    """A key from 0 up for each state in `where`, and how many keys a table needs.

    An abstraction is None (the whole state), the names of the variables that matter, a function
    that gives anything hashable, or an array with one label per state. `listed` holds the states.
    """
    chosen = np.flatnonzero(where)
    if abstraction is None:
        return chosen, len(states)
    if isinstance(abstraction, np.ndarray) and abstraction.shape == (len(states),):
        return _ranks(abstraction[chosen])
    if callable(abstraction):
        labels = [abstraction(listed[state], *parameter) for state in chosen.tolist()]
        seen: dict[Any, int] = {}
        try:
            keys = [seen.setdefault(label, len(seen)) for label in labels]
        except TypeError as error:
            raise StructRLError(f"An abstraction must give a hashable value: {error}.") from None
        return np.array(keys, np.int64), len(seen)
    keys_so_far, count = np.zeros(len(chosen), np.int64), 1
    for column in _columns(states, abstraction):
        ranks, size = _ranks(states.codes[chosen, column])
        keys_so_far, count = keys_so_far * size + ranks, count * size
        if count > len(states):  # Most combinations do not exist, so keep only those that do.
            keys_so_far, count = _ranks(keys_so_far)
    return keys_so_far, count


def in_words(abstraction: Any) -> str:
    """What an abstraction keeps of a state."""
    if abstraction is None:
        return "the whole state"
    if isinstance(abstraction, np.ndarray):
        return "a label"
    if callable(abstraction):
        name = getattr(abstraction, "__name__", "<lambda>")
        return "a function" if name == "<lambda>" else name.replace("_", " ").strip()
    return ", ".join(_names(abstraction)) or "nothing"


def first_clash(keys: Ints, values: Any, tolerance: float = 0.0) -> tuple[int, int] | None:
    """Two positions with the same key and different values (numbers, or rows of them), if any."""
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    same = np.isclose(values, values[firsts[groups]], rtol=tolerance, atol=tolerance)
    differs = np.flatnonzero(~same if same.ndim == 1 else ~same.all(axis=1))
    return (int(firsts[groups[differs[0]]]), int(differs[0])) if len(differs) else None


def _names(abstraction: Any) -> list[str]:
    if isinstance(abstraction, str):
        return [abstraction]
    listed = isinstance(abstraction, tuple | list | set | frozenset)
    if not (listed and all(isinstance(name, str) for name in abstraction)):
        raise StructRLError(
            f"An abstraction is a function or the names of variables, not {abstraction!r}."
        )
    return list(abstraction) if isinstance(abstraction, tuple | list) else sorted(abstraction)


def _columns(states: Space, abstraction: Any) -> list[int]:
    known = [variable.name for variable in states.variables]
    for name in _names(abstraction):
        if name not in known:
            raise unknown_name("variable", name, known)
    return [known.index(name) for name in _names(abstraction)]


def _ranks(labels: Any) -> tuple[Ints, int]:
    distinct, ranks = np.unique(labels, return_inverse=True)
    return ranks, len(distinct)
