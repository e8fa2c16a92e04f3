"""FeUdal Networks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from structrl.agents.deep.agent import DeepAgent
from structrl.agents.deep.clipped import Objective, Targets, value_loss
from structrl.agents.deep.controls import normal
from structrl.agents.deep.descent import Epochs, blank_moments
from structrl.agents.deep.feudal import Feudal, Memory, Thought, unit
from structrl.agents.deep.learner import Learner, Seen, Steps, by_lane, flattened, where
from structrl.agents.deep.returns import Scale, advantages, at_times, last_steps, standardised
from structrl.core.domain import Domain
from structrl.core.errors import flag, number, whole
from structrl.core.worlds import Array


def cosine(first: Array, second: Array) -> Array:
    """0 where either is zero."""
    return (unit(first) * unit(second)).sum(-1)


def intrinsic_reward(state: Array, earlier_states: Array, earlier_goals: Array) -> Array:
    """The mean over i = 1…c of cos(s_t − s_(t−i), g_(t−i))."""
    return cosine(state[..., None, :] - earlier_states, earlier_goals).mean(-1)


def manager_loss(advantage: Array, moved: Array, goal: Array) -> Array:
    """The transition policy gradient, −A·cos(s_(t+c) − s_t, g_t), through the goal alone."""
    return -jax.lax.stop_gradient(advantage) * cosine(jax.lax.stop_gradient(moved), goal)


class _State(NamedTuple):
    weights: Feudal
    moments: Any
    scale: Scale


class _Targets(NamedTuple):
    worker: Targets  # whose value is the intrinsic one
    value: Array
    advantage: Array
    moved: Array


@dataclass(frozen=True)
class _Learner(Learner):
    """A note is the random goal that replaced the manager's, or zeros."""

    width: int
    horizon: int
    hidden: tuple[int, ...]
    use_goals: bool
    epsilon: float
    intrinsic_weight: float
    intrinsic_gamma: float
    objective: Objective
    epochs: Epochs

    reports = ("loss", "intrinsic reward")

    @property
    def note_size(self) -> int:
        return self.width

    @property
    def n_draws(self) -> int:
        return 1 + self.width + self.outputs.n_draws

    def initial(self, rng: np.random.Generator) -> _State:
        nets = Feudal.initial(rng, self.inputs.shape, self.outputs.size, self.width)
        return _State(nets, blank_moments(nets), Scale())

    def blank_memory(self, lanes: int) -> Memory:
        return Memory.blank(lanes, self.horizon, self.width)

    def _think(
        self, nets: Feudal, memory: Memory, observations: Array, firsts: Array, notes: Array
    ) -> tuple[Thought, Memory]:
        shown = self.inputs.without(self.hidden, observations) if self.hidden else None
        views = self.inputs.scaled(observations), shown
        return nets.unroll(memory, *views, firsts, notes, self.use_goals)

    def act(self, weights: Feudal, memory: Memory, seen: Seen, draws: Array | None) -> Any:
        note = jnp.zeros((len(seen.first), self.width), np.float32)
        if draws is not None:
            note = where(
                draws[:, 0] < self.epsilon, unit(normal(draws[:, 1 : 1 + self.width])), note
            )
            draws = draws[:, 1 + self.width :]
        step = (each[None] for each in (seen.observation, seen.first, note))
        thought, memories = self._think(weights, memory, *step)
        action = self.outputs.choose(thought.output[0], weights.log_std, seen.allowed, draws)
        return action, jax.tree.map(lambda each: each[0], memories), note

    def _targets(self, nets: Feudal, memory: Memory, steps: Steps, unit_reward: Array) -> Any:
        seen, ended, trace = steps.seen, steps.ended, self.objective.trace
        now, memories = self._think(nets, memory, seen.observation, seen.first, steps.note)
        # As in PPO, the state at a time limit is valued with a blank memory.
        step = steps.next_observation, ended, jnp.zeros_like(steps.note)
        onward = jax.tree.map(lambda each: each[None], flattened(step))
        later, _ = self._think(nets, flattened(memories), onward[0], onward[1], onward[2])
        later = jax.tree.map(lambda each: each.reshape(*ended.shape, *each.shape[2:]), later)

        outcome = steps.reward / unit_reward, steps.discounts(self.gamma), ended
        outer = advantages(*outcome, now.value, later.value, trace)
        intrinsic = intrinsic_reward(later.state, memories.states, memories.goals)
        # If termination ended the intrinsic return, the worker would put off even a good ending.
        # It goes on from the last live state: a terminal one's value is never trained, and drifts.
        going_on = jnp.where(steps.terminated, now.intrinsic_value, later.intrinsic_value)
        outcome = intrinsic, self.intrinsic_gamma**steps.duration, ended
        inner = advantages(*outcome, now.intrinsic_value, going_on, trace)

        log_chance, _ = self.outputs.judge(now.output, nets.log_std, seen.allowed, steps.action)
        mixed = standardised(outer + self.intrinsic_weight * inner)
        moved = at_times(later.state, last_steps(ended, self.horizon)) - now.state
        worker = Targets(log_chance, mixed, now.intrinsic_value + inner)
        return _Targets(worker, now.value + outer, standardised(outer), moved), intrinsic.mean()

    def update(self, state: _State, memory: Any, steps: Steps, key: Array) -> tuple[_State, Array]:
        scale = state.scale.including(steps.reward, steps.discounts(self.gamma), steps.ended)
        targets, intrinsic = self._targets(state.weights, memory, steps, scale.unit)

        def loss(nets: Feudal, batch: tuple[Memory, Any]) -> Array:
            seen, action, note, targets = by_lane(batch[1])
            now, _ = self._think(nets, batch[0], seen.observation, seen.first, note)
            judged = self.outputs.judge(now.output, nets.log_std, seen.allowed, action)
            worker = self.objective.loss(*judged, now.intrinsic_value, targets.worker)
            manager = manager_loss(targets.advantage, targets.moved, now.goal)
            return worker + (manager + value_loss(now.value, targets.value)).mean()

        batch = memory, by_lane((steps.seen, steps.action, steps.note, targets))
        nets, moments, mean_loss = self.epochs.run(loss, state.weights, state.moments, batch, key)
        return _State(nets, moments, scale), jnp.stack([mean_loss, intrinsic])


