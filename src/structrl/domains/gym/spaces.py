"""Numbering Gymnasium's finite spaces."""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from structrl.core.errors import UnsuitableError
from structrl.core.limits import check_size
from structrl.core.spaces import ProductSpace, RangeSpace, Space, Variable


def numbered(space: spaces.Space[Any], kind: str, owner: str) -> Space:
    """`kind` is "state" or "action", and `owner` the environment's name."""
    ranges = list(_ranges(space, kind, owner))
    check_size(owner, math.prod(map(len, ranges)))
    if isinstance(space, spaces.Discrete):
        return RangeSpace(int(space.n), int(space.start), kind)
    variables = [Variable(f"x{i}", tuple(values)) for i, values in enumerate(ranges)]
    flat = isinstance(space, spaces.Tuple) and all(isinstance(s, spaces.Discrete) for s in space)
    if flat:
        return ProductSpace(variables, kind=kind)
    build, flatten = functools.partial(_build, space), functools.partial(_flatten, space)
    return ProductSpace(variables, build, flatten, kind)


def _ranges(space: spaces.Space[Any], kind: str, owner: str) -> Iterator[range]:
    if isinstance(space, spaces.Discrete):
        yield range(space.start, int(space.start) + int(space.n))
    elif isinstance(space, spaces.MultiDiscrete):
        for start, count in zip(space.start.ravel().tolist(), space.nvec.flat, strict=True):
            yield range(start, start + int(count))
    elif isinstance(space, spaces.MultiBinary):
        yield from [range(2)] * math.prod(space.shape)
    elif isinstance(space, spaces.Tuple):
        for part in space:
            yield from _ranges(part, kind, owner)
    else:
        raise UnsuitableError(
            f"{owner} has a {type(space).__name__} space of {kind}s, which cannot be listed. "
            "Tables need Discrete, MultiDiscrete, MultiBinary or a Tuple of those: discretise it "
            "with a wrapper, or use a deep agent."
        )


def _flatten(space: spaces.Space[Any], item: Any) -> list[Any]:
    if isinstance(space, spaces.Tuple):
        parts = zip(space, item, strict=True)
        return [value for part, each in parts for value in _flatten(part, each)]
    return list(np.asarray(item).ravel().tolist())


def _build(space: spaces.Space[Any], values: Sequence[int] | Iterator[int]) -> Any:
    remaining = iter(values)
    if isinstance(space, spaces.Tuple):
        return tuple(_build(part, remaining) for part in space)
    if isinstance(space, spaces.Discrete):
        return next(remaining)
    shape = space.shape or ()
    return np.fromiter(remaining, space.dtype, math.prod(shape)).reshape(shape)
