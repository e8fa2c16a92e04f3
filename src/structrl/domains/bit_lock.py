"""The combination lock as bits, DOORmax's worst case (Diuk, 2010)."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from structrl.core.domain import Domain
from structrl.core.errors import whole
from structrl.core.objects import MAX_TERMS, Objects, Scene
from structrl.core.outcome import Outcome

TABLED_BITS = 14

State = tuple[bool, ...]  # the bits, and last whether the lock has opened


class BitLock(Domain):
    """Flip bits until `relevant` of them (default: all) match the secret, then open the lock.

    Episodes start from any setting, and each step costs 1. Once the lock is open, any action ends
    the episode at no cost, so the rewards that an agent is told say nothing of the combination.
    """

    gamma, best_return, max_reward = 1.0, 0.0, 0.0

    def __init__(self, bits: int = 6, relevant: int | None = None, secret: int = 0) -> None:
        self.bits = whole("bits", bits, 1, MAX_TERMS - 1)
        relevant = self.bits if relevant is None else whole("relevant", relevant, 1, self.bits)
        generator = np.random.default_rng(whole("secret", secret))
        chosen = sorted(generator.choice(self.bits, relevant, replace=False).tolist())
        self.combination = {bit: bool(generator.integers(2)) for bit in chosen}
        self.flips = {f"flip_{bit}": bit for bit in range(self.bits)}
        self.actions = (*self.flips, "open")
        self.enumerable, self.max_steps = self.bits <= TABLED_BITS, max(100, 4 * self.bits)

    def starts(self) -> Iterator[State]:
        return ((*bits, False) for bits in itertools.product((False, True), repeat=self.bits))

    def sample_start(self, rng: np.random.Generator) -> State:
        return (*(rng.random(self.bits) < 0.5).tolist(), False)

    def outcomes(self, state: State, action: str) -> Iterator[Outcome]:
        if state[-1]:
            yield Outcome(1.0, state, 0.0, terminated=True)
        elif action in self.flips:
            bit = self.flips[action]
            yield Outcome(1.0, (*state[:bit], not state[bit], *state[bit + 1 :]), -1.0)
        else:
            opens = all(state[bit] == value for bit, value in self.combination.items())
            yield Outcome(1.0, (*state[:-1], opens), -1.0)

    def objects(self) -> Objects:
        names = [*(f"bit_{bit}" for bit in range(self.bits)), "opened"]
        lock: Any = NamedTuple("Lock", [(name, bool) for name in names])  # type: ignore[misc]

        def payoff(scene: Scene, action: str) -> tuple[float, bool]:
            opened = scene.layout[0][0].opened
            return (0.0, True) if opened else (-1.0, False)

        return Objects([lock], lambda state: [lock(*state)], payoff=payoff)

    def picture(self, state: State) -> str:
        return f"[{''.join('01'[bit] for bit in state[:-1])}] {'open' if state[-1] else 'shut'}"