class FuN(DeepAgent):
    """A manager with a dilated LSTM points in a learned space, and climbs A·cos(s_(t+c) − s_t, g).
    A worker is paid the reward, and `intrinsic_weight` times how well it follows those directions.

    Vezhnevets et al. (2017). It is told nothing. `horizon` is both c and the dilation. For
    ablations, `hide_from_worker` blanks positions of its observation and `use_goals=False` zeroes
    its goals. Departures: the worker takes PPO's clipped steps, both levels discount the reward by
    `gamma`, the intrinsic return goes on through termination, and s_(t+c) is the last state where
    the episode or the rollout ends sooner.
    """

    name = "fun"

    def __init__(
        self,
        domain: Domain,
        *,
        seed: int = 0,
        gamma: float | None = None,
        alpha: float = 0.002,
        manager_alpha: float = 0.0002,
        horizon: int = 10,
        intrinsic_weight: float = 0.05,
        intrinsic_gamma: float = 0.9,
        epsilon: float = 0.02,
        hide_from_worker: Sequence[int] = (),
        use_goals: bool = True,
        width: int = 64,
        trace: float = 0.8,
        clip: float = 0.2,
        entropy: float = 0.02,
        epochs: int = 2,
        minibatches: int = 1,
        rollout: int = 100,
        envs: int = 8,
        evaluate_every: int = 10_000,
        evaluation_episodes: int = 8,
    ) -> None:
        super().__init__(domain, seed, gamma, evaluate_every, evaluation_episodes)
        basics = self.basics(envs, whole("rollout", rollout, 1))
        passes = Epochs.checked(alpha, epochs, minibatches, basics[-2])
        rates = Feudal.rates(number("manager_alpha", manager_alpha, 0.0, above=True), passes.rate)
        self.begin(
            _Learner(
                *basics,
                whole("width", width, 1, 4096),
                whole("horizon", horizon, 1, 1000),
                self.senses.inputs.positions("hide_from_worker", hide_from_worker),
                flag("use_goals", use_goals),
                number("epsilon", epsilon, 0.0, 1.0),
                number("intrinsic_weight", intrinsic_weight, 0.0),
                number("intrinsic_gamma", intrinsic_gamma, 0.0, 1.0),
                Objective.checked(trace, clip, entropy),
                replace(passes, rate=rates),
            )
        )
