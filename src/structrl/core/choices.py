"""Which actions each state has, and choosing among them."""

from collections.abc import Sequence

import numpy as np

from structrl.core.arrays import Flags, Floats, grown
from structrl.core.compiling import Compiled, compiled, inlined
from structrl.core.rng import Rng


class Choices(Compiled):
    """`values` below is one number per action. States beyond `rows` have every action."""

    count: int
    rows: Flags

    def __init__(self, count: int, rows: Flags | None = None) -> None:
        self.count = count
        self.rows = np.ones((0, count), bool) if rows is None or rows.all() else rows.copy()

    def limit(self, state: int, actions: Sequence[int]) -> None:
        """From now on `state` has only these actions."""
        if state < len(self.rows) or len(actions) < self.count:
            self.rows = grown(self.rows, state + 1, True)
            self.rows[state] = False
            self.rows[state, list(actions)] = True

    @inlined
    def has(self, state: int, action: int) -> bool:
        return state >= len(self.rows) or bool(self.rows[state, action])

    @inlined
    def best_value(self, values: Floats, state: int) -> float:
        """The largest value among the state's actions; 0 if it has none."""
        best = -np.inf
        if state >= len(self.rows):
            for action in range(len(values)):
                best = values[action] if values[action] > best else best
            return best
        for action in range(len(values)):
            if self.rows[state, action] and values[action] > best:
                best = values[action]
        return best if best > -np.inf else 0.0

    @inlined
    def best(self, values: Floats, state: int, rng: Rng) -> int:
        """An action with the largest value; ties are broken at random."""
        if state < len(self.rows):
            return self._among_ties(values, state, rng)
        best, second, chosen = values[0], -np.inf, 0
        for action in range(1, len(values)):
            value = values[action]
            lower = value if value < best else best
            second = lower if lower > second else second
            chosen = action if value > best else chosen
            best = value if value > best else best
        return chosen if best > second else self._among_ties(values, state, rng)

    @compiled
    def _among_ties(self, values: Floats, state: int, rng: Rng) -> int:
        best, ties = self.best_value(values, state), 0
        for action in range(len(values)):
            ties += int(values[action] == best and self.has(state, action))
        remaining = rng.below(ties) if ties > 1 else 0
        for action in range(len(values)):
            if values[action] == best and self.has(state, action):
                if remaining == 0:
                    return action
                remaining -= 1
        return self.random(state, rng)

    @compiled
    def random(self, state: int, rng: Rng) -> int:
        """Any of the state's actions, all equally likely."""
        if state >= len(self.rows):
            return rng.below(self.count)
        chosen, seen = 0, 0
        for action in range(self.count):
            if self.rows[state, action]:
                seen += 1
                if rng.below(seen) == 0:
                    chosen = action
        return chosen

    @inlined
    def softmax(self, values: Floats, state: int, temperature: float, out: Floats) -> None:
        """Write into `out` probabilities in proportion to exp(value / temperature)."""
        best = self.best_value(values, state)
        total = 0.0
        for action in range(len(values)):
            exists = self.has(state, action)
            out[action] = np.exp((values[action] - best) / temperature) if exists else 0.0
            total += out[action]
        for action in range(len(values)):
            out[action] /= total
