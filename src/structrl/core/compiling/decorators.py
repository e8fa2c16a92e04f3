"""Marking functions and methods to be compiled."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import types
from numba.extending import intrinsic, overload

from structrl.core.compiling import lowering, record
from structrl.core.compiling.cache import SourceKeyedCache

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile a function, or a method of a `Compiled` class, on first use, and keep it on disk."""
    # Unless it is set, Numba takes `forceinline` from the first caller, and pastes whole trees.
    return cast(Function, _compile(function, forceinline=False))


def inlined(function: Function) -> Function:
    """Like `compiled`, and pasted into each caller: for the small steps of a hot loop."""
    return cast(Function, _compile(function, forceinline=True))


def uncompiled(function: Function) -> Function:
    """The same code as plain Python, to drive objects that are not compiled."""
    return cast(Function, getattr(function, "py_func", function))


def _compile(function: Any, **options: Any) -> Any:
    if numba.config.DISABLE_JIT:
        return function
    dispatcher = numba.njit(error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    dispatcher._cache = SourceKeyedCache(function, options)
    is_method = function.__code__.co_varnames[:1] == ("self",)
    return _method(dispatcher) if is_method else dispatcher


def _method(dispatcher: Any) -> Any:
    function = dispatcher.py_func
    declared = lowering.declared_arguments(function)
    scalar_result = lowering.declared_result(function) is not None

    def bind(owner: record.Compiled) -> Any:
        if None in declared:
            converters = [lowering.PYTHON_TYPES.get(kind) for kind in declared]
            return functools.partial(_dispatch, dispatcher, converters)
        # With only scalar arguments the machine code can be entered directly, which is faster.
        return dispatcher.compile((owner._numba_type_, *declared))

    @functools.wraps(function)
    def method(self: record.Compiled, *arguments: Any) -> Any:
        if record.replaced_arrays:
            record.release_replaced_arrays()
        try:
            entry = self._entries[dispatcher]
        except KeyError:
            entry = self._entries[dispatcher] = bind(self)
        result = entry(self, *arguments)
        return result if scalar_result else _owned(result)

    vars(method)["dispatcher"] = dispatcher
    return method


def _dispatch(dispatcher: Any, converters: list[Any], owner: Any, *arguments: Any) -> Any:
    pairs = zip(converters, arguments, strict=True)
    return dispatcher(owner, *[convert(each) if convert else each for convert, each in pairs])


def _owned(result: Any) -> Any:
    """Copy views of fields, which would dangle once their owner is gone."""
    if isinstance(result, tuple):
        return tuple(map(_owned, result))
    return result.copy() if isinstance(result, np.ndarray) and result.base is None else result


def check_interrupt() -> None:
    """Let Ctrl-C and other threads in. Call it every few thousand rounds of a long loop."""


@intrinsic
def _check_signals(typing_context: Any) -> Any:
    return types.none(), lowering.check_signals


@overload(check_interrupt)
def _compiled_check_interrupt() -> Any:
    return lambda: _check_signals()
