"""The Python side of a compiled object: its fields, laid out where machine code can read them."""

import ctypes
import functools
import inspect
from threading import get_ident
from typing import TYPE_CHECKING, Any, cast

import numba
import numpy as np
from numba.core import types

from structrl.core.compiling import lowering
from structrl.core.errors import StructRLError

_C_TYPES = {
    types.int64: ctypes.c_int64,
    types.float64: ctypes.c_double,
    types.boolean: ctypes.c_int64,
}
_NATIVE = ("_numba_type_", "_address", "_memory", "_entries")

# Compiled code that called Python may still hold an array that Python then replaced. Such arrays
# stay alive, by thread, until that thread's compiled code has returned.
replaced_arrays: dict[int, list[Any]] = {}
_waiting: dict[int, int] = {}


def release_replaced_arrays() -> None:
    if not _waiting.get(get_ident()):
        replaced_arrays.pop(get_ident(), None)


class Compiled:
    """An object that Python and compiled code share.

    Attributes annotated in the class body as `int`, `float` or `bool`, or holding an array or
    another `Compiled`, are fields. Compiled methods read all fields, assign the scalar ones, write
    into the arrays, and may call plain methods whose arguments and results are scalars. Python owns
    the memory, so compiled code counts no references and only plain methods replace an array.
    """

    if TYPE_CHECKING:
        _numba_type_: Any
        _memory: ctypes.Structure
        _entries: dict[Any, Any]
    else:

        def __getattr__(self, name):
            attributes = self.__dict__
            if "_memory" in attributes:
                convert = attributes["_numba_type_"].scalars.get(name)
                if convert is not None:
                    return convert(getattr(attributes["_memory"], name))
            elif name in _NATIVE:
                self._lay_out()
                return attributes[name]
            return object.__getattribute__(self, name)

        def __setattr__(self, name, value):
            attributes = self.__dict__
            if "_memory" in attributes and name in attributes["_numba_type_"].kinds:
                self._store(name, value)
            else:
                object.__setattr__(self, name, value)

    def _field_kinds(self) -> dict[str, Any]:
        if "_memory" in vars(self):
            return dict(self._numba_type_.kinds)
        kinds = {
            name: scalar or _kind_of(vars(self)[name])
            for name, scalar in _annotated(cast(Any, type(self))).items()
            if name in vars(self)
        }
        return {name: kind for name, kind in kinds.items() if kind is not None}

    def _lay_out(self) -> None:
        kinds = self._field_kinds()
        record_type, structure, entries = _layout(cast(Any, type(self)), tuple(kinds.items()))
        memory = structure(id(self))
        vars(self).update(
            _numba_type_=record_type,
            _memory=memory,
            _address=ctypes.addressof(memory),
            _entries=entries,
        )
        for name in kinds:
            self._store(name, vars(self).pop(name))

    def _store(self, name: str, value: Any) -> None:
        record_type = self._numba_type_
        if name in record_type.scalars:
            setattr(self._memory, name, record_type.scalars[name](value))
            return
        kind = record_type.kinds[name]
        if _kind_of(value) != kind:
            raise TypeError(f"{type(self).__name__}.{name} holds {kind}, not {_kind_of(value)}.")
        if isinstance(value, np.ndarray):
            value = np.ascontiguousarray(value)
            getattr(self._memory, name)[:] = (value.ctypes.data, *value.shape)
        else:
            getattr(self._memory, name)[0] = value._address
        if _waiting.get(get_ident()):
            replaced_arrays.setdefault(get_ident(), []).append(vars(self).get(name))
        vars(self)[name] = value

    def _called_back(self, name: str, *arguments: Any) -> Any:
        thread = get_ident()
        _waiting[thread] = _waiting.get(thread, 0) + 1
        try:
            return getattr(self, name)(*arguments)
        finally:
            _waiting[thread] -= 1

    def __getstate__(self) -> dict[str, Any]:
        attributes = {name: value for name, value in vars(self).items() if name not in _NATIVE}
        return attributes | {name: getattr(self, name) for name in self._field_kinds()}

    def snapshot(self) -> dict[str, Any]:
        """All that can change, as nested plain data that shares this object's arrays.

        A class that also keeps changing state outside its fields extends this and `restore`.
        """
        values = {name: getattr(self, name) for name in self._field_kinds()}
        return {
            name: value.snapshot() if isinstance(value, Compiled) else value
            for name, value in values.items()
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        """Take over a snapshot of an object that was built in the same way."""
        for name, kind in self._field_kinds().items():
            if name not in snapshot:
                raise StructRLError(f"The stored {type(self).__name__} lacks {name!r}.")
            value = snapshot[name]
            if isinstance(kind, lowering.RecordType):
                getattr(self, name).restore(value)
            else:
                setattr(self, name, value.copy() if isinstance(value, np.ndarray) else value)


@functools.cache
def _annotated(cls: Any) -> dict[str, Any]:
    return {
        name: lowering.scalar_type(annotation)
        for base in reversed(cls.__mro__)
        for name, annotation in inspect.get_annotations(base).items()
    }


def _kind_of(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return _array_kind(value.dtype, value.ndim)
    return value._numba_type_ if isinstance(value, Compiled) else None


@functools.cache
def _array_kind(dtype: Any, dimensions: int) -> Any:
    return types.Array(numba.from_dtype(dtype), dimensions, "C")


@functools.cache
def _layout(cls: Any, kinds: tuple[tuple[str, Any], ...]) -> tuple[Any, Any, dict[Any, Any]]:
    members = [("_owner", ctypes.c_int64)] + [
        (name, _C_TYPES.get(kind) or ctypes.c_int64 * lowering.words_of(kind))
        for name, kind in kinds
    ]
    structure = type(cls.__name__, (ctypes.Structure,), {"_fields_": members})
    return lowering.record_type(cls, kinds), structure, {}
