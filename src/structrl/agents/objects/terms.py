"""Evaluating a domain's relations on a scene."""

import itertools
import math
from collections.abc import Iterable
from typing import Any

from structrl.core.objects import Layout, Objects, Relation, Scene

# A vector holds the truth of term i in bit i. A context holds, for each class, the vector of each
# of its objects, and last of all the one vector of the scene as a whole.
Context = tuple[tuple[int, ...], ...]


class _Family:
    """The relations over the same classes, remembered for each choice of changing objects."""

    def __init__(self, objects: Objects, terms: list[tuple[int, Relation]]) -> None:
        self.terms, self.kinds = terms, list(terms[0][1].classes)
        self.fixed = objects.fixed
        self.places = [i for i, kind in enumerate(self.kinds) if kind in objects.classes]
        self.classes = [objects.classes.index(self.kinds[i]) for i in self.places]
        self.bound = [(i, c) for i, c in enumerate(self.classes) if c not in self.classes[:i]]
        self.repeats = len(self.bound) < len(self.classes)
        self.known: dict[tuple[Any, ...], int] = {}
        self.reach = terms[0][1].reach if self.places else None
        self.cells: dict[tuple[type, int, int], list[Any]] = {}
        for kind in self.kinds if self.reach is not None else ():
            for thing in self.fixed.get(kind, ()):
                cell = kind, math.floor(thing.x), math.floor(thing.y)
                self.cells.setdefault(cell, []).append(thing)

    def evaluate(self, things: tuple[Any, ...]) -> int:
        given = dict(zip(self.places, things, strict=True))
        choices = [
            [given[i]] if i in given else self._candidates(kind, things)
            for i, kind in enumerate(self.kinds)
        ]
        vector = 0
        for chosen in itertools.product(*choices):
            for bit, term in self.terms:
                vector |= bit if term.test(*chosen) else 0
        self.known[things] = vector
        return vector

    def _candidates(self, kind: type, things: tuple[Any, ...]) -> Iterable[Any]:
        if self.reach is None:
            return self.fixed.get(kind, ())
        x, y = math.floor(things[0].x), math.floor(things[0].y)
        around = range(-self.reach, self.reach + 1)
        cells = ((kind, x + dx, y + dy) for dx in around for dy in around)
        return [thing for cell in cells for thing in self.cells.get(cell, ())]


class Terms:
    """Computes contexts. An object's vector has the terms of its class bound to that object."""

    def __init__(self, objects: Objects) -> None:
        self.objects = objects
        numbered = [(1 << i, term) for i, term in enumerate(objects.terms)]
        self.of_scene = [(bit, term) for bit, term in numbered if not term.classes]
        families: dict[tuple[Any, ...], list[tuple[int, Relation]]] = {}
        for bit, term in numbered:
            if term.classes:
                families.setdefault((*term.classes, term.reach), []).append((bit, term))
        self.families = [_Family(objects, terms) for terms in families.values()]
        self.mentions = [
            sum(bit for bit, term in numbered if kind in term.classes) for kind in objects.classes
        ]

    def context(self, layout: Layout) -> Context:
        whole = sum(bit for bit, term in self.of_scene if term.test(Scene(self.objects, layout)))
        own = [[0] * len(things) for things in layout]
        for family in self.families:
            members = [layout[kind] for kind in family.classes]
            positions = itertools.product(*[range(len(things)) for things in members])
            for things, chosen in zip(itertools.product(*members), positions, strict=True):
                vector = family.known.get(things)
                if vector is None:
                    vector = family.evaluate(things)
                if vector and not (family.repeats and _reuses(family.classes, chosen)):
                    whole |= vector
                    for place, kind in family.bound:
                        own[kind][chosen[place]] |= vector
        bound = [
            tuple([whole & ~mentions | vector for vector in vectors])
            for mentions, vectors in zip(self.mentions, own, strict=True)
        ]
        return (*bound, (whole,))


def _reuses(classes: list[int], chosen: tuple[int, ...]) -> bool:
    """Whether one object fills two places: nothing is related to itself."""
    return len(set(zip(classes, chosen, strict=True))) < len(chosen)
