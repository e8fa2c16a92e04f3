"""Numbering the user's states and actions. Indices stay inside the library."""

import dataclasses
import hashlib
import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from structrl.core.arrays import Indices
from structrl.core.errors import StructRLError, unknown_name


class Variable(NamedTuple):
    name: str
    values: tuple[Any, ...]


def label_of(item: Any) -> str:
    """How a state or an action is written in tables, messages and files."""
    if isinstance(item, np.ndarray):
        return str(tuple(item.ravel().tolist()))
    if isinstance(item, frozenset):  # Its own order changes from process to process.
        return f"{{{', '.join(sorted(map(_inner_label, item)))}}}"
    fields = fields_of(item)
    if not fields:
        return str(item)
    if type(item) is tuple:
        return f"({', '.join(map(_inner_label, item))}{',' if len(item) == 1 else ''})"
    inside = ", ".join(f"{name}={_inner_label(value)}" for name, value in fields.items())
    return f"{type(item).__name__}({inside})"


def _inner_label(item: Any) -> str:
    return repr(str(item)) if isinstance(item, str) else label_of(item)


def fields_of(state: Any) -> dict[str, Any]:
    """The variables of a NamedTuple, dataclass or tuple, by name. Other states have none."""
    if isinstance(state, tuple):
        names = getattr(state, "_fields", None) or [f"x{i}" for i in range(len(state))]
        return dict(zip(names, state, strict=True))
    if dataclasses.is_dataclass(state):
        return {field.name: getattr(state, field.name) for field in dataclasses.fields(state)}
    return {}


class Space(ABC):
    """States or actions, numbered from 0."""

    kind = "state"
    finite = True

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, index: int) -> Any: ...

    @abstractmethod
    def index(self, item: Any) -> int:
        """The number of `item`, or an error that names it."""

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def label(self, index: int) -> str:
        return label_of(self[index])

    def numbers_of(self, chosen: Any) -> list[int]:
        """The numbers of a collection of items, or those set in a mask such as Gymnasium's."""
        if isinstance(chosen, str) or not isinstance(chosen, Iterable):
            raise StructRLError(f"Give a collection of {self.kind}s, such as [{chosen!r}].")
        items = chosen if isinstance(chosen, np.ndarray) and chosen.ndim else list(chosen)
        if self._is_mask(items):
            return list(np.flatnonzero(items).tolist())
        return list(map(self.index, items))

    def _is_mask(self, items: Any) -> bool:
        """One flag per item. Of two items, [0, 1] lists both, unless its type is that of masks."""
        if len(items) != len(self) or not all(
            isinstance(item, int | np.integer | np.bool_) and item in (0, 1) for item in items
        ):
            return False
        flag_like = isinstance(items[0], bool | np.bool_ | np.int8)
        return len(set(items)) < len(items) or (flag_like and not isinstance(self[0], bool))

    @property
    def variables(self) -> tuple[Variable, ...]:
        """The factored view: empty where items are bare labels."""
        return ()

    @property
    def codes(self) -> Indices:
        """(items, variables): the position of each item's value in each variable's `values`."""
        return np.zeros((len(self), 0), np.int32)

    @cached_property
    def signature(self) -> str:
        """Equal for two spaces that number the same items in the same way."""
        return hashlib.sha256("\0".join(self._identity()).encode()).hexdigest()[:24]

    def _identity(self) -> Iterable[str]:
        return map(label_of, self)


class RangeSpace(Space):
    """The whole numbers from `start` on."""

    def __init__(self, size: int, start: int = 0, kind: str = "state") -> None:
        self.size, self.start, self.kind = size, start, kind

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> int:
        return self.start + int(index)

    def index(self, item: Any) -> int:
        try:
            index = operator.index(item) - self.start
        except TypeError:
            index = -1
        if 0 <= index < self.size:
            return index
        raise StructRLError(
            f"The {self.kind} {item!r} is not a whole number from {self.start} to "
            f"{self.start + self.size - 1}."
        )

    def _identity(self) -> Iterable[str]:
        return ["range", str(self.size), str(self.start)]


