"""A digest of all that decides a run's result, equal from one process to the next."""

import dis
import functools
import hashlib
import inspect
import logging
import random
import secrets
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from structrl.core.domain import Domain
from structrl.core.model import Model
from structrl.core.spaces import Space
from structrl.domains.gym.bridge import GymDomain
from structrl.experiments.parcels import is_users

# Each run seeds its own generators, and the rest is bookkeeping.
_IMMATERIAL = (np.random.Generator, np.random.RandomState, random.Random, logging.Logger)
_BOOKKEEPING = {"__module__", "__doc__", "__dict__", "__annotations__", "__slotnames__"}
_BOOKKEEPING |= {"__weakref__", "__firstlineno__"}


def identity_of(*things: Any) -> str:
    """Hash values by content, and the user's code with the globals that it names.

    Unlike a pickle it depends neither on the hash seed, nor on comments, paths and line numbers.
    """
    try:
        return _digest(things, {})
    except RecursionError:
        return secrets.token_hex(12)  # Too deep to compare, so it equals nothing.


def _digest(thing: Any, seen: dict[int, Any]) -> str:
    text = "\0".join(_parts(thing, seen))
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:24]


def _parts(thing: Any, seen: dict[int, Any]) -> Iterator[str]:
    if thing is None or type(thing) in (bool, int, float, complex, str, bytes):
        yield repr(thing)
    elif isinstance(thing, set | frozenset):
        yield repr(sorted(_digest(item, dict(seen)) for item in thing))
    elif type(thing) is tuple:
        yield f"({len(thing)}"
        for item in thing:
            yield from _parts(item, seen)
    elif id(thing) in seen:
        yield f"@{seen[id(thing)][0]}"
    else:
        seen[id(thing)] = len(seen), thing  # Kept alive, so that its id stays its own.
        yield type(thing).__qualname__
        yield from _parts(_contents(thing), seen)


def _contents(thing: Any) -> Any:
    """What stands for an object."""
    if isinstance(thing, _IMMATERIAL):
        return None
    if type(thing) in (list, dict):
        return tuple(thing.items() if isinstance(thing, dict) else thing)
    if isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
        return str(thing.dtype), thing.shape, hashlib.sha256(thing.tobytes()).hexdigest()
    if isinstance(thing, Model):
        return thing.fingerprint
    if isinstance(thing, Space):
        return thing.signature
    if isinstance(thing, Domain):
        return _domain_contents(thing)
    if isinstance(thing, ModuleType):
        return _source(thing.__name__) if is_users(thing.__name__) else thing.__name__
    if isinstance(thing, type | CodeType | property | functools.cached_property) or callable(thing):
        code = _code_contents(thing)
        if code is not None:
            return code
    try:
        reduced = thing.__reduce_ex__(4)
    except Exception:  # A lock or an open file has no content.
        return getattr(thing, "__func__", None)
    if isinstance(reduced, str):
        return reduced
    return tuple(tuple(part) if isinstance(part, Iterator) else part for part in reduced)


def _code_contents(thing: Any) -> Any:
    if isinstance(thing, CodeType):
        return thing.co_code, thing.co_names, thing.co_consts
    if isinstance(thing, property | functools.cached_property):
        return thing.fget if isinstance(thing, property) else thing.func
    if isinstance(thing, type) and is_users(thing.__module__):
        members = tuple(item for item in vars(thing).items() if item[0] not in _BOOKKEEPING)
        return thing.__qualname__, thing.__bases__, members
    if isinstance(thing, type):
        own = thing.__module__.startswith("structrl.")
        return (
            thing.__module__,
            thing.__qualname__,
            own and (_source(thing.__module__), *_bases(thing)),
        )
    inner = inspect.getattr_static(thing, "py_func", None)  # under a Numba dispatcher
    if not isinstance(thing, FunctionType):
        return inner or inspect.getattr_static(thing, "__wrapped__", None)
    if not is_users(thing.__globals__.get("__name__")):
        return vars(thing).get("__wrapped__") or (
            thing.__module__,
            thing.__qualname__,
            _cells(thing),
        )
    names = dict.fromkeys(_global_names(thing.__code__))
    named = tuple(thing.__globals__.get(name) for name in names)
    return thing.__code__, thing.__defaults__, thing.__kwdefaults__, named, _cells(thing)


def _bases(cls: type) -> list[type]:
    return [base for base in cls.__bases__ if base is not object]


def _cells(function: FunctionType) -> tuple[Any, ...]:
    cells = function.__closure__ or ()
    return tuple(cell.cell_contents for cell in cells if cell != type(cell)())


def _global_names(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _global_names(instruction.argval)


def _source(module: str) -> str:
    path = Path(getattr(sys.modules.get(module), "__file__", None) or "")
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else module


def _domain_contents(domain: Domain) -> tuple[Any, ...]:
    cls, model = type(domain), domain.model
    declared = domain.gamma, domain.max_steps, domain.max_reward, domain.best_return
    if isinstance(domain, GymDomain):
        return cls, *declared, domain.env if model is None else model
    # Beside a table, a private attribute is most likely a cache.
    private_too = model is None or hasattr(domain, "draw_task")
    attributes = {
        name: value
        for name, value in sorted(vars(domain).items())
        if (private_too or not name.startswith("_"))
        and name not in ("name", "spec")
        and not isinstance(inspect.getattr_static(cls, name, None), functools.cached_property)
    }
    return cls, *declared, model, attributes
