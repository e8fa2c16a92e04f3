"""DOORmax's model: for each action, attribute and type of effect, one conjunction per operand."""

from typing import Any

import numpy as np

from structrl.agents.objects.coverings import EMPTY, NEXT_OBJECT, Coverings
from structrl.agents.objects.effects import ADD, SET, Operation, attribute_name, is_number
from structrl.agents.objects.facts import (
    CONTEXT,
    END,
    FIRST,
    MOVED,
    NUMERIC,
    SLOT,
    TYPES,
    VECTOR,
    Facts,
)
from structrl.agents.objects.imagination import (
    EVERYTHING,
    ONE_ACTION,
    ONE_CONTEXT,
    UNCHANGED,
    Imagination,
)
from structrl.agents.objects.memo import MISSING, Memo
from structrl.agents.objects.scenes import Scenes
from structrl.agents.objects.terms import Context
from structrl.agents.objects.wording import Pattern, condition_text, effect_text, rule_lines
from structrl.core.arrays import Floats, Ints
from structrl.core.compiling import compiled, inlined
from structrl.core.errors import UnsuitableError
from structrl.core.spaces import Space, label_of

Types = dict[str, dict[Any, Pattern]]  # for each surviving type of effect, each operand's pattern
DISCARDED = -1
_OPERATION, _CARE, _VALUES = range(3)
_SETTING = TYPES.index(SET)


class BrokenAssumptionError(UnsuitableError):
    """The world is not one that DOORmax can learn."""


