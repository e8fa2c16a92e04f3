"""Noticing that a user has changed an object since the library last saw it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

MOST_ITEMS = 10_000
_SCALARS = (bool, int, float, str, bytes, np.generic, type(None))


def imprint(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Differs once a number, text, generator or modest collection among `attributes` has changed.

    Of a larger collection it holds only the size, and of any other object only the type.
    """
    return {name: _imprint(value) for name, value in attributes.items()}


def _imprint(value: Any) -> Any:
    if isinstance(value, _SCALARS):
        return repr(value)
    if isinstance(value, np.random.Generator):
        return repr(value.bit_generator.state)
    if isinstance(value, np.ndarray):
        return value.shape, value.size <= MOST_ITEMS and value.tobytes()
    if not isinstance(value, tuple | list | dict | set | frozenset):
        return type(value).__name__
    if len(value) > MOST_ITEMS:
        return len(value)
    return sorted(map(repr, value)) if isinstance(value, set | frozenset) else repr(value)
