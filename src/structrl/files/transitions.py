"""The rows of a model or a log, with their states and actions numbered."""

import collections
import contextlib
import functools
import keyword
import re
import unicodedata
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from structrl.core.arrays import Flags, Floats, Ints
from structrl.core.errors import StructRLError, one_of
from structrl.core.limits import check_size
from structrl.core.spaces import ListedSpace, label_of
from structrl.files.columns import DONE, find_columns
from structrl.files.sheet import Column, Sheet, column_key

_NUMERIC = ("probability", "reward", "duration", "reward_rate", "start_probability")


class LabelSpace(ListedSpace):
    """Labels as typed. Whatever is written the same finds one too: 3 finds "3", but not "003"."""

    def index(self, item: Any) -> int:
        try:
            return self.positions[item]
        except (KeyError, TypeError):
            index = self._by_text.get(as_text(item), self._by_text.get(label_of(item)))
        return super().index(item) if index is None else index

    @cached_property
    def _by_text(self) -> dict[Any, int]:
        return {as_text(item): index for index, item in enumerate(self.items)}


def as_text(item: Any) -> str | tuple[str, ...]:
    return tuple(map(label_of, item)) if isinstance(item, tuple) else label_of(item)


class Transitions:
    """One entry per row in `state`, `action`, `next_state` and each of `numbers`."""

    def __init__(self, sheet: Sheet, mapped: dict[str, Any], decimal: str | None = None) -> None:
        self.sheet, self.parts = sheet, find_columns(sheet, mapped)
        used = {position for positions in self.parts.values() for position in positions}
        unused = [
            name for position, name in enumerate(sheet.names) if name and position not in used
        ]
        self.caveats = [f"Columns that are not used: {', '.join(unused)}."] if unused else []
        for position in (*self.parts["state"], *self.parts["action"]):
            sheet.refuse(sheet.column(position).empty, position, "")
        self.terminated, self.truncated = self.flags("terminated"), self.flags("truncated")
        if any(column_key(sheet.names[each]) in DONE for each in self.parts.get("terminated", ())):
            self.terminated &= ~self.truncated
        present = [part for part in _NUMERIC if part in self.parts]
        mark = None if decimal is None else one_of("decimal", decimal, ".,")
        columns = sheet.numbers([self.parts[part][0] for part in present], mark)
        self.numbers: dict[str, Floats] = dict(zip(present, columns, strict=True))
        if "duration" in self.parts:
            sheet.refuse(self.numbers["duration"] <= 0, self.parts["duration"][0], ", not positive")
        both = list(map(self._both_states, self.parts["state"], self.parts["next_state"]))
        self.states, codes = self._numbered(both, "state")
        self.state, self.next_state = np.split(codes, 2)
        actions = list(map(sheet.labels, self.parts["action"]))
        self.actions, self.action = self._numbered(actions, "action")
        if "probability" not in {*self.parts, *mapped}:
            for position in sorted(set(range(len(sheet.names))) - used):
                self._refuse_if_probabilities(position, mark)

    def _refuse_if_probabilities(self, position: int, mark: str | None) -> None:
        """A model whose probabilities have an unknown name would be counted as a log."""
        chances = np.zeros(len(self.sheet))
        with contextlib.suppress(StructRLError):  # An unused column may hold anything.
            first = str(self.sheet.column(position).values[0]).strip()
            if re.fullmatch(r"[01]?([.,]\d+)?([eE]-\d+)?", first):
                (chances,) = self.sheet.numbers([position], mark)
        if ((chances > 0) & (chances < 1)).any():
            totals = np.bincount(grouped([self.state, self.action])[0], chances)
            if np.allclose(totals, 1, 0, 0.02):
                name = self.sheet.names[position]
                raise StructRLError(
                    f"The column {name} of {self.sheet.source} sums to 1 for each state and action."
                    f" Pass probability={name!r} for a model, or probability=None for a log."
                )

    @cached_property
    def pair(self) -> Ints:
        """Each row's place in a table of states by actions, which must not be too large."""
        check_size(self.sheet.source, len(self.states), len(self.actions))
        return np.asarray(self.state * len(self.actions) + self.action)

    def flags(self, part: str) -> Flags:
        if part not in self.parts:
            return np.zeros(len(self.sheet), bool)
        return self.sheet.flags(self.parts[part][0])

    def _both_states(self, position: int, next_position: int) -> Column:
        """A variable's column followed by its next column, where an end may leave a cell empty."""
        now, later = self.sheet.labels(position), self.sheet.labels(next_position)
        empty = later.empty
        self.sheet.refuse(empty & ~self.terminated, next_position, "")
        # With an empty cell in it, pandas writes a column of whole numbers as 1.0, 2.0, ...
        if _all_match(r"(-?\d+\.0)?", later) and _all_match(r"-?\d+", now):
            later = Column(later.codes, [value.removesuffix(".0") for value in later.values])
        following = np.where(empty, now.codes, later.codes + len(now.values))
        return Column(np.concatenate([now.codes, following]), now.values + later.values)

    def _numbered(self, columns: list[Column], kind: str) -> tuple[LabelSpace, Ints]:
        columns = list(map(_distinct, columns))
        self.caveats += [note for column in columns for note in _lookalikes(column.values)]
        if len(columns) == 1:
            return LabelSpace(columns[0].values, kind), columns[0].codes
        codes = np.zeros_like(columns[0].codes)
        for column in columns:
            codes = pd.factorize(codes * len(column.values) + column.codes, sort=True)[0]
        rows = np.empty(codes.max() + 1, np.int64)
        rows[codes] = np.arange(len(codes))
        fields = [map(each.values.__getitem__, each.codes[rows].tolist()) for each in columns]
        names = tuple(_field_name(self.sheet.names[position]) for position in self.parts[kind])
        if not self.sheet.names[self.parts["reward"][0]].islower():  # The header's own style.
            names = tuple(map(_field_name, map(str.lower, names)))
        return LabelSpace(map(_record_type(kind.title(), names), *fields), kind), codes