class ListedSpace(Space):
    """Any hashable items, in the order given."""

    def __init__(self, items: Iterable[Any], kind: str = "state") -> None:
        self.kind = kind
        self.items = list(items)
        try:
            self.positions = {item: index for index, item in enumerate(self.items)}
        except TypeError as error:
            raise StructRLError(f"Every {kind} must be hashable: {error}.") from error
        if len(self.positions) < len(self.items):
            twice = next(item for i, item in enumerate(self.items) if self.positions[item] != i)
            raise StructRLError(f"The {kind} {twice!r} is listed twice.")

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> Any:
        return self.items[index]

    def index(self, item: Any) -> int:
        try:
            return self.positions[item]
        except (KeyError, TypeError):
            raise self._unknown(item) from None

    def _unknown(self, item: Any) -> StructRLError:
        if len(self.items) <= 40 or isinstance(item, str):
            return unknown_name(self.kind, item, map(label_of, self.items[:10_000]))
        return StructRLError(f"Unknown {self.kind} {item!r}. One example is {self.label(0)}.")

    @cached_property
    def _factored(self) -> tuple[tuple[Variable, ...], Indices]:
        rows = [fields_of(item) for item in self.items]
        if not rows or any(row.keys() != rows[0].keys() for row in rows):
            return (), super().codes
        variables = []
        codes = np.zeros((len(rows), len(rows[0])), np.int32)
        for column, name in enumerate(rows[0]):
            values = ListedSpace(_in_order({row[name] for row in rows}))
            variables.append(Variable(name, tuple(values)))
            codes[:, column] = [values.positions[row[name]] for row in rows]
        return tuple(variables), codes

    @property
    def variables(self) -> tuple[Variable, ...]:
        return self._factored[0]

    @property
    def codes(self) -> Indices:
        return self._factored[1]


def _in_order(values: set[Any]) -> list[Any]:
    numeric = all(isinstance(value, int | float) for value in values)
    return sorted(values) if numeric else sorted(values, key=_inner_label)


class OpenSpace(ListedSpace):
    """States numbered as they appear, where there are too many to list. Each agent has its own."""

    finite = False

    def __init__(self) -> None:
        super().__init__([])

    def renumber(self, items: Iterable[Any]) -> None:
        """Take over stored states, in place, since learners and simulators share this object."""
        super().__init__(items)

    def index(self, item: Any) -> int:
        try:
            index = self.positions.setdefault(item, len(self.items))
        except TypeError as error:
            raise StructRLError(f"The state {item!r} is not hashable.") from error
        if index == len(self.items):
            self.items.append(item)
        return index

    @property
    def variables(self) -> tuple[Variable, ...]:
        return ()

    def _identity(self) -> Iterable[str]:
        return ["open"]


class ProductSpace(Space):
    """Every combination of the variables' values; the last variable changes fastest.

    `build` makes an item from one value per variable, and `flatten` undoes that.
    """

    def __init__(
        self,
        variables: Iterable[Variable],
        build: Callable[[Sequence[Any]], Any] = tuple,
        flatten: Callable[[Any], Iterable[Any]] = tuple,
        kind: str = "state",
    ) -> None:
        self._variables = tuple(variables)
        self._build, self._flatten, self.kind = build, flatten, kind
        self._positions = [
            {value: code for code, value in enumerate(variable.values)}
            for variable in self._variables
        ]
        self.shape = tuple(len(variable.values) for variable in self._variables)
        self.size = math.prod(self.shape)

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> Any:
        values = []
        for variable in reversed(self._variables):
            index, code = divmod(index, len(variable.values))
            values.append(variable.values[code])
        return self._build(values[::-1])

    def index(self, item: Any) -> int:
        index = 0
        try:
            for positions, value in zip(self._positions, self._flatten(item), strict=True):
                index = index * len(positions) + positions[value]
        except (KeyError, TypeError, ValueError):
            ranges = "; ".join(f"{name}: {_span(values)}" for name, values in self._variables)
            raise StructRLError(f"The {self.kind} {item!r} is out of range ({ranges}).") from None
        return index

    @property
    def variables(self) -> tuple[Variable, ...]:
        return self._variables

    @cached_property
    def codes(self) -> Indices:
        return np.ascontiguousarray(np.indices(self.shape, np.int32).reshape(len(self.shape), -1).T)

    def _identity(self) -> Iterable[str]:
        return map(label_of, self._variables)


def _span(values: tuple[Any, ...]) -> str:
    return ", ".join(map(str, values if len(values) <= 10 else (values[0], "...", values[-1])))
