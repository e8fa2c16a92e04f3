"""The Numba side of a compiled object: a pointer to 8-byte words.

Word 0 is the Python object that owns the memory. A scalar or a nested object takes one word, and
an array its data pointer and then its shape.
"""

import functools
import inspect
import typing
from types import FunctionType
from typing import Any

from llvmlite import ir
from numba.core import cgutils, errors, imputils, types
from numba.core.typing import templates
from numba.extending import (
    NativeValue,
    box,
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    unbox,
)
from numba.np.arrayobj import populate_array

from structrl.core.compiling.digest import digest_of

PYTHON_TYPES = {types.int64: int, types.float64: float, types.boolean: bool}
_SCALARS = {python.__name__: kind for kind, python in PYTHON_TYPES.items()}
_WORD = ir.IntType(64)

# Kept beside the types and not in them, since types are pickled into the disk cache.
_METHODS: dict[str, dict[str, Any]] = {}


def scalar_type(annotation: Any) -> Any:
    """Numba's type for an annotation `int`, `float` or `bool`, else None."""
    return _SCALARS.get(annotation if isinstance(annotation, str) else _name_of(annotation))


def _name_of(annotation: Any) -> str:
    return annotation.__name__ if annotation in PYTHON_TYPES.values() else ""


def declared_arguments(method: Any) -> list[Any]:
    """For each argument after `self`, its scalar type or None."""
    parameters = list(inspect.signature(method).parameters.values())[1:]
    return [scalar_type(parameter.annotation) for parameter in parameters]


def declared_result(method: Any) -> Any:
    """The type of a result annotated as nothing, a scalar or a tuple of scalars, else None."""
    annotation = method.__annotations__.get("return")
    if annotation in (None, "None"):
        return types.none if "return" in method.__annotations__ else None
    if typing.get_origin(annotation) is tuple:
        members = [scalar_type(member) for member in typing.get_args(annotation)]
        return None if None in members else types.Tuple(members)
    return scalar_type(annotation)


def words_of(kind: Any) -> int:
    return 1 + kind.ndim if isinstance(kind, types.Array) else 1


class RecordType(types.Type):
    """Its name holds a digest of the class's code, so an edit makes a new type."""

    def __init__(self, name: str, kinds: tuple[tuple[str, Any], ...]) -> None:
        self.kinds = dict(kinds)
        self.scalars = {field: PYTHON_TYPES[kind] for field, kind in kinds if kind in PYTHON_TYPES}
        self.offsets = {}
        offset = 1
        for field, kind in kinds:
            self.offsets[field] = offset
            offset += words_of(kind)
        super().__init__(name)


def record_type(cls: type, kinds: tuple[tuple[str, Any], ...]) -> RecordType:
    members = {name: inspect.getattr_static(cls, name) for name in dir(cls)}
    methods = {
        name: member
        for name, member in members.items()
        if isinstance(member, FunctionType)
        and (hasattr(member, "dispatcher") or not name.startswith("__"))
    }
    code = [
        (name, member.dispatcher)
        for name, member in methods.items()
        if hasattr(member, "dispatcher")
    ]
    callbacks = [
        (name, str(declared_result(member)))
        for name, member in methods.items()
        if not hasattr(member, "dispatcher")
    ]
    name = f"{cls.__name__}_{digest_of(*code, callbacks, str(kinds))[:16]}"
    _METHODS[name] = methods
    for method in methods:
        _register_method(method)
    return RecordType(name, kinds)


@register_model(RecordType)
class _RecordModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: RecordType) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


@unbox(RecordType)
def _unbox(kind: RecordType, owner: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(owner, "_address")
    pointer = c.builder.bitcast(c.pyapi.long_as_voidptr(address), _WORD.as_pointer())
    c.pyapi.decref(address)
    return NativeValue(pointer)


@box(RecordType)
def _box(kind: RecordType, record: Any, c: Any) -> Any:
    owner = c.builder.inttoptr(c.builder.load(record), c.pyapi.pyobj)
    c.pyapi.incref(owner)
    return owner


@infer_getattr
class _Attributes(templates.AttributeTemplate):
    key = RecordType

    def generic_resolve(self, record: RecordType, name: str) -> Any:
        if name in record.kinds:
            return record.kinds[name]
        if name in _METHODS[record.name]:
            return types.BoundFunction(_register_method(name), record)
        return None


def _slot(builder: Any, record: Any, offset: int, value_type: Any) -> Any:
    return builder.bitcast(builder.gep(record, [_WORD(offset)]), value_type.as_pointer())


@lower_getattr_generic(RecordType)
def _read_field(context: Any, builder: Any, kind: RecordType, record: Any, name: str) -> Any:
    field, offset = kind.kinds[name], kind.offsets[name]
    if field is types.boolean:
        return cgutils.is_not_null(builder, builder.load(_slot(builder, record, offset, _WORD)))
    if not isinstance(field, types.Array):
        return builder.load(_slot(builder, record, offset, context.get_value_type(field)))
    array = context.make_array(field)(context, builder)
    shape = [builder.load(_slot(builder, record, offset + 1 + i, _WORD)) for i in range(field.ndim)]
    strides = [_WORD(context.get_abi_sizeof(context.get_data_type(field.dtype)))]
    for extent in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], extent))
    data = builder.load(_slot(builder, record, offset, array.data.type))
    populate_array(array, data, shape, strides, itemsize=strides[-1], meminfo=None)
    return array._getvalue()