class DoormaxRules(Imagination):
    """A failure is a step that changed nothing. It is remembered for its context alone."""

    coverings: Coverings
    facts: Facts
    max_effects: int
    add_only: bool
    all_terms: int
    broken: bool  # whether some attribute has no type of effect left
    counts: Ints  # (actions, slots, types): how many rules, or `DISCARDED`
    rules: Ints  # (actions, slots, types, rules, 3): the operation, and its pattern
    last_failure: Ints  # by action: 1 + the step, or 0
    failures: Memo  # by context and action: the failure before, in the same way
    certainties: Memo  # by joint effect: the row of `answers` that predicts it

    def __init__(
        self,
        max_effects: int,
        add_only: bool,
        scenes: Scenes,
        states: Space,
        told_payoff: bool,
        discounts: Floats,
    ) -> None:
        super().__init__(scenes, states, told_payoff, discounts, trusts_endings=False)
        if scenes.coverings is None:
            scenes.coverings = Coverings(Facts(scenes))
        self.coverings, self.facts = scenes.coverings, scenes.coverings.facts
        self.max_effects, self.add_only, self.broken = max_effects, add_only, False
        self.all_terms = (1 << len(scenes.objects.terms)) - 1
        shape = self.n_actions, len(self.facts.slots), len(TYPES)
        self.counts = np.zeros(shape, np.int64)
        self.rules = np.zeros((*shape, max_effects + 1, 3), np.int64)
        self.last_failure, self.failures = np.zeros(self.n_actions, np.int64), Memo()
        self.certainties = Memo()
        self._payoffs: dict[tuple[Context, int, Context], tuple[float, float]] = {}

    # Predicting.

    @compiled
    def forecast(self, context: int, action: int) -> int:
        if self.broken:
            self._refuse_rules()
        effect = self.coverings.effect(self._covering(context, action))
        if effect == MISSING:
            if self.failures.get(context * self.n_actions + action) == MISSING:
                return 0
            effect = 0
        row = self.certainties.get(effect)
        if row == MISSING:
            row = self._keep_certain(effect)
            self.certainties.put(effect, row)
        return row

    @inlined
    def _covering(self, context: int, action: int) -> int:
        coverings, first_slot = self.coverings, self.facts.first_slot
        covering, row = EMPTY, coverings.first_object(context)
        while coverings.objects[row, 0] != MISSING:
            kind, vector = coverings.objects[row, 0], coverings.objects[row, 1]
            covering = coverings.extended(covering, NEXT_OBJECT)
            for slot in range(first_slot[kind], first_slot[kind + 1]):
                for kind_of_effect in range(len(TYPES)):
                    for each in range(self.counts[action, slot, kind_of_effect]):
                        rule = self.rules[action, slot, kind_of_effect, each]
                        if vector & rule[_CARE] == rule[_VALUES]:
                            covering = coverings.extended(covering, 1 + rule[_OPERATION])
            row += 1
        return covering

    def _keep_certain(self, effect: int) -> int:
        return self.keep(((1, 0), (effect, 1.0)))

    def payoff(self, context: Context, action: int, after: Context) -> tuple[float, float] | None:
        return self._payoffs.get((context, action, after))

    # Learning.

    @compiled
    def learn(
        self, scene: int, action: int, reward: float, next_scene: int, terminated: bool
    ) -> int:
        if self.broken:
            self._refuse_rules()
        changed = UNCHANGED
        if not self.told_payoff:
            changed = self._learn_payoff(scene, action, reward, next_scene, terminated)
        step = self.facts.step(scene, next_scene, terminated)
        return max(changed, self._learn_effects(step, action))

    def _learn_payoff(
        self, scene: int, action: int, reward: float, next_scene: int, terminated: bool
    ) -> int:
        before, _, after = self.scenes.step(scene, next_scene, terminated)
        key, payoff = (before, action, after), (reward, terminated)
        new = key not in self._payoffs
        if self._payoffs.setdefault(key, payoff) != payoff:
            raise self._broken(action, "the reward or the ending", "differs under equal terms")
        return ONE_ACTION if new else UNCHANGED

    @inlined
    def _learn_effects(self, step: int, action: int) -> int:
        span, rows = self.facts.spans[step], self.facts.rows
        unknown, refuted = False, False
        for fact in range(span[FIRST], span[END]):
            covered, wrong = self._check(fact, action)
            unknown, refuted = unknown or not covered, refuted or wrong
        if not span[MOVED]:
            new = self.failures.get(span[CONTEXT] * self.n_actions + action) == MISSING
            if new:
                self.add_failure(step, action)
            return ONE_ACTION if refuted else ONE_CONTEXT if new else UNCHANGED
        if not (unknown or refuted):
            return UNCHANGED
        for fact in range(span[FIRST], span[END]):
            for kind_of_effect in range(len(TYPES)):
                alive = self.counts[action, rows[fact, SLOT], kind_of_effect] != DISCARDED
                if alive and not self._merge(fact, action, kind_of_effect):
                    self._discard(action, rows[fact, SLOT], kind_of_effect)
        return ONE_ACTION

    @compiled
    def add_failure(self, step: int, action: int) -> None:
        key = self.facts.spans[step, CONTEXT] * self.n_actions + action
        self.failures.put(key, self.last_failure[action])
        self.last_failure[action] = 1 + step

    @inlined
    def _check(self, fact: int, action: int) -> tuple[bool, bool]:
        """Whether a rule covers the fact, and whether a type was wrong and is discarded."""
        row, covered, refuted = self.facts.rows[fact], False, False
        for kind_of_effect in range(len(TYPES)):
            for each in range(self.counts[action, row[SLOT], kind_of_effect]):
                rule = self.rules[action, row[SLOT], kind_of_effect, each]
                if row[VECTOR] & rule[_CARE] == rule[_VALUES]:
                    covered = True
                    if rule[_OPERATION] != row[kind_of_effect]:
                        self._discard(action, row[SLOT], kind_of_effect)
                        refuted = True
        return covered, refuted

    @inlined
    def _merge(self, fact: int, action: int, kind_of_effect: int) -> bool:
        """Add the fact's vector to its effect's condition, and say whether the type still fits."""
        row = self.facts.rows[fact]
        operation, slot, vector = row[kind_of_effect], row[SLOT], row[VECTOR]
        if operation == MISSING or (self.add_only and kind_of_effect == _SETTING and row[NUMERIC]):
            return False
        rules = self.rules[action, slot, kind_of_effect]
        count, own, care = self.counts[action, slot, kind_of_effect], 0, self.all_terms
        while own < count and rules[own, _OPERATION] != operation:
            own += 1
        if own < count:
            care = rules[own, _CARE] & ~(rules[own, _VALUES] ^ vector)
            if care == rules[own, _CARE]:
                return True
        count = self.counts[action, slot, kind_of_effect] = max(count, own + 1)
        values = vector & care
        rules[own, _OPERATION], rules[own, _CARE], rules[own, _VALUES] = operation, care, values
        for other in range(count):
            shared = care & rules[other, _CARE]
            nested = shared == care or shared == rules[other, _CARE]
            if other != own and nested and not (values ^ rules[other, _VALUES]) & shared:
                return False
        return count <= self.max_effects and self._fits_failures(action, slot, kind_of_effect, own)

    @inlined
    def _fits_failures(self, action: int, slot: int, kind_of_effect: int, own: int) -> bool:
        rule, rows = self.rules[action, slot, kind_of_effect, own], self.facts.rows
        failure = self.last_failure[action]
        while failure:
            span = self.facts.spans[failure - 1]
            for fact in range(span[FIRST], span[END]):
                holds = (
                    rows[fact, SLOT] == slot and rows[fact, VECTOR] & rule[_CARE] == rule[_VALUES]
                )
                if holds and rows[fact, kind_of_effect] != rule[_OPERATION]:
                    return False
            failure = self.failures.get(span[CONTEXT] * self.n_actions + action)
        return True

    @compiled
    def _discard(self, action: int, slot: int, kind_of_effect: int) -> None:
        self.counts[action, slot, kind_of_effect] = DISCARDED
        if self.counts[action, slot, 1 - kind_of_effect] == DISCARDED:
            self.broken = True
            self.forget(EVERYTHING, 0, 0)
            self._refuse_rules()

    def _refuse_rules(self) -> None:
        raise self._contradiction()

    def _contradiction(self) -> BrokenAssumptionError:
        action, slot = np.argwhere((self.counts == DISCARDED).all(axis=2))[0].tolist()
        name = attribute_name(self.scenes.objects, *self.facts.slots[slot])
        problem = f"fits no set of at most {self.max_effects} effects with one condition each"
        return self._broken(action, name, problem)

    def _broken(self, action: int, attribute: str, problem: str) -> BrokenAssumptionError:
        return BrokenAssumptionError(
            "This world contradicts doormax's assumptions: under action "
            f"{label_of(self.scenes.actions[action])}, {attribute} {problem}. The cause may be "
            "noise, several conditions for one effect, or a missing relation. Use occam-r-max."
        )

    # As plain data, since numbers differ from one cache of scenes to the next.

    def types(self, action: int, slot: int) -> Types:
        operations = self.facts.operations.items
        surviving = zip(TYPES, self.counts[action, slot], self.rules[action, slot], strict=True)
        return {
            name: {operations[each][2]: (care, on) for each, care, on in rules[:count].tolist()}
            for name, count, rules in surviving
            if count != DISCARDED
        }

    def _failures_of(self, action: int) -> list[Any]:
        steps, failure = [], self.last_failure[action]
        while failure:
            steps.append(self.facts.steps.items[failure - 1])
            context = self.facts.spans[failure - 1, CONTEXT]
            failure = self.failures.get(context * self.n_actions + action)
        return steps[::-1]

    def snapshot(self) -> dict[str, Any]:
        actions, slots = range(self.n_actions), range(len(self.facts.slots))
        return {
            "types": [[self.types(action, slot) for slot in slots] for action in actions],
            "failures": [self._failures_of(action) for action in actions],
            "payoffs": dict(self._payoffs),
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        """Into rules that have learned nothing."""
        self._payoffs, self.counts[:] = dict(snapshot["payoffs"]), DISCARDED
        most = max(len(r) for own in snapshot["types"] for each in own for r in each.values())
        if most >= self.rules.shape[3]:
            self.rules = np.zeros((*self.counts.shape, most + 1, 3), np.int64)
        for action, slot in np.ndindex(self.counts.shape[:2]):
            for name, rules in snapshot["types"][action][slot].items():
                if self.add_only and name == SET and any(map(is_number, rules)):
                    continue
                place = action, slot, TYPES.index(name)
                self.counts[place] = len(rules)
                for each, (operand, pattern) in enumerate(rules.items()):
                    operation = self.facts.operations.index((slot, name, operand))
                    self.rules[place][each] = operation, *pattern
        self.broken = bool((self.counts == DISCARDED).all(axis=2).any())
        for action, steps in zip(range(self.n_actions), snapshot["failures"], strict=True):
            for step in steps:
                self.add_failure(self.facts.number(*step), action)

    def lines(self) -> list[str]:
        objects, lines = self.scenes.objects, []
        names = [str(term) for term in objects.terms]
        for action, label in enumerate(map(label_of, self.scenes.actions)):
            rules = [
                (condition_text([pattern], names), effect_text(objects, kind, (operation,)), "")
                for slot, (kind, attribute) in enumerate(self.facts.slots)
                for operation, pattern in _changing(attribute, self.types(action, slot))
            ]
            otherwise = "no effect seen" if self.last_failure[action] else "not tried"
            lines += rule_lines(label, rules, otherwise)
        return [*lines, str(self._contradiction())] if self.broken else lines


def _changing(attribute: int, types: Types) -> list[tuple[Operation, Pattern]]:
    """The rules of one type, without those that leave the attribute as it is."""
    adds, sets = types.get(ADD), types.get(SET)
    if adds is not None and not any(adds):
        return []
    if adds is None or (sets and len(sets) == 1 and any(operand is True for operand in adds)):
        return [((attribute, SET, operand), when) for operand, when in (sets or {}).items()]
    return [((attribute, ADD, operand), when) for operand, when in adds.items() if operand]
