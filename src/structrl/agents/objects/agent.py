"""What DOORmax and Occam R-max share: they plan by search in the scenes that their rules imply."""

from typing import Any, Self

import numpy as np

from structrl.agents.objects.imagination import UNCHANGED, Imagination
from structrl.agents.objects.scenes import scenes_of
from structrl.agents.optimistic import OptimisticAgent
from structrl.core.arrays import Floats
from structrl.core.choices import Choices
from structrl.core.compiling import Compiled, compiled
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, UnsuitableError, flag, whole
from structrl.core.explanation import Lines, Section
from structrl.core.knowledge import require
from structrl.core.objects import Objects
from structrl.core.rng import Rng
from structrl.planning.search import ForwardSearch

LOOKAHEAD_WITH_TABLE, LOOKAHEAD_WITHOUT = 30_000, 1000
EXPANDED_FOR_QUERIES = 1000
REWARD_PRECISION = 1e-5  # A log may hold rounded rewards.
DISCOUNT_PRECISION = 0.01  # of 1 − discount: a smaller change is not worth a new plan


class Viewpoint(Compiled):
    """One search in the learned model. Acting and answering queries each have their own."""

    learner: Imagination
    planner: ForwardSearch
    choices: Choices
    best_value: float  # of the state last asked about
    hopeless: bool

    def __init__(self, learner: Imagination, planner: ForwardSearch, choices: Choices) -> None:
        self.learner, self.planner, self.choices = learner, planner, choices
        self.best_value, self.hopeless = 0.0, False

    @compiled
    def values(self, scene: int) -> Floats:
        self.planner.plan(self.learner)
        return self.planner.action_values(self.learner, scene)

    @compiled
    def greedy(self, state: int, rng: Rng) -> int:
        scene = self.learner.locate(state)
        values = self.values(scene)
        self.best_value = self.choices.best_value(values, state)
        self.hopeless = self.planner.leads_nowhere(scene)
        return self.choices.best(values, state, rng)

    def snapshot(self) -> dict[str, Any]:
        """Nothing, since the agent builds it anew."""
        return {}

    def restore(self, snapshot: dict[str, Any]) -> None:
        pass


