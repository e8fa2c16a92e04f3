"""Acting in environments that Python steps, through Gymnasium's vector API."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import jax
import numpy as np
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from structrl.agents.deep.controls import Controls
from structrl.agents.deep.environments import Encoded, environment_of
from structrl.agents.deep.learner import (
    Learner,
    Seen,
    Steps,
    acting,
    from_arrays,
    to_arrays,
    update,
    write,
)
from structrl.agents.deep.senses import Senses
from structrl.core.rng import derive_seed
from structrl.core.worlds import Array


class LiveLanes:
    """Offers what `FusedLanes` does. The lanes are split evenly among the domains.

    Autoreset is off, so a step's observation is always that episode's own. Each episode has a seed
    of its own, and a stored one is resumed by playing its actions again.
    """

    def __init__(
        self,
        learner: Learner,
        domains: Sequence[Any],
        codecs: tuple[Senses, Controls],
        count: int,
        seed: int,
        shared: bool = False,
    ) -> None:
        self.learner, self.domains, self.codecs = learner, domains, codecs
        self.count, self.seed, self.shared = count, seed, shared
        self.begun = np.zeros(count, np.int64)  # episodes
        self.taken: list[list[Array]] = [[] for _ in range(count)]
        self.memory = self.opening_memory = learner.blank_memory(count)
        self.steps, self.filled = learner.blank_steps(), 0

    @cached_property
    def envs(self) -> list[Encoded]:
        domains = [
            self.domains[lane * len(self.domains) // self.count] for lane in range(self.count)
        ]
        build = partial(environment_of, gamma=self.learner.gamma, shared=self.shared)
        return [Encoded(domain, build(domain), *self.codecs) for domain in domains]

    @cached_property
    def vector(self) -> Any:
        builders = [partial(self.envs.__getitem__, lane) for lane in range(self.count)]
        return SyncVectorEnv(builders, copy=False, autoreset_mode=AutoresetMode.DISABLED)

    def __getstate__(self) -> dict[str, Any]:
        # Copying an environment need not copy where it stands, so a copy replays its episodes.
        return {k: v for k, v in vars(self).items() if k not in ("envs", "vector", "observation")}

    def preview(self, weights: Any, keys: Array, steps: int) -> Any:
        self._resume()
        shape = self.learner.length, self.count, self.learner.n_draws
        draws = np.random.default_rng(keys[1]).random(shape, np.float32)
        act = acting(self.learner, jax.device_put(weights))
        while self.filled * self.count < steps:
            write(self.steps, self.filled, self._step(act, draws[self.filled]))
            self.filled += 1
        return self.steps.reward, self.steps.ended

    def advance(self, state: Any, keys: Array, count: int) -> tuple[Any, Any]:
        self.preview(state.weights, keys, self.learner.round_steps)
        steps, memory = self.steps, self.opening_memory
        self.steps, self.filled, self.opening_memory = self.learner.blank_steps(), 0, self.memory
        state, reports = update(self.learner, state, memory, steps, keys[2])
        return state, (steps.reward, steps.ended, reports)

    def episodes(self, weights: Any, seed: int, limit: int) -> Any:
        self.seed, self.begun[:], self.taken = seed, 0, [[] for _ in self.taken]
        self.memory, self.observation = self.learner.blank_memory(self.count), self._reset()
        running, returns, successes = np.ones(self.count, bool), *np.zeros((2, self.count))
        act = acting(self.learner, weights)
        for _ in range(limit):
            step = self._step(act, None)
            returns += running * step.reward
            successes[running] = np.array([env.success for env in self.envs])[running]
            running &= ~step.ended
            if not running.any():
                break
        return returns, successes

    def _step(self, act: Any, draws: Array | None) -> Steps:
        allowed = np.array([env.allowed for env in self.envs])
        seen = Seen(self.observation, allowed, np.array([not taken for taken in self.taken]))
        action, self.memory, note = act(self.memory, seen, draws)
        action, note = np.array(action), np.asarray(note)
        reached, reward, terminated, truncated, _ = self.vector.step(action)
        duration = np.array([env.duration for env in self.envs])
        self.observation, ended = reached.copy(), terminated | truncated
        step = Steps(seen, action, note, reward, self.observation, terminated, ended, duration)
        for taken, each in zip(self.taken, action, strict=True):
            taken.append(each)
        if ended.any():
            self.begun += ended
            for lane in ended.nonzero()[0]:
                self.taken[lane] = []
            self.observation = np.where(
                ended.reshape(-1, *(1,) * (reached.ndim - 1)), self._reset(ended), self.observation
            )
        return step

    def _reset(self, lanes: Array | None = None) -> Array:
        seeds = [
            derive_seed(self.seed, f"world {lane} {episode}") % 2**31
            for lane, episode in enumerate(self.begun.tolist())
        ]
        options = None if lanes is None else {"reset_mask": lanes}
        return self.vector.reset(seed=seeds, options=options)[0].copy()

    def _resume(self) -> None:
        moved = self.shared and getattr(self.domains[0], "driver", self) is not self
        if self.shared and hasattr(self.domains[0], "driver"):
            self.domains[0].driver = self
        if "observation" in vars(self) and not moved:
            return
        observation = self._reset()
        for lane, env in enumerate(self.envs):
            for action in self.taken[lane]:
                observation[lane], _, terminated, truncated, _ = env.step(action)
                if terminated or truncated:  # It draws from elsewhere, so begin anew.
                    self.taken[lane], (observation[lane], _) = [], env.reset(seed=lane)
                    break
        self.observation = observation

    def _kept(self) -> Any:
        return self.begun, self.memory, self.opening_memory, self.steps

    def snapshot(self) -> dict[str, Any]:
        taken = [np.array(actions) for actions in self.taken]
        return {"arrays": to_arrays(self._kept()), "taken": taken, "filled": self.filled}

    def restore(self, snapshot: dict[str, Any]) -> None:
        kept = from_arrays(self._kept(), snapshot["arrays"])
        self.begun, self.memory, self.opening_memory, self.steps = kept
        self.taken, self.filled = list(map(list, snapshot["taken"])), snapshot["filled"]
