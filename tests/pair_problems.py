"""Problems of the kind that users bring, for trying every agent."""

from typing import NamedTuple

import numpy as np

import structrl as srl


class Shop(NamedTuple):
    stock: int
    busy: bool


class Inventory(srl.Domain):
    """Order what fits on the shelf, for a demand that depends on the season."""

    actions, gamma = range(4), 0.9

    def starts(self):
        return [Shop(0, False)]

    def available(self, state):
        return range(min(3, 5 - state.stock) + 1)

    def outcomes(self, state, order):
        for demand, chance in enumerate([0.1, 0.2, 0.3, 0.4] if state.busy else [0.4, 0.4, 0.2]):
            sold = min(demand, state.stock + order)
            left = state.stock + order - sold
            profit = 8 * sold - 2 * order - 3 * (order > 0) - left
            yield srl.Outcome(0.8 * chance, Shop(left, state.busy), profit)
            yield srl.Outcome(0.2 * chance, Shop(left, not state.busy), profit)


class Machine(srl.Domain):
    """A semi-MDP: running wears it and earns by the hour, and repairs take time."""

    actions, gamma = ("run", "service", "replace"), 0.95

    def starts(self):
        return [0]

    def outcomes(self, wear, action):
        if action == "service":
            return [srl.Outcome(1, max(wear - 1, 0), -1, duration=0.5)]
        if action == "replace":
            return [srl.Outcome(1, 0, -6, duration=3)]
        running = {"duration": srl.Exponential(1), "reward_rate": 5 - 2 * wear}
        return [srl.Outcome(0.5, after, **running) for after in (wear, min(wear + 1, 5))]


class Bandit(srl.Domain):
    actions = (0.3, 0.5, 0.2, 0.7)

    def starts(self):
        return ["ready"]

    def outcomes(self, state, chance):
        return [(chance, state, 1, True), (1 - chance, state, 0, True)]


class RandomMDP(srl.Domain):
    """Three successors for each pair, and a reward between 0 and `scale`."""

    actions, gamma = range(3), 0.95

    def __init__(self, scale):
        rng = np.random.default_rng(0)
        self.successors = rng.integers(20, size=(20, 3, 3)).tolist()
        self.chances, self.rewards = rng.dirichlet([1] * 3, (20, 3)), scale * rng.random((20, 3))

    def starts(self):
        return range(20)

    def outcomes(self, state, action):
        results = zip(self.chances[state, action], self.successors[state][action], strict=True)
        return [(*result, self.rewards[state, action]) for result in results]


class Dial(NamedTuple):
    x: int


class Described(srl.Domain):
    """Turn a dial up to 3, which pays. It describes itself in every way that an agent may need."""

    actions, gamma, max_steps, positions = ("down", "stay", "up"), 0.9, 5, 4

    def states(self):
        return [Dial(x) for x in range(self.positions)]

    def starts(self):
        return [Dial(0)]

    def moved(self, state, action):
        top = self.positions - 1
        x = min(max(state.x + self.actions.index(action) - 1, 0), top)
        return Dial(x), float(state.x == top), False

    def outcomes(self, state, action):
        return [srl.Outcome(1, *self.moved(state, action))]

    def parents(self):
        return srl.Parents()

    def sensors(self):
        return {"dial": lambda state: state.x}

    def motions(self):
        return {name: lambda state, name=name: self.moved(state, name) for name in self.actions}

    def objects(self):
        stops = {"bottom": 0, "top": self.positions - 1}
        at = [
            srl.Relation(name, [Dial], lambda dial, x=x: dial.x == x) for name, x in stops.items()
        ]
        return srl.Objects(
            [Dial],
            lambda state: [state],
            at,
            payoff=lambda scene, action: self.moved(scene[Dial][0], action)[1:],
        )

    def relational_view(self):
        return srl.RelationalView(lambda state: state.x, lambda _: {a: [a] for a in self.actions})

    def options(self):
        return [srl.Option.sequence(["up"] * 2)]

    def tasks(self):
        return [srl.Task("root", self.actions)]

    def levels(self):
        return [lambda state: state.x // 2]


class Loop(Described):
    """One state that pays 1, cut every five steps."""

    positions = 1
