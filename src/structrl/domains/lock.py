"""The combination lock as a chain."""

from collections.abc import Iterator

import numpy as np

from structrl.core.domain import Domain
from structrl.core.errors import whole
from structrl.core.limits import check_size
from structrl.core.outcome import Outcome


class ChainLock(Domain):
    """In each of `length` states one secret action advances, and any other returns to the start.

    The right action in the last state pays 1 and ends the episode. `secret` seeds the combination.
    """

    def __init__(self, length: int = 10, actions: int = 2, secret: int = 0) -> None:
        self.length = whole("length", length, 1)
        self.actions = range(whole("actions", actions, 2))
        check_size("This lock", self.length, len(self.actions))
        generator = np.random.default_rng(whole("secret", secret))
        self.combination = generator.integers(len(self.actions), size=self.length).tolist()
        self.best_return = 1.0

    def states(self) -> range:
        return range(self.length)

    def starts(self) -> list[int]:
        return [0]

    def outcomes(self, state: int, action: int) -> Iterator[Outcome]:
        if action != self.combination[state]:
            yield Outcome(1.0, 0)
        elif state < self.length - 1:
            yield Outcome(1.0, state + 1)
        else:
            yield Outcome(1.0, state, 1.0, terminated=True)

    def picture(self, state: int) -> str:
        return f"[{'*' * state}{'.' * (self.length - state)}]"
