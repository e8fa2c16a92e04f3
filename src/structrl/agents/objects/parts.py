"""The effects that one action has on one part of an object: its place, or another attribute."""

import itertools
from collections.abc import Collection, Iterator
from typing import Any

from structrl.agents.objects.conditions import MAX_KINDS, NOTHING, Conditions
from structrl.agents.objects.effects import (
    ADD,
    SET,
    Change,
    Effect,
    Operation,
    Values,
    applied,
    difference,
    is_number,
)

PLACE = ("x", "y", "z")
# How much a change counts for the effect that explains it: numbers tend to shift and bools to be
# set, and an effect that another action has is likelier than a new one.
UNUSUAL, FAMILIAR = 0.6, 1.5


def attribute_groups(fields: tuple[str, ...]) -> list[tuple[int, ...]]:
    """Whether the object exists, then its coordinates together, then each other attribute."""
    place = tuple(i for i, name in enumerate(fields) if name in PLACE)
    others = [(i,) for i, name in enumerate(fields) if name not in PLACE]
    return [(len(fields),), *([place] if place else []), *others]


class Part(Conditions):
    """The fewest effects that explain every change seen, and a condition for each."""

    def __init__(self, terms: int, attributes: tuple[int, ...]) -> None:
        super().__init__(terms)
        self.attributes = attributes
        self.effects: list[Effect] = []
        self.disputed: list[Effect] = []  # the same, with the rivals that fit as well
        self.labels: dict[Change, int] = {}

    def project(self, before: Values, after: Values) -> Change:
        own = self.attributes
        return (
            tuple([value if i in own else None for i, value in enumerate(before)]),
            tuple([value if i in own else None for i, value in enumerate(after)]),
        )

    def label(self, change: Change) -> int:
        """Which effect explains the change; 0 if none does."""
        label = self.labels.get(change)
        if label is None:
            fits = [
                i for i, each in enumerate(self.effects) if applied(each, change[0]) == change[1]
            ]
            if change[0] == change[1]:
                label = NOTHING | sum(2 << i for i in fits)
            else:
                label = 2 << min(fits, key=lambda i: len(self.effects[i])) if fits else 0
            self.labels[change] = label
        return label

    def choose_effects(self, changes: list[Change], familiar: Collection[Effect]) -> None:
        """A greedy cover of the changes, from which effects that became needless are dropped."""
        changes = [change for change in changes if change[0] != change[1]]
        weights = {
            effect: weight * (FAMILIAR if effect in familiar else 1.0)
            for change in changes
            for effect, weight in self._explanations(change)
        }
        explains = {
            effect: {i for i, (old, new) in enumerate(changes) if applied(effect, old) == new}
            for effect in sorted(weights, key=len)
        }
        left = set(range(len(changes)))
        chosen: list[Effect] = []
        while left and len(chosen) < MAX_KINDS:
            chosen.append(
                max(explains, key=lambda each: weights[each] * len(explains[each] & left))
            )
            left -= explains[chosen[-1]]
        for effect in list(chosen):
            others = [explains[other] for other in chosen if other != effect]
            if explains[effect] <= set().union(*others):
                chosen.remove(effect)
        self.effects, self.labels = chosen, {}
        self.disputed = [
            _with_rivals(each, [changes[i] for i in explains[each]]) for each in chosen
        ]

    def settle_disputes(self, change: Change, label: int) -> bool:
        """Drop the rivals that this change refutes, and say whether there were any."""
        if label & NOTHING or not label:
            return False
        index = label.bit_length() - 2
        disputed = self.disputed[index]
        self.disputed[index] = tuple(
            each for each in disputed if each[1] == ADD or each[2] == change[1][each[0]]
        )
        return self.disputed[index] != disputed

    def _explanations(self, change: Change) -> Iterator[tuple[Effect, float]]:
        options: list[list[tuple[Operation | None, bool]]] = []
        for attribute in self.attributes:
            before, after = change[0][attribute], change[1][attribute]
            shift = difference(before, after)
            options.append([((attribute, SET, after), is_number(before))])
            if shift is not None:
                options[-1].append(((attribute, ADD, shift) if shift else None, shift is True))
        for chosen in itertools.product(*options):
            effect = tuple(operation for operation, _ in chosen if operation)
            yield effect, UNUSUAL if any(unusual for _, unusual in chosen) else 1.0


def _with_rivals(effect: Effect, changes: list[Change]) -> Effect:
    """A shift that has always ended at one value may really be setting it."""
    operations: list[Operation] = []
    for operation in effect:
        results: set[Any] = {after[operation[0]] for _, after in changes}
        operations.append(operation)
        if operation[1] == ADD and len(results) == 1:
            operations.append((operation[0], SET, results.pop()))
    return tuple(operations)
