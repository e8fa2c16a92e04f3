"""The errors that a user can cause, and the checks that raise them."""

import difflib
import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any


class StructRLError(ValueError):
    """Bad input. The command line prints its message and exits with 2."""


class UnsuitableError(StructRLError):
    """The domain lacks something that the agent or the method needs."""


class TooLargeError(UnsuitableError):
    """The problem is past a stated limit of size."""


def unknown_name(kind: str, name: object, known: Iterable[object]) -> StructRLError:
    """An error for a name that is not among `known`, with the nearest one or else the choices."""
    names = [str(each) for each in known]
    by_lower_case = {each.lower(): each for each in names}
    nearest = difflib.get_close_matches(str(name).lower(), by_lower_case, n=1)
    if nearest:
        hint = f"Did you mean {by_lower_case[nearest[0]]!r}?"
    elif names:
        hint = f"Choose from {', '.join(names[:40])}{', ...' if len(names) > 40 else ''}."
    else:
        hint = "There are none."
    return StructRLError(f"Unknown {kind} {name!r}. {hint}")


def missing_extra(who: str, extra: str, error: ModuleNotFoundError) -> UnsuitableError:
    """An error for optional dependencies that are not installed, with the command for them."""
    return UnsuitableError(
        f"{who} needs the extra {extra!r} ({error.name} is missing). "
        f'In a clone of structrl, run: pip install ".[{extra}]"'
    )


def one_of(name: str, value: str, choices: Iterable[str]) -> str:
    """Return the setting `value` if it is among `choices`."""
    choices = list(choices)
    if value not in choices:
        raise unknown_name(name, value, choices)
    return value


def number(
    name: str, value: object, low: float = -math.inf, high: float = math.inf, *, above: bool = False
) -> float:
    """Return `value` as a finite float in [low, high], or in (low, high] with `above`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise StructRLError(f"{name} must be a finite number, not {value!r}.")
    checked = float(value)
    if not low <= checked <= high or (above and checked == low):
        interval = f"{'(' if above else '['}{low:g}, {high:g}{']' if high < math.inf else ')'}"
        raise StructRLError(f"{name} must be in {interval}, not {value!r}.")
    return checked


def whole(name: str, value: Any, low: int = 0, high: int = 2**62) -> int:
    """Return `value` as an int from `low` to `high`. A float such as 1e6 counts as whole."""
    exact = isinstance(value, Integral) or (isinstance(value, Real) and float(value).is_integer())
    if isinstance(value, bool) or not exact:
        raise StructRLError(f"{name} must be a whole number, not {value!r}.")
    checked = int(value)
    if checked < low:
        raise StructRLError(f"{name} must be at least {low}, not {value!r}.")
    if checked > high:
        raise StructRLError(f"{name} must be at most {high:,}, not {value!r}.")
    return checked


def flag(name: str, value: object) -> bool:
    """Return `value` if it is True or False; the text "false" would count as true."""
    if getattr(value, "ndim", 0) or value not in (True, False):
        raise StructRLError(f"{name} must be True or False, not {value!r}.")
    return bool(value)
