"""The networks of FuN's manager and worker."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from structrl.agents.deep.clipped import FIRST_LOG_STD
from structrl.agents.deep.learner import where
from structrl.agents.deep.networks import LSTM, Dense, Eyes, relu
from structrl.core.worlds import Array

EMBEDDING = 16
EMBEDDING_SCALE = 0.1


def unit(vector: Array) -> Array:
    """Of length 1; zero stays zero, with a finite gradient."""
    return vector * jax.lax.rsqrt((vector**2).sum(-1, keepdims=True) + 1e-12)


def pushed(history: Array, newest: Array) -> Array:
    """`history`, with axes (lane, age, feature), without its oldest entry."""
    return jnp.concatenate([history[:, 1:], newest[:, None]], 1)


def dilated_step(lstm: LSTM, entered: Array, cores: Array) -> tuple[Array, Array]:
    """Steps the core that has waited longest. Returns the cores and their pooled outputs."""
    core, output = lstm.step(entered, cores[:, 0])
    cores = pushed(cores, core)
    return cores, cores[..., : output.shape[-1]].mean(1)


class Memory(NamedTuple):
    cores: Array  # of the dilated LSTM
    states: Array  # the last c, oldest first, like the next
    goals: Array
    worker: Array

    @classmethod
    def blank(cls, lanes: int, horizon: int, width: int) -> "Memory":
        shapes = (horizon, 2 * width), (horizon, width), (horizon, width), (2 * width,)
        return cls(*(np.zeros((lanes, *shape), np.float32) for shape in shapes))


class Thought(NamedTuple):
    state: Array
    goal: Array  # the manager's own, whatever the worker was given
    value: Array
    output: Array
    intrinsic_value: Array


class Feudal(NamedTuple):
    eyes: Eyes
    percept: Dense
    space: Dense
    manager: LSTM
    manager_head: Dense  # the goal and the value
    worker: LSTM
    worker_head: Dense  # the matrix U and the intrinsic value
    embedding: Array  # Φ has no bias, so the worker cannot do without goals.
    log_std: Array

    @classmethod
    def initial(
        cls, rng: np.random.Generator, shape: tuple[int, ...], actions: int, width: int
    ) -> "Feudal":
        eyes = Eyes(rng, shape)
        return cls(
            eyes,
            Dense(rng, eyes.size, width, max(1.0, (width / eyes.size) ** 0.5)),
            Dense(rng, width, width, 2**0.5),
            LSTM(rng, width, width),
            Dense(rng, width, width + 1),
            LSTM(rng, width, width),
            Dense(rng, width, actions * EMBEDDING + 1, 0.5),
            Dense(rng, width, EMBEDDING).weight,
            np.full(actions, FIRST_LOG_STD, np.float32),
        )

    @classmethod
    def rates(cls, slow: float, fast: float) -> Any:
        """A step size for each part. At the worker's, the manager's LSTM saturates and forgets."""
        slowed = "percept", "space", "manager"
        return cls._make(slow if name in slowed else fast for name in cls._fields)

    def unroll(
        self,
        memory: Memory,
        observations: Array,
        worker_observations: Array | None,
        firsts: Array,
        random_goals: Array,
        use_goals: bool,
    ) -> tuple[Thought, Memory]:
        """The thought and the memory after each step. Time is the first axis."""
        percepts = relu(self.percept(self.eyes(observations)))
        states = relu(self.space(percepts))
        if worker_observations is not None:
            percepts = relu(self.percept(self.eyes(worker_observations)))

        def recur(carried: Any, given: Any) -> tuple[Any, Any]:
            cores, worker = jax.tree.map(lambda each: where(given[2], 0.0, each), carried)
            cores, pooled = dilated_step(self.manager, given[0], cores)
            worker, output = self.worker.step(given[1], worker)
            return (cores, worker), (cores, worker, pooled, output)

        given = self.manager.entry(states), self.worker.entry(percepts), firsts
        _, (cores, worker, pooled, output) = jax.lax.scan(recur, memory[::3], given)
        manager = self.manager_head(pooled)
        goals = unit(manager[..., 1:])

        def remember(carried: Any, given: Any) -> tuple[Any, Any]:
            *newest, first = given
            carried = tuple(
                pushed(where(first, 0.0, a), b) for a, b in zip(carried, newest, strict=True)
            )
            return carried, (*carried, carried[1].sum(1))

        sent = where(random_goals.any(-1), random_goals, goals) * use_goals
        given = jax.lax.stop_gradient((states, sent, firsts))
        _, (past_states, past_goals, summed) = jax.lax.scan(remember, memory[1:3], given)

        head, wish = self.worker_head(output), EMBEDDING_SCALE * summed @ self.embedding
        matrix = head[..., 1:].reshape(*firsts.shape, -1, EMBEDDING)
        output = (matrix * wish[..., None, :]).sum(-1)
        thought = Thought(states, goals, manager[..., 0], output, head[..., 0])
        return thought, Memory(cores, past_states, past_goals, worker)
