"""A digest of all the code that Numba would compile for a function.

Numba's own disk cache watches only the file of the outermost function, so it serves stale code
after a callee or a constant in another file changes.
"""

import hashlib
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

# Their versions are part of the cache's key instead.
_VERSIONED = {"numba", "numpy", "math", "cmath", "builtins"}


def digest_of(*things: Any) -> str:
    """Hash functions, with every function and constant that they name, and plain values."""
    seen: set[int] = set()
    text = "\0".join(part for thing in things for part in _parts(thing, (), seen))
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def _parts(thing: Any, names: tuple[str, ...], seen: set[int]) -> Iterator[str]:
    if isinstance(thing, ModuleType):
        yield from _module_parts(thing, names, seen)
    elif isinstance(thing, FunctionType):
        yield from _function_parts(thing, seen)
    elif hasattr(thing, "py_func"):
        yield repr(sorted(thing.targetoptions.items(), key=lambda item: item[0]))
        yield from _function_parts(thing.py_func, seen)
    elif callable(thing) and hasattr(thing, "__wrapped__"):
        yield from _parts(thing.__wrapped__, names, seen)
    elif isinstance(thing, CodeType):
        yield f"{thing.co_qualname}{thing.co_code.hex()}{thing.co_names}{thing.co_varnames}"
        yield from _parts(thing.co_consts, names, seen)
    elif isinstance(thing, np.ndarray):
        yield f"{thing.dtype}{thing.shape}{hashlib.sha256(thing.tobytes()).hexdigest()}"
    elif isinstance(thing, tuple):
        yield f"{getattr(thing, '_fields', '')}{len(thing)}"
        for item in thing:
            yield from _parts(item, names, seen)
    elif isinstance(thing, frozenset):
        yield repr(sorted(map(repr, thing)))
    elif isinstance(thing, type):
        yield f"{thing}{getattr(thing, '_fields', '')}{getattr(thing, '__members__', '')}"
    else:
        yield repr(thing)


def _module_parts(module: ModuleType, names: tuple[str, ...], seen: set[int]) -> Iterator[str]:
    yield module.__name__
    if module.__name__.partition(".")[0] in _VERSIONED:
        return
    for position, name in enumerate(names):
        if name in vars(module):
            yield from _parts(vars(module)[name], names[:position] + names[position + 1 :], seen)


def _function_parts(function: FunctionType, seen: set[int]) -> Iterator[str]:
    yield f"{function.__module__}.{function.__code__.co_qualname}"
    if id(function) in seen or str(function.__module__).partition(".")[0] in _VERSIONED:
        return
    seen.add(id(function))
    names = tuple(_names(function.__code__))
    named = [function.__globals__[name] for name in names if name in function.__globals__]
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    yield repr(function.__annotations__)
    yield from _parts((function.__code__, function.__defaults__, *named, *enclosed), names, seen)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
