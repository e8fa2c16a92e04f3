"""Writing CSV files that read back the same."""

import csv
import io
import os
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from structrl.core.atomic import write_atomically
from structrl.core.errors import StructRLError, flag, number
from structrl.core.spaces import fields_of, label_of
from structrl.files.columns import known_keys
from structrl.files.labels import to_cell
from structrl.files.sheet import column_key


class Step(NamedTuple):
    """The arguments of `observe`."""

    state: Any
    action: Any
    reward: float
    next_state: Any
    terminated: bool = False
    truncated: bool = False
    duration: float = 1.0


def cells_of(items: Iterable[Any], kind: str) -> Any:
    """Each item's label as a cell. Different items must read back as different labels."""
    cells, owners = [], dict[str, Any]()
    for item in items:
        label = label_of(item)
        owner = owners.setdefault(label.strip(), item)
        if not label.strip():
            raise StructRLError(f"The {kind} {item!r} would be an empty cell.")
        if owner is not item and not isinstance(item, np.ndarray) and owner != item:
            raise StructRLError(f"The {kind}s {owner!r} and {item!r} would be written alike.")
        cells.append(to_cell(label))
    return np.array(cells, object)


def write_csv(path: str | os.PathLike[str], columns: dict[str, Any]) -> None:
    write_atomically(path, csv_of(columns))


def csv_of(columns: dict[str, Any]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(to_cell, columns))
    writer.writerows(zip(*(np.asarray(each).tolist() for each in columns.values()), strict=True))
    content = text.getvalue()
    # A spreadsheet takes text for UTF-8 only after a byte-order mark.
    return content.encode("utf-8" if content.isascii() else "utf-8-sig")


def write_log(steps: Iterable[Sequence[Any]], path: str | os.PathLike[str]) -> None:
    """Replace `path` with these steps, each the arguments of `observe`. Variables get columns."""
    rows = list(map(_checked_step, steps))
    if not rows:
        raise StructRLError("A log needs at least one step.")
    state, action, reward, next_state, terminated, truncated, duration = zip(*rows, strict=True)
    variables = {
        name: np.split(cells_of(values, "state"), 2)
        for name, values in _variables([*state, *next_state]).items()
    }
    columns = {
        **{name: now for name, (now, _) in variables.items()},
        "action": cells_of(action, "action"),
        "reward": reward,
        **{f"next_{name}": later for name, (_, later) in variables.items()},
        "terminated": terminated,
        "truncated": truncated,
    }
    write_csv(path, columns | ({"duration": duration} if set(duration) != {1.0} else {}))


def _checked_step(given: Any) -> Step:
    if not isinstance(given, tuple | list) or not 4 <= len(given) <= len(Step._fields):
        raise StructRLError(f"A step is (state, action, reward, next_state, ...), not {given!r}.")
    step = Step(*given)
    ends = flag("terminated", step.terminated), flag("truncated", step.truncated)
    reward, duration = number("A reward", step.reward), number("A duration", step.duration)
    return Step(step.state, step.action, reward, step.next_state, *ends, duration)


def _variables(states: list[Any]) -> dict[str, list[Any]]:
    """A column for each variable, or one for whole states where that would not read back."""
    rows = list(map(fields_of, states))
    keys = set(map(column_key, rows[0]))
    alike = all(row.keys() == rows[0].keys() for row in rows) and len(keys) == len(rows[0])
    clash = keys & known_keys({}) or any(key.startswith("next") for key in keys)
    if len(keys) < 2 or clash or not alike:
        return {"state": states}
    return {name: [row[name] for row in rows] for name in rows[0]}
