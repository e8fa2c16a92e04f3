"""DOORmax (Diuk, Cohen and Littman, 2008)."""

import copy
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from structrl.agents.objects.agent import ObjectAgent
from structrl.agents.objects.effects import (
    ADD,
    SET,
    Change,
    Effect,
    JointEffect,
    Operation,
    Step,
    Values,
    attribute_name,
    difference,
    is_number,
    operate,
)
from structrl.agents.objects.imagination import Changed
from structrl.agents.objects.terms import Context
from structrl.agents.objects.wording import condition_text, effect_text, rule_lines
from structrl.core.domain import Domain
from structrl.core.errors import UnsuitableError, flag, whole
from structrl.core.objects import Layout, Objects
from structrl.core.spaces import Space, label_of

# For each surviving type of effect, the pattern (terms that matter, their values) of each operand.
Types = dict[str, dict[Any, tuple[int, int]]]
REMEMBERED = 2**14


class BrokenAssumptionError(UnsuitableError):
    """The world is not one that DOORmax can learn."""


class DoormaxRules:
    trusts_endings = False

    def __init__(
        self, objects: Objects, actions: Space, max_effects: int, add_only: bool, told_payoff: bool
    ) -> None:
        self.objects, self.actions = objects, [label_of(action) for action in actions]
        self.max_effects, self.add_only, self.told_payoff = max_effects, add_only, told_payoff
        self.all_terms = (1 << len(objects.terms)) - 1
        # Whether an object exists comes first: if it vanishes, the rest does not matter.
        sizes = [len(kind._fields) for kind in objects.classes]
        self.orders = [[size, *range(size)] for size in sizes] + [[0]]
        self.classes = [*objects.classes, None]  # None is the scene as a whole
        self.types: list[list[dict[int, Types]]] = [
            [{attribute: {ADD: {}, SET: {}} for attribute in order} for order in self.orders]
            for _ in self.actions
        ]
        self.failures: list[dict[Context, list[list[Change]]]] = [{} for _ in self.actions]
        self.payoffs: dict[tuple[Context, int, Context], tuple[float, float]] = {}
        self._listed: dict[tuple[int, int], list[tuple[int, int, Operation]]] = {}

    def forecast(self, context: Context, action: int) -> list[tuple[JointEffect, float]] | None:
        if context in self.failures[action]:
            return [((), 1.0)]
        joint = []
        for kind, vectors in enumerate(context):
            for position, vector in enumerate(vectors):
                effect = _effect(self.classes[kind], self._covering(action, kind, vector))
                if effect is None:
                    return None
                if effect:
                    joint.append((kind, position, effect))
        return [(tuple(joint), 1.0)]

    def _covering(self, action: int, kind: int, vector: int) -> Effect:
        """The operations of all the rules whose condition holds."""
        listed = self._listed.get((action, kind))
        if listed is None:
            listed = self._listed[action, kind] = [
                (care, values, (attribute, name, operand))
                for attribute, types in self.types[action][kind].items()
                for name, rules in types.items()
                for operand, (care, values) in rules.items()
            ]
        return tuple([operation for care, values, operation in listed if vector & care == values])

    def payoff(self, context: Context, action: int, after: Context) -> tuple[float, float] | None:
        return self.payoffs.get((context, action, after))

    def tested(self, context: Context, action: int, after: Context, level: int) -> bool:
        return True

    def plausible(self, layout: Layout) -> bool:
        return True

    def learn(self, step: Step) -> Changed:
        new_payoff = not self.told_payoff and self._learn_payoff(step)
        changed = self._learn_effects(step)
        return Changed.ACTION if new_payoff else changed

    def _learn_payoff(self, step: Step) -> bool:
        key, payoff = (step.context, step.action, step.next_context), (step.reward, step.terminated)
        new = key not in self.payoffs
        if self.payoffs.setdefault(key, payoff) != payoff:
            raise self._broken(step.action, "the reward or the ending", "differs under equal terms")
        return new

    def _learn_effects(self, step: Step) -> Changed:
        action, failures = step.action, self.failures[step.action]
        if step.context in failures:
            for kind, attribute, _, before, after in self._attributes(step) if step.moved else ():
                if before != after:
                    name = attribute_name(self.objects, kind, attribute)
                    raise self._broken(action, name, "changed where it once did not")
            return Changed.NONE
        unknown, refuted = self._check(step)
        if not step.moved:
            failures[step.context] = step.changes
            return Changed.ACTION if refuted else Changed.CONTEXT
        if not (unknown or refuted):
            return Changed.NONE
        for kind, attribute, vector, before, after in self._attributes(step):
            for name in list(self.types[action][kind][attribute]):
                operand = after if name == SET else difference(before, after)
                allowed = not (self.add_only and name == SET and is_number(before))
                if not (allowed and self._merge(action, kind, attribute, name, operand, vector)):
                    self._discard(action, kind, attribute, name)
        return Changed.ACTION

    def _check(self, step: Step) -> tuple[bool, bool]:
        """Whether an attribute had no prediction, and whether a type was wrong and is discarded."""
        unknown, refuted = False, False
        for kind, vectors in enumerate(step.context):
            for vector, change in zip(vectors, step.changes[kind], strict=True):
                covering = self._covering(step.action, kind, vector)
                predicted, wrong = _verdict(self.classes[kind], covering, *change)
                unknown = unknown or not predicted
                for attribute, name in wrong:
                    self._discard(step.action, kind, attribute, name)
                    refuted = True
        return unknown, refuted

    def _merge(
        self, action: int, kind: int, attribute: int, name: str, operand: Any, vector: int
    ) -> bool:
        """Add the vector to its effect's condition, and say whether the type still fits."""
        rules = self.types[action][kind][attribute][name]
        old = rules.get(operand)
        care = self.all_terms if old is None else old[0] & ~(old[1] ^ vector)
        pattern = rules[operand] = care, vector & care
        if pattern == old:
            return True
        self._listed.pop((action, kind), None)
        if operand is None or len(rules) > self.max_effects:
            return False
        for other, rival in rules.items():
            if other != operand and (_covers(pattern, rival) or _covers(rival, pattern)):
                return False
        return (name == ADD and not operand) or not any(
            failed & care == pattern[1] and operate(old[attribute], name, operand) != old[attribute]
            for context, changes in self.failures[action].items()
            for failed, (old, _) in zip(context[kind], changes[kind], strict=True)
        )

    def _discard(self, action: int, kind: int, attribute: int, name: str) -> None:
        types = self.types[action][kind][attribute]
        types.pop(name, None)
        self._listed.pop((action, kind), None)
        if not types:
            problem = f"fits no set of at most {self.max_effects} effects with one condition each"
            raise self._broken(action, attribute_name(self.objects, kind, attribute), problem)

    def _broken(self, action: int, attribute: str, problem: str) -> BrokenAssumptionError:
        return BrokenAssumptionError(
            f"This world contradicts doormax's assumptions: under action {self.actions[action]}, "
            f"{attribute} {problem}. The cause may be noise, several conditions for one effect, "
            "or a missing relation. Use occam-r-max."
        )

    def _attributes(self, step: Step) -> Iterator[tuple[int, int, int, Any, Any]]:
        for kind, order in enumerate(self.orders):
            for vector, (old, new) in zip(step.context[kind], step.changes[kind], strict=True):
                for attribute in order[:1] if new[-1] is False else order:
                    yield kind, attribute, vector, old[attribute], new[attribute]

    def lines(self) -> list[str]:
        names = [str(term) for term in self.objects.terms]
        lines = []
        for action, label in enumerate(self.actions):
            rules = [
                (
                    condition_text([pattern], names),
                    effect_text(self.objects, kind, (operation,)),
                    "",
                )
                for kind, attributes in enumerate(self.types[action])
                for attribute, types in reversed(attributes.items())
                for operation, pattern in _changing(attribute, types)
            ]
            failures = len(self.failures[action])
            lines += rule_lines(label, rules, "no effect seen" if failures else "not tried")
        return lines

    def snapshot(self) -> Any:
        return copy.deepcopy([self.types, self.failures, self.payoffs])

    def restore(self, snapshot: Any) -> None:
        self.types, self.failures, self.payoffs = copy.deepcopy(snapshot)
        self._listed.clear()


