"""Nested values as JSON and a list of arrays, and back, without importing or calling anything.

JSON's own scalars and lists stand for themselves. Any other value is an object with one key, which
names its kind.
"""

import dataclasses
import math
from collections.abc import Iterable, Iterator
from enum import Enum
from typing import Any

import numpy as np

from structrl.core.errors import StructRLError

_COLLECTIONS: dict[str, Any] = {"tuple": tuple, "frozenset": frozenset, "set": set}


class NotPlainError(StructRLError):
    """A value holds something that is not data, such as a function."""


def _record_fields(cls: Any) -> list[str] | None:
    """The fields of a NamedTuple, a hashable dataclass or an enum; None for other types."""
    if issubclass(cls, Enum):
        return []
    if issubclass(cls, tuple):
        return list(names) if (names := getattr(cls, "_fields", None)) is not None else None
    options = getattr(cls, "__dataclass_params__", None)
    if dataclasses.is_dataclass(cls) and options and _hashed_by_value(options):
        return [field.name for field in dataclasses.fields(cls)]
    return None


def _hashed_by_value(options: Any) -> bool:
    return bool(options.eq and (options.frozen or options.unsafe_hash))


class Encoder:
    """Collects the `arrays` and the `classes` that encoded values refer to by position."""

    def __init__(self) -> None:
        self.arrays: list[Any] = []
        self.classes: list[dict[str, Any]] = []
        self._positions: dict[type, int] = {}

    def encode(self, value: Any) -> Any:
        cls = type(value)
        if value is None or cls in (bool, int, str):
            return value
        if cls is float:
            return value if math.isfinite(value) else {"float": repr(value)}
        if cls is list:
            return list(map(self.encode, value))
        if cls in (tuple, frozenset, set):
            items = list(map(self.encode, value))
            return {cls.__name__: items if cls is tuple else sorted(items, key=repr)}
        if isinstance(value, dict):
            return {"dict": [[self.encode(key), self.encode(item)] for key, item in value.items()]}
        if cls is bytes:
            return {"bytes": value.hex()}
        if cls is range:
            return {"range": [value.start, value.stop, value.step]}
        if isinstance(value, np.generic) and value.dtype.kind in "biufU":
            return {"scalar": [value.dtype.str, self.encode(value.item())]}
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            self.arrays.append(value)
            return {"array": len(self.arrays) - 1}
        return self._record(value)

    def _record(self, value: Any) -> Any:
        cls = type(value)
        if cls not in self._positions:
            fields = _record_fields(cls)
            if fields is None:
                raise NotPlainError(f"a {cls.__name__} is not plain data")
            self._positions[cls] = len(self.classes)
            self.classes.append({"name": cls.__name__, "module": cls.__module__, "fields": fields})
        position = self._positions[cls]
        if isinstance(value, Enum):
            # A combination of flags has no name of its own.
            named = value.name in type(value).__members__
            return {"enum": [position, value.name if named else int(value.value)]}
        parts = [getattr(value, name) for name in self.classes[position]["fields"]]
        return {"record": [position, *map(self.encode, parts)]}


class Decoder:
    """A stored class is matched, by name and fields, to one that the program has already loaded.

    Among several, the type of something in `examples` wins, and then one from a module of theirs.
    """

    def __init__(
        self, arrays: list[Any], classes: list[dict[str, Any]], examples: Iterable[Any] = ()
    ) -> None:
        self._arrays, self._classes, self._examples = arrays, classes, examples
        self._found: dict[int, Any] = {}
        self._seen: set[type] | None = None

    def decode(self, data: Any) -> Any:
        if type(data) is list:
            return list(map(self.decode, data))
        if type(data) is not dict:
            return data
        ((kind, content),) = data.items()
        match kind:
            case "record":
                return _filled(self._class(content[0]), self.decode(content[1:]))
            case "enum":
                cls, member = self._class(content[0]), content[1]
                return cls.__members__[member] if isinstance(member, str) else cls(int(member))
            case "dict":
                return {self.decode(key): self.decode(item) for key, item in content}
            case "array":
                return self._arrays[content]
            case "scalar":
                return np.dtype(content[0]).type(self.decode(content[1]))
            case "float":
                return float(content)
            case "bytes":
                return bytes.fromhex(content)
            case "range":
                return range(*content)
        return _COLLECTIONS[kind](map(self.decode, content))

    def _class(self, position: int) -> Any:
        if position not in self._found:
            self._found[position] = self._loaded_class(**self._classes[position])
        return self._found[position]

    def _loaded_class(self, name: str, module: str, fields: list[str]) -> type:
        if self._seen is None:
            self._seen = set(_types_in(self._examples))
        seen, modules = self._seen, {cls.__module__ for cls in self._seen}
        matching = [
            cls for cls in _all_classes() if cls.__name__ == name and _record_fields(cls) == fields
        ]
        if not matching:
            raise StructRLError(
                f"The stored values are of the class {name}({', '.join(fields)}), which is not "
                "loaded. Import it first: a saved agent never imports anything."
            )
        # The last of equals is the newest, as after a notebook's cell is run again.
        return max(
            reversed(matching),
            key=lambda cls: (cls in seen, cls.__module__ in modules, cls.__module__ == module),
        )


def _filled(cls: Any, parts: list[Any]) -> Any:
    """An instance with these fields, made without running its constructor again."""
    fields = dict(zip(_record_fields(cls) or (), parts, strict=True))
    if issubclass(cls, tuple):
        return tuple.__new__(cls, parts)
    record = object.__new__(cls)
    for name, part in fields.items():
        object.__setattr__(record, name, part)
    return record


def _types_in(values: Iterable[Any]) -> Iterator[type]:
    for value in values:
        yield type(value)
        if isinstance(value, tuple | frozenset):
            yield from _types_in(value)
        elif fields := _record_fields(type(value)):
            yield from _types_in(getattr(value, name) for name in fields)


def _all_classes() -> list[type]:
    classes: list[type] = [object]
    known = {id(object)}
    for cls in classes:
        subclasses: list[type] = type.__subclasses__(cls)
        new = [each for each in subclasses if id(each) not in known]
        known.update(map(id, new))
        classes += new
    return classes