class ObjectAgent(OptimisticAgent):
    """A subclass defines `blank_rules` and calls `connect`.

    Without `optimistic_policy`, `policy()` and `q_values` avoid the unknown; `act` still seeks it.
    """

    needs = ("objects",)
    acting: Viewpoint
    exact_rewards: bool  # whether a told reward must be the one paid, and not only its mean
    timed: bool  # whether a step has taken another time than 1
    discounts: Floats  # by action, as planned with
    discount_totals: Floats  # (actions, 2): their sum and their number

    def __init__(
        self,
        domain: Domain,
        *,
        seed: int = 0,
        gamma: float | None = None,
        max_reward: float | None = None,
        best_return: float | None = None,
        learn_rewards: bool = False,
        lookahead: int | None = None,
        optimistic_policy: bool = True,
    ) -> None:
        super().__init__(
            domain, seed=seed, gamma=gamma, max_reward=max_reward, best_return=best_return
        )
        self.objects: Objects = self.knowledge["objects"]
        if not isinstance(self.objects, Objects):
            raise StructRLError(f"objects() of {domain.name} must return structrl.Objects.")
        self.told_payoff = not flag("learn_rewards", learn_rewards) and bool(self.objects.payoff)
        self.told[0] = "objects and relations"
        self.told += ["rewards and endings"] if self.told_payoff else []
        self.told += self.objects.told
        usual = LOOKAHEAD_WITH_TABLE if self.states.finite else LOOKAHEAD_WITHOUT
        self.lookahead = usual if lookahead is None else whole("lookahead", lookahead, 1, 10**7)
        self.discounts = np.full(self.n_actions, self.gamma)
        self.discount_totals = np.zeros((self.n_actions, 2))
        self.curious = flag("optimistic_policy", optimistic_policy)
        self.timed = self.exact_rewards = False
        self._barred: dict[Any, list[bool]] = {}  # by the plain form of a scene
        self._unknown_worth = self.optimism.value

    def blank_rules(self, *shared: Any) -> Imagination:
        """Rules that have learned nothing. `shared` are the first arguments of `Imagination`."""
        raise NotImplementedError

    def connect(self, learned: Any = None, roots: Any = ()) -> None:
        """Build the rules from a snapshot of them, and from `roots` the plan being followed."""
        self.scenes = scenes = scenes_of(self.origin, self.objects)
        self.rules: Any = self.blank_rules(scenes, self.states, self.told_payoff, self.discounts)
        if learned is not None:
            self.rules.restore(learned)
        self.acting, self.answering = self.viewpoint(), self.viewpoint(EXPANDED_FOR_QUERIES)
        self.answering.planner.curious = self.curious
        for scene, row in self._barred.items():
            self._bar(scenes.number(scenes.from_data(scene)), row)
        for root in roots:
            self.acting.values(scenes.number(scenes.from_data(root)))

    @property
    def is_compiled(self) -> bool:
        """The compiled loop can call a plain `choose` and `learn` back, faster than Python's."""
        return True

    def viewpoint(self, at_least: int = 1) -> Viewpoint:
        planner = ForwardSearch(
            self.n_actions, self.gamma, self._unknown_worth, self.lookahead, at_least
        )
        return Viewpoint(self.rules, planner, self.choices)

    @compiled
    def choose(self, state: int) -> int:
        if state < len(self.choices.rows):
            self._note_choices(state)
        return self.acting.greedy(state, self.rng)

    @compiled
    def learn(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        terminated: bool,
        truncated: bool,
        duration: float,
    ) -> None:
        if self.acting.learner.scenes.is_full:
            self._make_room()
        rules = self.acting.learner
        scene, next_scene = rules.locate(state), rules.locate(next_state)
        if rules.told_payoff:
            told = rules.scenes.rewards[scene, action]
            differs = abs(reward - told) > REWARD_PRECISION * (1e-4 + abs(told))
            if (self.exact_rewards and differs) or rules.scenes.ends[scene, action] != terminated:
                self._refuse_payoff(state, action, reward, terminated)
        if reward > self.best_reward:
            self._raise_optimism(reward)
        if duration != 1 or self.timed:
            self._note_duration(action, duration)
        changed = rules.learn(scene, action, reward, next_scene, terminated)
        if changed != UNCHANGED:
            rules.forget(changed, scene, action)

    def _refuse_payoff(self, state: int, action: int, reward: float, terminated: bool) -> None:
        raise StructRLError(
            f"Action {self.actions.label(action)} in state {self.states.label(state)} paid "
            f"{reward:g} and {'ended' if terminated else 'did not end'} the episode, against the "
            f"payoff of {self.origin.name}'s objects. Mend it, or pass learn_rewards=True."
        )

    def action_values(self, state: int) -> Floats:
        return self.judged().values(self.rules.locate(state))

    def greedy(self, state: int, rng: Rng) -> int:
        return self.judged().greedy(state, rng)

    def judged(self) -> Viewpoint:
        self._make_room()
        return self.answering

    def sections(self) -> list[Section]:
        return [Lines("Rules", self.rules.lines())]

    def check_knowledge(self, domain: Domain) -> None:
        theirs = require(domain, "objects", self.title)
        if _outline(theirs) != _outline(self.objects):
            raise UnsuitableError(
                f"This {self.title} was told the objects of {self.origin.name}, and this "
                f"{domain.name} has other walls, classes or terms. Use agent.carried_to(domain)."
            )

    def carried_to(self, domain: Domain, **settings: Any) -> Self:
        """A new agent for a domain with the same classes, terms and actions, with these rules."""
        agent = type(self)(domain, **(self.settings | settings))
        theirs, ours = (
            [*each.objects.signature, *map(each.actions.label, range(each.n_actions))]
            for each in (agent, self)
        )
        if theirs != ours:
            odd = [each for each in theirs + ours if (each in theirs) != (each in ours)]
            raise UnsuitableError(
                f"Rules from {self.origin.name} do not fit {domain.name}: "
                + (f"only one has {odd[0]}." if odd else "their terms or actions differ in order.")
            )
        if agent.told_payoff != self.told_payoff:
            raise UnsuitableError("Rewards must be told in both domains, or learned in both.")
        agent.rules.restore(self.rules.snapshot())
        agent.discounts[:], agent.discount_totals[:] = self.discounts, self.discount_totals
        agent.timed = self.timed
        if agent.best_reward < self.best_reward < np.inf:
            agent._raise_optimism(self.best_reward)
        return agent

    def _note_choices(self, state: int) -> None:
        """Remember which actions a scene lacks, or they would look unknown for ever."""
        scene, row = self.rules.locate(state), (~self.choices.rows[state]).tolist()
        key = self.scenes.to_data(scene)
        if row != self._barred.get(key, [False] * len(row)):
            self._barred[key] = row
            self._bar(scene, row)

    def _bar(self, scene: int, row: list[bool]) -> None:
        for action, barred in enumerate(row):
            self.rules.barred.put(scene * self.n_actions + action, barred)
        self.rules.forget(UNCHANGED, scene, 0)

    def _note_duration(self, action: int, duration: float) -> None:
        self.timed = True
        self.discount_totals[action] += self.gamma**duration, 1
        total, count = self.discount_totals[action]
        if abs(total / count - self.discounts[action]) > DISCOUNT_PRECISION * (1 - total / count):
            self.discounts[action] = total / count
            self.rules.forget(UNCHANGED, 0, 0)

    def _raise_optimism(self, reward: float) -> None:
        self.best_reward, self._unknown_worth = reward, self.optimism.after_record(reward)
        for viewpoint in (self.acting, self.answering):
            viewpoint.planner.set_optimism(self._unknown_worth)

    def _make_room(self) -> None:
        if self.scenes.is_full:
            self.connect(self.rules.snapshot(), self._roots())

    def _roots(self) -> list[Any]:
        planner = self.acting.planner
        count = planner.n_roots if planner.version == self.rules.version else 0
        return [self.scenes.to_data(scene) for scene in planner.roots[:count]]

    def snapshot(self) -> dict[str, Any]:
        return super().snapshot() | {
            "signature": self.objects.signature,
            "rules": self.rules.snapshot(),
            "roots": self._roots(),
            "barred": dict(self._barred),
            "unknown_worth": self._unknown_worth,
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        if snapshot["signature"] != self.objects.signature:
            raise StructRLError(
                f"These rules are about {', '.join(snapshot['signature'])}, in that order, and the "
                f"objects of {self.origin.name} have {', '.join(self.objects.signature)}."
            )
        super().restore(snapshot)
        self._barred, self._unknown_worth = dict(snapshot["barred"]), snapshot["unknown_worth"]
        self.connect(snapshot["rules"], snapshot["roots"])

    def __getstate__(self) -> dict[str, Any]:
        derived = ("scenes", "rules", "acting", "answering", "testing")
        kept = {key: value for key, value in super().__getstate__().items() if key not in derived}
        return kept | {"derived_from": (self.rules.snapshot(), self._roots())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.connect(*vars(self).pop("derived_from"))


def _outline(objects: Objects) -> tuple[list[str], set[str]]:
    return objects.signature, {repr(each) for things in objects.fixed.values() for each in things}