def _all_match(pattern: str, column: Column) -> bool:
    return all(isinstance(each, str) and re.fullmatch(pattern, each) for each in column.values)


def _distinct(column: Column) -> Column:
    """Each value that is used, once: in order of size if all are whole numbers, else as met."""
    used = pd.unique(column.codes)
    values = [column.values[code] for code in used.tolist()]
    distinct = list(dict.fromkeys(values))
    if all(re.fullmatch(r"-?\d{1,18}", str(value)) for value in distinct):
        distinct.sort(key=int)
    positions = {value: position for position, value in enumerate(distinct)}
    recode = np.zeros(len(column.values), np.int64)
    recode[used] = [positions[value] for value in values]
    return Column(recode[column.codes], distinct)


def _field_name(column: str) -> str:
    name = re.sub(r"\W+", "_", column).strip("_")
    return f"{name}_" if keyword.iskeyword(name) else name


@functools.cache
def _record_type(name: str, fields: tuple[str, ...]) -> Any:
    return collections.namedtuple(name, fields, rename=True)


def grouped(keys: Iterable[Any]) -> tuple[Ints, Ints]:
    """Group the rows that agree in all `keys`, in their sorted order.

    Returns each row's group, and one row of each group.
    """
    columns = list(keys)
    order = np.lexsort(columns[::-1])
    begins = np.zeros(len(order), bool)
    begins[0] = True
    for column in columns:
        ordered = column[order]
        begins[1:] |= ordered[1:] != ordered[:-1]
    groups = np.empty(len(order), np.int64)
    groups[order] = begins.cumsum() - 1
    return groups, order[begins]


def examples(space: ListedSpace, chosen: Flags) -> str:
    """The first few labels among those `chosen`."""
    labels = [space.label(index) for index in np.flatnonzero(chosen)[:4].tolist()]
    return ", ".join(labels if len(labels) < 4 else [*labels[:3], "..."])


def _lookalikes(labels: list[Any]) -> list[str]:
    """The first two that differ only as by a slip: in letter case, or by a final . or .0."""
    first: dict[str, str] = {}
    for label in (each for each in labels if isinstance(each, str)):
        plain = unicodedata.normalize("NFKC", label).casefold().removesuffix(".0").rstrip(".")
        if (twin := first.setdefault(plain, label)) != label:
            return [f"{twin!r} and {label!r} are taken as two different labels."]
    return []
