"""Acting, replay and updates in one compiled loop, for worlds that JAX can step."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from structrl.agents.deep.learner import (
    Learner,
    Seen,
    Steps,
    as_key,
    from_arrays,
    key_data,
    to_arrays,
    where,
)
from structrl.agents.deep.networks import stacked
from structrl.agents.deep.tables import TableWorld
from structrl.core.worlds import Array, World

STEPS_PER_CALL = 4096  # Ctrl-C and the check for NaN wait for one call.


class _Tasks(NamedTuple):
    """The lanes are split evenly among the tasks, which lie along the first axis."""

    worlds: Any
    step_limits: Array


class _Lanes(NamedTuple):
    states: Any
    elapsed: Array  # 0 where an episode is to begin
    memory: Any


def most_rounds(learner: Learner) -> int:
    return max(1, STEPS_PER_CALL // learner.round_steps)


def _in_lanes(function: Any, tasks: _Tasks, *arguments: Any) -> Any:
    """`function(world, ...)` in each lane."""
    count = len(tasks.step_limits)
    grouped = jax.tree.map(lambda x: x.reshape(count, -1, *x.shape[1:]), arguments)
    results = jax.vmap(lambda world, rows: jax.vmap(partial(function, world))(*rows))(
        tasks.worlds, grouped
    )
    return jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), results)


def _step(
    learner: Learner, weights: Any, tasks: _Tasks, lanes: _Lanes, draws: tuple[Array, Array | None]
) -> tuple[_Lanes, Steps]:
    def observe(world: World, state: Any) -> Array:
        return world.observe(jnp, state).reshape(learner.inputs.shape).astype(learner.inputs.dtype)

    def enter(world: World, state: Any, first: Array, drawn: Array) -> tuple[Any, Seen]:
        state = where(first, world.start(jnp, drawn[0]), state)
        everything = jnp.ones(learner.outputs.size, bool)
        allowed = world.available[state] if isinstance(world, TableWorld) else everything
        return state, Seen(observe(world, state), allowed, first)

    def move(world: World, state: Any, action: Array, drawn: Array) -> Any:
        state, reward, terminated = world.step(jnp, state, action, drawn[1])
        return state, jnp.float32(reward), observe(world, state), jnp.bool(terminated)

    states, seen = _in_lanes(enter, tasks, lanes.states, lanes.elapsed == 0, draws[0])
    action, memory, note = learner.act(weights, lanes.memory, seen, draws[1])
    applied = learner.outputs.applied(action)
    states, reward, reached, terminated = _in_lanes(move, tasks, states, applied, draws[0])
    limits = tasks.step_limits.repeat(len(reward) // len(tasks.step_limits))
    ended = terminated | (lanes.elapsed + 1 == limits)
    step = Steps(seen, action, note, reward, reached, terminated, ended, jnp.ones_like(reward))
    return _Lanes(states, jnp.where(ended, 0, lanes.elapsed + 1), memory), step


def _world_draws(tasks: _Tasks, key: Array, *leading: int) -> Array:
    return jax.random.uniform(as_key(key), (*leading, 2, tasks.worlds.n_draws), np.float32)


def _rollout(
    learner: Learner, weights: Any, tasks: _Tasks, lanes: _Lanes, keys: Array
) -> tuple[_Lanes, Steps]:
    # One large draw is several times faster than one for each step, and compiles sooner.
    shape = learner.length, learner.lanes
    own = jax.random.uniform(as_key(keys[1]), (*shape, learner.n_draws), np.float32)
    draws = _world_draws(tasks, keys[0], *shape), own
    return jax.lax.scan(partial(_step, learner, weights, tasks), lanes, draws)


@partial(jax.jit, static_argnums=0)
def _preview(learner: Learner, weights: Any, tasks: _Tasks, lanes: _Lanes, keys: Array) -> Any:
    _, steps = _rollout(learner, weights, tasks, lanes, keys)
    return steps.reward, steps.ended


def _rounds(
    learner: Learner, state: Any, tasks: _Tasks, lanes: _Lanes, keys: Array, count: int
) -> Any:
    def one_round(index: Array, carried: Any) -> Any:
        state, lanes, (rewards, ended, reports) = carried
        own_keys = keys.at[:, 1].add(index.astype(np.uint32))
        moved, steps = _rollout(learner, state.weights, tasks, lanes, own_keys)
        state, reported = learner.update(state, lanes.memory, steps, as_key(own_keys[2]))
        reports = jnp.where(jnp.isfinite(reports).all(), reported, reports)
        log = rewards.at[index].set(steps.reward), ended.at[index].set(steps.ended), reports
        return state, moved, log

    shape = most_rounds(learner), learner.length, learner.lanes
    reports = jnp.zeros(len(learner.reports), np.float32)
    log = jnp.zeros(shape, np.float32), jnp.zeros(shape, bool), reports
    return jax.lax.fori_loop(0, count, one_round, (state, lanes, log))


_rounds_of_one = jax.jit(_rounds, static_argnums=0, donate_argnums=1)
_rounds_of_many = jax.jit(jax.vmap(_rounds, (None, 0, 0, 0, 0, None)), static_argnums=0)


@partial(jax.jit, static_argnums=(0, 1))
def _episodes(
    learner: Learner, limit: int, weights: Any, tasks: _Tasks, lanes: _Lanes, key: Array
) -> tuple[Array, Array]:
    def step(carried: Any, drawn: Array) -> tuple[Any, None]:
        lanes, running, returns, successes = carried
        lanes, made = _step(learner, weights, tasks, lanes, (drawn, None))
        succeeded = _in_lanes(lambda world, state: world.succeeded(jnp, state), tasks, lanes.states)
        returns += jnp.where(running, made.reward, 0.0)
        successes = jnp.where(running, succeeded, successes)
        return (lanes, running & ~made.ended, returns, successes), None

    zeros = jnp.zeros(len(lanes.elapsed), np.float32)
    draws = _world_draws(tasks, key, limit, len(zeros))
    (_, _, returns, successes), _ = jax.lax.scan(step, (lanes, zeros == 0, zeros, zeros), draws)
    return returns, successes


class FusedLanes:
    """Copies of one or more worlds. `keys` below are those of the world, acting and updating."""

    def __init__(
        self, learner: Learner, worlds: Sequence[World], step_limits: Sequence[int], count: int
    ) -> None:
        self.learner = learner
        self.tasks = jax.device_put(_Tasks(stacked(worlds), np.array(step_limits, np.int32)))
        start = jax.eval_shape(
            lambda world: world.start(jnp, jnp.zeros(world.n_draws, np.float32)), worlds[0]
        )
        states = jax.tree.map(lambda leaf: np.zeros((count, *leaf.shape), leaf.dtype), start)
        self.lanes = _Lanes(states, np.zeros(count, np.int32), learner.blank_memory(count))

    @property
    def shapes(self) -> tuple[Any, ...]:
        return tuple(leaf.shape for leaf in jax.tree.leaves(self.tasks))

    def preview(self, weights: Any, keys: Array, steps: int) -> Any:
        """The rewards and ends of at least the first `steps` steps of the coming round."""
        return _preview(self.learner, weights, self.tasks, self.lanes, keys)

    def advance(self, state: Any, keys: Array, count: int) -> tuple[Any, Any]:
        """The state after `count` rounds, and their rewards, ends and last reports."""
        state, self.lanes, log = _rounds_of_one(
            self.learner, state, self.tasks, self.lanes, keys, count
        )
        return state, log

    def episodes(self, weights: Any, seed: int, limit: int) -> Any:
        """Each lane's return and success in one episode without exploration."""
        key = key_data(seed, "evaluation", 0)
        return _episodes(self.learner, limit, weights, self.tasks, self.lanes, key)

    def snapshot(self) -> dict[str, Any]:
        return {"lanes": to_arrays(self.lanes)}

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.lanes = from_arrays(self.lanes, snapshot["lanes"])


def advance_together(
    all_lanes: Sequence[FusedLanes], states: Sequence[Any], keys: Sequence[Array], count: int
) -> list[tuple[Any, Any]]:
    """`advance` for several seeds in one program, under `vmap`."""
    seeds = zip(states, all_lanes, keys, strict=True)
    parts = [(state, lanes.tasks, lanes.lanes, key) for state, lanes, key in seeds]
    together = _rounds_of_many(all_lanes[0].learner, *_stack(parts), count)
    results = []
    for lanes, (state, moved, log) in zip(all_lanes, _unstack(together), strict=True):
        lanes.lanes = moved
        results.append((state, log))
    return results


@jax.jit
def _stack(trees: list[Any]) -> Any:
    return jax.tree.map(lambda *leaves: jnp.stack(leaves), *trees)


@jax.jit
def _unstack(tree: Any) -> list[Any]:
    leaves, structure = jax.tree.flatten(tree)
    return [jax.tree.unflatten(structure, each) for each in zip(*leaves, strict=True)]
