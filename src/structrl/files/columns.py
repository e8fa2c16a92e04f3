"""Which columns of a model or a log play which part."""

import difflib
from typing import Any

from structrl.core.errors import StructRLError, unknown_name
from structrl.files.sheet import Sheet, column_key

DONE = ("done", "isdone", "dones")  # These cover both kinds of end.
# Each part's spellings as column keys, the best first.
SPELLINGS = {
    "state": (
        "state",
        "idstatefrom",
        "statefrom",
        "fromstate",
        "observation",
        "obs",
        "s",
        "states",
        "observations",
    ),
    "action": ("action", "idaction", "a", "actions"),
    "next_state": (
        *("nextstate", "idstateto", "stateto", "tostate", "statenext", "state'"),
        *("nextobservation", "nextobs", "sp", "s'", "nextstates", "nextobservations"),
    ),
    "reward": ("reward", "r", "rewards"),
    "probability": ("probability", "transitionprobability", "probabilities", "proba", "prob", "p"),
    "terminated": (
        "terminated",
        "terminal",
        "isterminal",
        "terminals",
        "terminations",
        "term",
        *DONE,
    ),
    "truncated": ("truncated", "timeout", "timeouts", "truncations", "trunc", "timelimittruncated"),
    "episode": ("episode", "episodeid"),
    "duration": ("duration",),
    "exponential": ("exponential",),
    "reward_rate": ("rewardrate",),
    "start_probability": ("startprobability",),
}
REQUIRED = ("state", "action", "next_state", "reward")
_MAY_SPAN = ("state", "action", "next_state")


def known_keys(mapped: dict[str, Any]) -> set[str]:
    given = (name for names in mapped.values() for name in _listed(names))
    return {*map(column_key, given), *(key for keys in SPELLINGS.values() for key in keys)}


def _listed(names: Any) -> list[Any]:
    return [] if names is None else list(names) if isinstance(names, list | tuple) else [names]


def find_columns(sheet: Sheet, mapped: dict[str, Any]) -> dict[str, list[int]]:
    """The positions of each part that is present. `mapped` names columns, or None for no column."""
    keys = [column_key(name) for name in sheet.names]

    def position(name: Any) -> int:
        exact = [i for i, each in enumerate(sheet.names) if each == str(name)]
        alike = [i for i, key in enumerate(keys) if key == column_key(name)]
        found = exact if name in mapped.values() and len(exact) == 1 else alike
        if not found:
            raise unknown_name(f"column of {sheet.source}:", name, filter(None, sheet.names))
        if len(found) > 1:
            raise StructRLError(f"{sheet.source} has two columns named {sheet.names[found[1]]}.")
        return found[0]

    parts = {part: list(map(position, _listed(names))) for part, names in mapped.items()}
    others = {key for part in SPELLINGS if "state" not in part for key in SPELLINGS[part][:1]}
    variables = [key for key in keys if key not in others and _next(key, keys)]
    whole_state = set(SPELLINGS["state"]) & set(keys)
    # The columns s and next_s may be one variable among several.
    if "state" not in parts and whole_state <= {"s"} & set(variables):
        parts["state"] = list(map(position, variables))
    elif "state" not in parts and (beside := [v for v in variables if v not in whole_state]):
        names = [sheet.names[position(key)] for key in (min(whole_state), *beside)]
        raise StructRLError(
            f"{sheet.source} has a column for the state, and also {names[1]} with its next value. "
            f"Say which make the state: state={names!r} or state={names[0]!r}."
        )
    if parts.get("state") and "next_state" not in parts:
        following = [_next(keys[each], keys) for each in parts["state"]]
        if all(following):
            parts["next_state"] = list(map(position, following))
    for part, spellings in SPELLINGS.items():
        taken = {keys[each] for positions in parts.values() for each in positions}
        present = [key for key in spellings if key in keys and key not in taken]
        if part not in parts and present:
            parts[part] = [position(present[0])]
    _check(sheet, parts)
    _refuse_misspelt(sheet, keys, parts)
    return {part: positions for part, positions in parts.items() if positions}


def _next(key: str, keys: list[str]) -> str:
    """The column that holds the next value of the column `key`, if there is one."""
    spellings = [f"next{key}", f"{key}next", f"{key}'"]
    if key.startswith("s") and len(key) > 1:
        spellings.append(f"sp{key[1:]}")
    return next((each for each in spellings if key and each in keys), "")


def _refuse_misspelt(sheet: Sheet, keys: list[str], parts: dict[str, list[int]]) -> None:
    """Without its probabilities or its ends a file still loads, as another problem."""
    used = {position for positions in parts.values() for position in positions}
    unused = {
        key: name
        for i, (key, name) in enumerate(zip(keys, sheet.names, strict=True))
        if i not in used
    }
    for part in ("probability", "terminated", "truncated"):
        if part not in parts and (near := difflib.get_close_matches(part, unused, 1, 0.85)):
            raise StructRLError(
                f"{sheet.source} has a column {unused[near[0]]} and none named {part}. Rename it, "
                f"or pass {part}=None to leave it out."
            )


def _check(sheet: Sheet, parts: dict[str, list[int]]) -> None:
    for part in REQUIRED:
        if not parts.get(part):
            raise StructRLError(
                f"{sheet.source} has no column for {part}; its header is "
                f"{', '.join(filter(None, sheet.names[:30]))}. Rename one, or pass "
                f'{part}="column".'
            )
    for part, positions in parts.items():
        if len(positions) > 1 and part not in _MAY_SPAN:
            raise StructRLError(f"{part} must be one column.")
    if len(parts["state"]) != len(parts["next_state"]):
        raise StructRLError("state and next_state must name the same number of columns.")
