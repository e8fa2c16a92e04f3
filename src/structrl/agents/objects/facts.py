"""Steps as rows of whole numbers, on which compiled code can learn."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from structrl.agents.objects.effects import ADD, SET, Change, difference, is_number, operate
from structrl.agents.objects.memo import MISSING, Memo
from structrl.agents.objects.scenes import Scenes
from structrl.agents.objects.terms import Context
from structrl.core.arrays import Ints, grown
from structrl.core.compiling import Compiled, compiled
from structrl.core.spaces import OpenSpace

TYPES = ADD, SET
# Columns of `rows`. The first two hold the operation of each type that explains the fact.
SLOT, VECTOR, NUMERIC = range(2, 5)
FIRST, END, CONTEXT, MOVED = range(4)  # columns of `spans`


class Facts(Compiled):
    """A fact is what became of one attribute of one object. Its slot is the class and attribute.

    Like the scenes, this holds nothing learned, so agents share it.
    """

    first_slot: Ints  # by class, and one more
    rows: Ints  # by fact
    spans: Ints  # by step
    of_scenes: Memo

    def __init__(self, scenes: Scenes) -> None:
        self.scenes = scenes
        sizes = [len(kind._fields) + 1 for kind in scenes.objects.classes] + [1]
        self.first_slot = np.array([0, *accumulate(sizes)])
        self.slots = [(kind, each) for kind, size in enumerate(sizes) for each in range(size)]
        self.operations = OpenSpace()  # of (slot, type, operand)
        self.steps = OpenSpace()  # of (context, changes)
        self.rows, self._n_rows = np.zeros((0, 5), np.int64), 0
        self.spans, self.of_scenes = np.zeros((0, 4), np.int64), Memo()

    @compiled
    def step(self, scene: int, next_scene: int, terminated: bool) -> int:
        key = scene << 32 | next_scene << 1 | terminated
        step = self.of_scenes.get(key)
        if step == MISSING:
            step = self._describe(scene, next_scene, terminated)
            self.of_scenes.put(key, step)
        return step

    def _describe(self, scene: int, next_scene: int, terminated: bool) -> int:
        return self.number(*self.scenes.step(scene, next_scene, terminated)[:2])

    def number(self, context: Context, changes: Sequence[Sequence[Change]]) -> int:
        """The step with these changes, numbered now if it is new."""
        count = len(self.steps.items)
        step = self.steps.index((context, tuple(map(tuple, changes))))
        if step == count:
            rows = list(self._rows_of(context, changes))
            first, self._n_rows = self._n_rows, self._n_rows + len(rows)
            if self._n_rows > len(self.rows) or step == len(self.spans):
                self.rows, self.spans = grown(self.rows, self._n_rows), grown(self.spans, step + 1)
            self.rows[first : self._n_rows] = rows
            moved = any(old != new for own in changes for old, new in own)
            self.spans[step] = first, self._n_rows, self.scenes.contexts.index(context), moved
        return step

    def _rows_of(self, context: Context, changes: Sequence[Sequence[Change]]) -> Iterator[Any]:
        for first, vectors, own in zip(self.first_slot.tolist(), context, changes, strict=False):
            for vector, (old, new) in zip(vectors, own, strict=True):
                # Whether an object exists comes first: if it vanishes, the rest does not matter.
                last = len(new) - 1
                for attribute in (last,) if new[last] is False else (last, *range(last)):
                    slot, before, after = first + attribute, old[attribute], new[attribute]
                    shift = difference(before, after)
                    exact = shift is not None and operate(before, ADD, shift) == after
                    adds = self.operations.index((slot, ADD, shift)) if exact else MISSING
                    sets = self.operations.index((slot, SET, after))
                    yield adds, sets, slot, vector, is_number(before)
