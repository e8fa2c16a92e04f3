"""What can happen to an object, and working out what did.

Learners see an object as its attributes and one more, whether it exists. The scene as a whole is a
last pseudo-object, whose one attribute is the objects that appear.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from structrl.core.objects import Layout, Objects, class_name, tidied

ADD, SET = "add", "set"
NOTHING_APPEARS = ((),)
_APART = 1e15

Values = tuple[Any, ...]
Change = tuple[Values, Values]  # before and after
Operation = tuple[int, str, Any]  # the attribute's position, ADD or SET, and the operand
Effect = tuple[Operation, ...]  # several operations on one attribute are rival explanations
JointEffect = tuple[tuple[int, int, Effect], ...]  # the class, the object's position, its effect


class Step(NamedTuple):
    """One real step, as Occam R-max sees it."""

    context: Any
    action: int
    changes: list[list[Change]]  # by class and object, like the context
    next_context: Any
    reward: float
    terminated: bool


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def difference(before: Any, after: Any) -> Any:
    """What ADD needs: True flips a bool, and text can only stay. None if nothing will do."""
    if before == after:
        return 0
    if is_number(before) and is_number(after):
        return tidied(after - before)
    return True if isinstance(before, bool) else None


def operate(value: Any, kind: str, operand: Any) -> Any:
    """None for a shift of text."""
    if kind == SET:
        return operand
    if not operand:
        return value
    if isinstance(value, bool):
        return not value
    return tidied(value + operand) if is_number(value) else None


def applied(effect: Effect, before: Values) -> Values | None:
    """The object afterwards; None where rival operations disagree, or one does not apply."""
    after, done = list(before), -1
    for attribute, kind, operand in effect:
        value = operate(before[attribute], kind, operand)
        if value is None or (attribute == done and value != after[attribute]):
            return None
        after[attribute], done = value, attribute
    return tuple(after)


def successor(objects: Objects, layout: Layout, joint: JointEffect) -> Layout | None:
    changed: dict[int, list[Any]] = {}
    for kind, position, effect in joint:
        whole = kind == len(layout)
        after = applied(effect, NOTHING_APPEARS if whole else (*layout[kind][position], True))
        if after is None:
            return None
        if whole:
            for new, values in after[0]:
                changed.setdefault(new, list(layout[new])).append(objects.classes[new](*values))
        else:
            thing = objects.classes[kind]._make(after[:-1]) if after[-1] else None
            changed.setdefault(kind, list(layout[kind]))[position] = thing
    result = list(layout)
    for kind, things in changed.items():
        result[kind] = tuple(sorted([thing for thing in things if thing is not None]))
    return tuple(result)


def changes_between(before: Layout, after: Layout) -> list[list[Change]]:
    """What became of each object of `before`, and last what appeared."""
    changes, appeared = [], []
    for kind, (old, new) in enumerate(zip(before, after, strict=True)):
        partner = _partners(old, new)
        changes.append(
            [
                ((*thing, True), (*new[partner[i]], True) if i in partner else (*thing, False))
                for i, thing in enumerate(old)
            ]
        )
        appeared += [(kind, tuple(new[i])) for i in range(len(new)) if i not in partner.values()]
    return [*changes, [(NOTHING_APPEARS, (tuple(appeared),))]]


def _partners(old: tuple[Any, ...], new: tuple[Any, ...]) -> dict[int, int]:
    """Pairs objects so that they change least; objects with different names are never paired."""
    if old == new or not (old and new):
        return {i: i for i in range(min(len(old), len(new)))}
    costs = np.array([[_distance(a, b) for b in new] for a in old])
    rows, columns = linear_sum_assignment(np.minimum(costs, costs[costs < _APART].sum() + 1))
    return {int(i): int(j) for i, j in zip(rows, columns, strict=True) if costs[i, j] < _APART}


def _distance(a: Any, b: Any) -> float:
    if getattr(a, "name", None) != getattr(b, "name", None):
        return _APART
    pairs = zip(a, b, strict=True)
    return float(sum((x - y) ** 2 if is_number(x) and is_number(y) else x != y for x, y in pairs))


def attribute_name(objects: Objects, kind: int, attribute: int) -> str:
    if kind == len(objects.classes):
        return "which objects appear"
    name, fields = class_name(objects.classes[kind]), objects.classes[kind]._fields
    return f"{name}.{fields[attribute]}" if attribute < len(fields) else f"whether {name} exists"
