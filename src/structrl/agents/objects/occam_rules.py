"""Occam R-max's model: the simplest rules that fit, and how well each has been tested."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from structrl.agents.objects.behaviour import Behaviour
from structrl.agents.objects.bounds import Bounds
from structrl.agents.objects.conditions import PATIENCE, Caution
from structrl.agents.objects.effects import Effect, JointEffect, Step, attribute_name
from structrl.agents.objects.imagination import (
    EVERYTHING,
    MAX_OUTCOMES,
    ONE_ACTION,
    UNCHANGED,
    Imagination,
)
from structrl.agents.objects.parts import Part, attribute_groups
from structrl.agents.objects.payoffs import Payoffs
from structrl.agents.objects.scenes import Scenes
from structrl.agents.objects.subsets import covered
from structrl.agents.objects.terms import Context
from structrl.agents.objects.wording import effect_text, rule_lines
from structrl.core.arrays import Floats
from structrl.core.objects import MAX_TERMS, Layout
from structrl.core.spaces import Space, label_of

OWNERSHIP = 1.5  # an effect is an action's own if it is so much commoner there than elsewhere
_WORD = (1 << MAX_TERMS) - 1


class OccamRules(Imagination):
    def __init__(
        self, caution: Caution, scenes: Scenes, states: Space, told_payoff: bool, discounts: Floats
    ) -> None:
        super().__init__(scenes, states, told_payoff, discounts, trusts_endings=True)
        self.objects = objects = scenes.objects
        self.actions = [label_of(action) for action in scenes.actions]
        self.caution, self.n_terms = caution, len(objects.terms)
        self.terms = (1 << self.n_terms) - 1
        bits = (1 << i & _WORD for i in range(self.n_terms, 2**30))
        layouts = [attribute_groups(kind._fields) for kind in objects.classes] + [[(0,)]]
        self.groups = [{group: next(bits) for group in groups} for groups in layouts]
        self.behaviours = [
            [Behaviour(self.terms, each, each is not self.groups[-1]) for each in self.groups]
            for _ in self.actions
        ]
        both = (self.terms << self.n_terms | self.terms) & _WORD
        self.payoffs = [] if told_payoff else [Payoffs(self.terms, both) for _ in self.actions]
        self.endings = [[False, False] for _ in self.actions]  # seen to go on, and to end
        self.owners: dict[tuple[int, Effect], tuple[int, int]] = {}  # the action, and its terms
        self.arrivals: list[int] = []  # subsets of terms after a step on which some reward turns
        self.bounds = Bounds(objects)
        self._review()

    # Predicting.

    def forecast(self, context: int, action: int) -> int:
        outcomes = self._outcomes(self.scenes.contexts.items[context], action)
        if outcomes is None:
            return 0
        number = self.scenes.effects.index
        return self.keep(((len(outcomes), 0), *[(number(each), p) for each, p in outcomes]))

    def _outcomes(self, context: Context, action: int) -> list[tuple[JointEffect, float]] | None:
        branches: list[tuple[JointEffect, float, int]] = [((), 1.0, 0)]
        for kind, behaviour in enumerate(self.behaviours[action]):
            if not behaviour.is_tried(context[kind], self.caution):
                return None
            for position, vector in enumerate(context[kind]) if behaviour.parts else ():
                extended = []
                for joint, chance, changed in branches:
                    fates = behaviour.fates(vector | changed & ~behaviour.own_bits, self.caution)
                    if fates is None:
                        return None
                    for effect, share, bits in fates:
                        longer = (*joint, (kind, position, effect)) if effect else joint
                        extended.append((longer, chance * share, changed | bits))
                if len(extended) > MAX_OUTCOMES:
                    extended = sorted(extended, key=lambda branch: -branch[1])[:MAX_OUTCOMES]
                branches = extended
        total = sum(chance for _, chance, _ in branches)
        return [(joint, chance / total) for joint, chance, _ in branches]

    def payoff(self, context: Context, action: int, after: Context) -> tuple[float, float] | None:
        vector = self._both(context, after)
        if not self._arrival_tried(action, vector):
            return None
        return self.payoffs[action].expected(vector, self.caution)

    def _arrival_tried(self, action: int, vector: int) -> bool:
        """A reward for arriving somewhere under one action may well be paid under another."""
        rows = self.payoffs[action].fitted
        return all(covered(rows, vector, terms, 0, 0, 1) for terms in self.arrivals) or covered(
            rows, vector, self.terms, 0, 0, PATIENCE * self.caution.known_after
        )

    def plausible(self, layout: Layout) -> bool:
        return self.bounds.hold(layout)

    def tested(self, context: Context, action: int, after: Context, level: int) -> bool:
        """Each level asks for more terms at a time, or more samples; unexplained actions lead."""
        caution, behaviours = self.caution, self.behaviours[action]
        enough = 1 if caution.deterministic and not caution.noisy else 1 << level // 3
        for behaviour, vectors in zip(behaviours, context, strict=True):
            depth = (level + 3 * behaviour.depth) // 2
            if not all(behaviour.is_tested(vector, depth, enough) for vector in set(vectors)):
                return False
        if not self.payoffs:
            return True
        payoffs, vector = self.payoffs[action], self._both(context, after)
        depth = (level + 3 * behaviours[-1].depth) // 2
        return covered(
            payoffs.rows, vector, payoffs.relevant, payoffs.usable, depth, enough
        ) or covered(
            payoffs.rows, vector, self.terms, 0, 0, PATIENCE * caution.known_after * enough
        )

    @property
    def last_level(self) -> int:
        """Without noise, the level at which every setting of the terms has been tried."""
        certain = self.caution.deterministic and not self.caution.noisy
        return 2 * min(self.n_terms * (2 if self.payoffs else 1), MAX_TERMS) if certain else 120

    def _both(self, context: Context, after: Context) -> int:
        return (after[-1][0] << self.n_terms | context[-1][0]) & _WORD

    # Learning.

    def learn(
        self, scene: int, action: int, reward: float, next_scene: int, terminated: bool
    ) -> int:
        before, changes, after = self.scenes.step(scene, next_scene, terminated)
        step = Step(before, action, changes, after, reward, terminated)
        refitted = not self.endings[action][step.terminated]
        self.endings[action][step.terminated] = True
        untried = False
        if self.payoffs or not step.terminated:  # A told ending leaves nothing to predict.
            untried, stale = self._record(step)
            refitted |= self._fit(action, stale)
        if self.payoffs:
            payoffs, vector = self.payoffs[action], self._both(step.context, step.next_context)
            unseen = not self._arrival_tried(action, vector)
            refitted |= payoffs.learn(vector, step.reward, step.terminated, self.caution, unseen)
        widened = self.bounds.note(step) and self.caution.noisy
        if (refitted and self._review(action)) or widened:
            return EVERYTHING
        return ONE_ACTION if refitted or untried else UNCHANGED

    def _record(self, step: Step) -> tuple[bool, list[Part]]:
        behaviours = self.behaviours[step.action]
        stale: list[Part] = []
        untried, earlier = False, 0
        for kind, behaviour in enumerate(behaviours):
            familiar, changed = partial(self._effects_elsewhere, step.action, kind), 0
            untried = untried or not behaviour.is_tried(step.context[kind], self.caution)
            for vector, (before, after) in zip(step.context[kind], step.changes[kind], strict=True):
                own = 0 if before == after else behaviour.changed_bits(before, after)
                changed |= own
                behaviour.record(
                    vector | earlier | own, before, after, self.caution, familiar, stale
                )
            earlier |= changed
        return untried, stale

    def _fit(self, action: int, stale: list[Part]) -> bool:
        usable = self.terms
        for kind, group, part in self._parts(action) if stale else ():
            if part in stale or part.usable != usable:
                part.usable = usable
                owners = [self.owners.get((kind, effect), (action, 0)) for effect in part.effects]
                part.fit([0 if owner == action else terms for owner, terms in owners], self.caution)
            usable |= self.groups[kind][group] if part.noisy else 0
        return bool(stale)

    def _review(self, taken: int = -1) -> bool:
        """Work out what depends on all rules; say whether it changed beyond the action `taken`."""
        before = self._outlook(taken)
        everything = [(a, *found) for a in range(len(self.actions)) for found in self._parts(a)]
        rates: dict[tuple[int, Effect], list[tuple[float, int, int]]] = {}
        for action, kind, _, part in everything:
            for effect, rate, subsets in zip(part.effects, part.rates, part.subsets, strict=True):
                rates.setdefault((kind, effect), []).append((rate, action, int(subsets[0])))
        self.owners = {}
        explained = {action for action, seen in enumerate(self.endings) if all(seen)}
        for key, seen in rates.items():
            seen.sort(reverse=True)
            rate, action, terms = seen[0]
            self.owners[key] = action, terms & self.terms
            if terms and (len(seen) == 1 or rate >= OWNERSHIP * seen[1][0]):
                explained.add(action)
        for action, behaviours in enumerate(self.behaviours):
            for behaviour in behaviours:
                behaviour.depth = int(
                    action not in explained or any(not p.relevant for p in behaviour.parts.values())
                )
        learners = [part for *_, part in everything] + self.payoffs
        self.caution.contradicted = any(each.contradicted for each in learners)
        noisy = any(each.noisy for each in learners)
        if noisy != self.caution.noisy:
            self.caution.noisy = noisy
            for each in learners:
                each.answers.clear()
        paid = {int(s) for each in self.payoffs for found in each.subsets for s in found[:8]}
        self.arrivals = sorted(each for each in paid if each and not each & self.terms)
        return self._outlook(taken) != before

    def _outlook(self, taken: int) -> tuple[Any, ...]:
        others = (row for action, row in enumerate(self.behaviours) if action != taken)
        depths = [each.depth for row in others for each in row]
        return depths, self.caution.noisy, self.arrivals

    def _parts(self, action: int) -> Iterator[tuple[int, tuple[int, ...], Part]]:
        for kind, behaviour in enumerate(self.behaviours[action]):
            for group, part in behaviour.parts.items():
                yield kind, group, part

    def _effects_elsewhere(self, action: int, kind: int) -> list[Effect]:
        return [
            key[1] for key, owner in self.owners.items() if key[0] == kind and owner[0] != action
        ]

    # Showing and keeping.

    def lines(self) -> list[str]:
        terms = [str(term) for term in self.objects.terms]
        names = terms + [
            " or ".join(attribute_name(self.objects, kind, i) for i in group) + " changes"
            for kind, groups in enumerate(self.groups)
            for group in groups
        ]
        lines = []
        for action, label in enumerate(self.actions):
            rules = [
                (condition, effect_text(self.objects, kind, effect), remark)
                for kind, _, part in self._parts(action)
                for outcome, effect in enumerate(part.effects, 1)
                for condition, remark in part.worded(outcome, names)
            ]
            if self.payoffs:
                rules += self.payoffs[action].rules(terms + [f"{t} afterwards" for t in terms])
            went_on, ended = self.endings[action]
            nothing = "ends the episode where told" if ended else "no effect seen"
            lines += rule_lines(label, rules, nothing if went_on or ended else "not tried")
        if self.caution.deterministic and self.caution.noisy:
            lines.append("The world was declared deterministic, but under these terms it is not.")
        return lines

    def snapshot(self) -> Any:
        return {
            "behaviours": [[each.snapshot() for each in row] for row in self.behaviours],
            "payoffs": [each.snapshot() for each in self.payoffs],
            "endings": [list(seen) for seen in self.endings],
            "bounds": dict(self.bounds.seen),
        }

    def restore(self, snapshot: Any) -> None:
        for row, stored_row in zip(self.behaviours, snapshot["behaviours"], strict=True):
            for behaviour, stored in zip(row, stored_row, strict=True):
                behaviour.restore(stored)
        for payoffs, stored in zip(self.payoffs, snapshot["payoffs"], strict=True):
            payoffs.restore(stored)
        self.endings = [list(seen) for seen in snapshot["endings"]]
        self.bounds = Bounds(self.objects)
        self.bounds.seen.update(snapshot["bounds"])
        self._review()
