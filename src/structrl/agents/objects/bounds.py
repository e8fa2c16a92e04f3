"""The range of the numbers that an agent has met."""

from collections.abc import Iterable
from functools import cached_property
from math import inf
from typing import Any

from structrl.agents.objects.effects import Step, is_number
from structrl.core.objects import Layout, Objects

Ranges = dict[str, tuple[float, float]]


class Bounds:
    """Attributes of one name share a range, to which the fixed objects count too.

    A rare effect, whose condition is not yet known, could lead through the outer wall into endless
    empty space. An outcome beyond these bounds is taken as unknown, and is not followed.
    """

    def __init__(self, objects: Objects) -> None:
        self.objects = objects
        self.seen: Ranges = {}
        self._inside: list[set[Any]] = [set() for _ in objects.classes]

    @cached_property
    def _fixed(self) -> Ranges:
        ranges: Ranges = {}
        for kind, things in self.objects.fixed.items():
            for thing in things:
                _widen(ranges, kind._fields, thing)  # type: ignore[attr-defined]
        return ranges

    def note(self, step: Step) -> bool:
        """Whether the step widened a range."""
        widened = False
        for kind, changes in zip(self.objects.classes, step.changes, strict=False):
            for before, after in changes:
                widened |= _widen(self.seen, kind._fields, before)
                widened |= after != before and _widen(self.seen, kind._fields, after)
        return widened

    def hold(self, layout: Layout) -> bool:
        for inside, things in zip(self._inside, layout, strict=True):
            for thing in set(things) - inside:
                if not all(map(self._holds, thing._fields, thing)):
                    return False
                inside.add(thing)
        return True

    def _holds(self, name: str, value: Any) -> bool:
        if not is_number(value):
            return True
        lows, highs = zip(
            *(r.get(name, (inf, -inf)) for r in (self.seen, self._fixed)), strict=True
        )
        return bool(min(lows) <= value <= max(highs))


def _widen(ranges: Ranges, names: Iterable[str], values: Iterable[Any]) -> bool:
    widened = False
    for name, value in zip(names, values, strict=False):
        if type(value) is int or type(value) is float:
            low, high = ranges.get(name, (inf, -inf))
            if not low <= value <= high:
                ranges[name], widened = (min(low, value), max(high, value)), True
    return widened
