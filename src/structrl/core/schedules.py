"""Rates that change as an agent learns. A schedule is written as plain data."""

import math
from typing import Any

from structrl.core.compiling import Compiled, inlined
from structrl.core.errors import StructRLError, number, one_of

Rate = float | tuple[Any, ...]

_KINDS = ("constant", "visits", "linear", "exponential")
_CONSTANT, _VISITS, _LINEAR, _EXPONENTIAL = range(4)


def linear(start: float, end: float, steps: int) -> Rate:
    """From `start` to `end` in a straight line over `steps` steps, and `end` from then on."""
    return ("linear", start, end, steps)


def exponential(start: float, end: float, steps: int) -> Rate:
    """From `start` towards `end`; the gap halves every `steps` steps."""
    return ("exponential", start, end, steps)


def by_visits(start: float, end: float, visits: float) -> Rate:
    """end + (start − end) / √(1 + n / visits), after n earlier visits to the state or the pair."""
    return ("visits", start, end, visits)


class Schedule(Compiled):
    """A number, (start, end, steps) for a straight line, or what the three functions above give."""

    kind: int
    start: float
    end: float
    pace: float

    def __init__(self, name: str, rate: Rate, high: float = 1.0, *, positive: bool = False) -> None:
        self.name, self.given = name, rate
        if not isinstance(rate, tuple | list):
            rate = ("constant", rate, rate, 1)
        elif len(rate) == 3:
            rate = ("linear", *rate)
        if len(rate) != 4:
            raise StructRLError(f"{name} must be a number or (start, end, steps), not {rate!r}.")
        self.kind = _KINDS.index(one_of("schedule", rate[0], _KINDS))
        self.start = number(name, rate[1], 0.0, high, above=positive)
        self.end = number(name, rate[2], 0.0, high)
        self.pace = 1 / number(f"The length of {name}'s schedule", rate[3], 0.0, above=True)

    @property
    def counts_visits(self) -> bool:
        return self.kind == _VISITS

    @inlined
    def at(self, steps: int, visits: int) -> float:
        if self.kind == _CONSTANT:
            return self.start
        if self.kind == _VISITS:
            left = 1.0 / math.sqrt(1.0 + visits * self.pace)
        elif self.kind == _LINEAR:
            left = max(0.0, 1.0 - steps * self.pace)
        else:
            left = 2.0 ** (-steps * self.pace)
        return self.end + (self.start - self.end) * left
