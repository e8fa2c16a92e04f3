"""From the rules of DOORmax that cover a context, to the effect that they predict together."""

from collections import Counter
from typing import Any

import numpy as np

from structrl.agents.objects.effects import ADD, Effect, Operation, operate
from structrl.agents.objects.facts import Facts
from structrl.agents.objects.memo import MISSING, Memo
from structrl.core.arrays import Ints, grown
from structrl.core.compiling import Compiled, compiled

EMPTY, NEXT_OBJECT = 0, 0


class Coverings(Compiled):
    """A covering lists, object by object, `NEXT_OBJECT` and then 1 + each rule's operation.

    Equal lists get one number, so Python works out the effect of each only once for all agents.
    """

    facts: Facts
    objects: Ints  # (class, vector) for each object of a context, and then MISSING
    of_context: Memo  # its first row there
    longer: Memo  # from a covering and an entry
    shorter: Memo  # the other way
    effects: Memo  # by covering: 1 + the joint effect, or 0 where that is unknown

    def __init__(self, facts: Facts) -> None:
        self.facts, self.objects, self._n_objects = facts, np.zeros((0, 2), np.int64), 0
        self.of_context, self.longer, self.shorter, self.effects = (Memo() for _ in range(4))

    @compiled
    def first_object(self, context: int) -> int:
        row = self.of_context.get(context)
        if row == MISSING:
            row = self._list_objects(context)
            self.of_context.put(context, row)
        return row

    def _list_objects(self, context: int) -> int:
        vectors = enumerate(self.facts.scenes.contexts.items[context])
        rows = [(kind, each) for kind, own in vectors for each in own] + [(MISSING, MISSING)]
        first, self._n_objects = self._n_objects, self._n_objects + len(rows)
        self.objects = grown(self.objects, self._n_objects)
        self.objects[first : self._n_objects] = rows
        return first

    @compiled
    def extended(self, covering: int, entry: int) -> int:
        key = covering << 32 | entry
        found = self.longer.get(key)
        if found == MISSING:
            found = self.longer.size + 1
            self.longer.put(key, found)
            self.shorter.put(found, key)
        return found

    @compiled
    def effect(self, covering: int) -> int:
        """The number of the joint effect among the scenes', or `MISSING` where it is unknown."""
        found = self.effects.get(covering)
        if found == MISSING:
            found = self._work_out(covering)
            self.effects.put(covering, found)
        return found - 1

    def _work_out(self, covering: int) -> int:
        scenes, joint = self.facts.scenes, []
        classes, met = [*scenes.objects.classes, None], Counter[int]()
        for kind, operations in self._by_object(covering):
            effect = _effect(classes[kind], operations) if operations else None
            if effect is None:
                return 0
            joint += [(kind, met[kind], effect)] if effect else []
            met[kind] += 1
        return 1 + scenes.effects.index(tuple(joint))

    def _by_object(self, covering: int) -> list[tuple[int, list[Operation]]]:
        objects: list[tuple[int, list[Operation]]] = []
        operations: list[Operation] = []
        kind = MISSING
        while covering != EMPTY:
            covering, entry = divmod(self.shorter.get(covering), 2**32)
            if entry == NEXT_OBJECT:
                objects.append((kind, operations[::-1]))
                operations = []
            else:
                slot, name, operand = self.facts.operations.items[entry - 1]
                kind, attribute = self.facts.slots[slot]
                operations.append((attribute, name, operand))
        return objects[::-1]


def _effect(cls: Any, covering: list[Operation]) -> Effect | None:
    """What the covering rules do to an object; None if they leave an attribute out."""
    last = 0 if cls is None else len(cls._fields)
    effect: list[Operation] = []
    for attribute in (last, *range(last)):
        rivals = [operation for operation in covering if operation[0] == attribute]
        if not rivals:
            return None
        if cls is not None and attribute == last:
            if {operate(True, *operation[1:]) for operation in rivals} != {True}:
                return tuple(rivals)
        elif len(rivals) > 1 or rivals[0][1:] != (ADD, 0):
            effect += rivals
    return tuple(effect)