@lru_cache(maxsize=REMEMBERED)
def _effect(cls: Any, covering: Effect) -> Effect | None:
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


@lru_cache(maxsize=REMEMBERED)
def _verdict(
    cls: Any, covering: Effect, old: Values, new: Values
) -> tuple[bool, list[tuple[int, str]]]:
    """Whether the rules cover each attribute that matters, and the types that were wrong.

    `cls` keeps the cache from taking one class's True for another's 1.
    """
    attributes = {len(new) - 1} if new[-1] is False else set(range(len(new)))
    wrong = [
        (attribute, name)
        for attribute, name, operand in covering
        if attribute in attributes and operate(old[attribute], name, operand) != new[attribute]
    ]
    return attributes <= {operation[0] for operation in covering}, wrong


def _covers(general: tuple[int, int], special: tuple[int, int]) -> bool:
    return not general[0] & ~special[0] and special[1] & general[0] == general[1]


def _changing(attribute: int, types: Types) -> list[tuple[Operation, tuple[int, int]]]:
    """The rules of one type, without those that leave the attribute as it is."""
    adds, sets = types.get(ADD), types.get(SET)
    if adds is not None and not any(adds):
        return []
    if adds is None or (sets and len(sets) == 1 and any(operand is True for operand in adds)):
        return [((attribute, SET, operand), when) for operand, when in (sets or {}).items()]
    return [((attribute, ADD, operand), when) for operand, when in adds.items() if operand]


class Doormax(ObjectAgent):
    """R-max over rules "if this conjunction of terms holds, the attribute is set or shifted".

    Told: the objects and relations, a bound on the value, and the rewards and endings where the
    domain describes them (otherwise it memorises them for each setting of the terms). It assumes a
    deterministic world with one conjunction per effect and at most `max_effects` effects for each
    action and attribute. Steps that change nothing never generalise.

    Departures: it checks each rule against every step and stored failure, and raises
    `BrokenAssumptionError` when an attribute has no type of effect left. `add_only` rules out
    setting a number.
    """

    name = "doormax"

    def __init__(
        self,
        domain: Domain,
        *,
        max_effects: int = 5,
        add_only: bool = False,
        **shared: Any,
    ) -> None:
        super().__init__(domain, **shared)
        max_effects, add_only = whole("max_effects", max_effects, 1), flag("add_only", add_only)
        self.told += ["numbers only shift"] if add_only else []
        self.rules = DoormaxRules(
            self.objects, self.actions, max_effects, add_only, self.told_payoff
        )
        self.connect()