@lower_setattr_generic(RecordType)
def _write_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (kind, given), (record, value) = signature.args, arguments
    field = kind.kinds[name]
    if field not in PYTHON_TYPES:
        raise errors.TypingError(f"Only a plain method can replace {name}; assign {name}[:].")
    if isinstance(given, types.Float) and field is not types.float64:
        raise errors.TypingError(f"{name} would lose its fraction; annotate it as float.")
    value = context.cast(builder, value, given, field)
    if field is types.boolean:
        value = builder.zext(value, _WORD)
    builder.store(value, _slot(builder, record, kind.offsets[name], value.type))


@functools.cache
def _register_method(name: str) -> Any:
    class Method(templates.AbstractTemplate):
        key = (RecordType, name)

        def generic(self, given: Any, keywords: Any) -> Any:
            method = _METHODS[self.this.name][name]
            declared = declared_arguments(method)
            if keywords or len(given) != len(declared):
                raise errors.TypingError(f"Pass all of {name}'s arguments, by position.")
            # Going by the annotations compiles each method once, whatever integers it is given.
            kinds = [a or types.unliteral(b) for a, b in zip(declared, given, strict=True)]
            if hasattr(method, "dispatcher"):
                callee = types.Dispatcher(method.dispatcher)
                return callee.get_call_type(self.context, (self.this, *kinds), {}).as_method()
            result = declared_result(method)
            if result is None or any(
                k not in PYTHON_TYPES and not isinstance(k, RecordType) for k in kinds
            ):
                raise errors.TypingError(
                    f"Compiled code can call the plain method {name} only with scalars and "
                    "Compiled objects, and a result annotated as None, a scalar or a tuple of them."
                )
            return templates.signature(result, *kinds, recvr=self.this)

    @lower_builtin((RecordType, name), RecordType, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        method = _METHODS[signature.args[0].name][name]
        if not hasattr(method, "dispatcher"):
            return _call_python(context, builder, signature, arguments, name)
        callee = context.get_function(types.Dispatcher(method.dispatcher), signature)
        result = callee(builder, arguments)
        context.add_linking_libs(getattr(callee, "libs", ()))
        return imputils.impl_ret_new_ref(context, builder, signature.return_type, result)

    return Method


def _call_python(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> Any:
    # Compiled code runs under the interpreter's lock.
    python = context.get_python_api(builder)
    owner, *boxed = map(python.from_native_value, signature.args, arguments)
    boxed.insert(0, python.string_from_string(context.insert_const_string(builder.module, name)))
    returned = python.call_method(owner, "_called_back", boxed)
    for reference in (owner, *boxed):
        python.decref(reference)
    _raise_if(context, builder, cgutils.is_null(builder, returned))
    result = python.to_native_value(signature.return_type, returned)
    python.decref(returned)
    _raise_if(context, builder, result.is_error)
    return result.value


def _take_turn() -> None:
    """Entering any Python function lets the interpreter hand its lock to a waiting thread.

    Releasing the lock and taking it back would only wake that thread, and then beat it to it.
    """


def check_signals(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Raise what a signal's handler raises. Every 64th call also lets other threads run."""
    calls = cgutils.add_global_variable(builder.module, _WORD, builder.module.get_unique_name("n"))
    calls.linkage, calls.initializer = "internal", _WORD(0)
    count = builder.and_(builder.add(builder.load(calls), _WORD(1)), _WORD(63))
    builder.store(count, calls)
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, count)):
        python = context.get_python_api(builder)
        function = python.unserialize(python.serialize_object(_take_turn))
        _raise_if(context, builder, cgutils.is_null(builder, function))
        returned = python.call_function_objargs(function, ())
        python.decref(function)
        _raise_if(context, builder, cgutils.is_null(builder, returned))
        python.decref(returned)
    function_type = ir.FunctionType(ir.IntType(32), [])
    check = cgutils.get_or_insert_function(builder.module, function_type, "PyErr_CheckSignals")
    _raise_if(context, builder, cgutils.is_not_null(builder, builder.call(check, [])))
    return context.get_dummy_value()


def _raise_if(context: Any, builder: Any, failed: Any) -> None:
    """Pass on the exception that Python has set."""
    with cgutils.if_unlikely(builder, failed):
        context.call_conv.return_exc(builder)
