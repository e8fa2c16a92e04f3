"""Meta-learning shared hierarchies."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np

from structrl.agents.deep.agent import DeepAgent
from structrl.agents.deep.clipped import ActorCritic, Objective, Targets
from structrl.agents.deep.controls import Outputs, taken
from structrl.agents.deep.descent import Epochs, blank_moments
from structrl.agents.deep.learner import Learner, Seen, Steps, flattened, where
from structrl.agents.deep.networks import stacked
from structrl.agents.deep.returns import Scale, at_times, n_step
from structrl.agents.deep.stream import DeepPolicy
from structrl.core.domain import Domain
from structrl.core.errors import flag, number, whole
from structrl.core.rng import derive_seed
from structrl.core.worlds import Array

Read = TypeVar("Read")
_Judged = tuple[Array, Array, Array]  # the log-probability, the entropy and the value


class _Weights(NamedTuple):
    masters: ActorCritic  # one for each task, along the first axis
    subpolicies: list[ActorCritic]


class _State(NamedTuple):
    weights: _Weights
    master_moments: Any
    moments: Any
    scale: Scale
    age: Array  # of the masters, in rounds
    several: Array  # whether the tasks differ; if not, the masters stay equal and pool their data


@dataclass(frozen=True)
class _Learner(Learner):
    """Memory is the running sub-policy and the clock, and a note holds the former."""

    width: int
    subpolicies: int
    period: int
    tasks: int
    warm_up: int
    epsilon: float
    blind_master: bool
    objective: Objective
    master_epochs: Epochs
    epochs: Epochs

    reports = ("master loss", "sub-policy loss")

    @property
    def n_draws(self) -> int:
        return 2 + self.outputs.n_draws

    @property
    def note_size(self) -> int:
        return 1

    def initial(self, rng: np.random.Generator) -> _State:
        build = partial(ActorCritic.initial, rng, self.inputs.shape, self.outputs.size, self.width)
        subpolicies = [build() for _ in range(self.subpolicies)]
        state = _State(
            _Weights(build(), subpolicies), None, blank_moments(subpolicies), Scale(), 0, 0
        )
        return self.with_new_masters(state, rng, several=False)

    def with_new_masters(self, state: _State, rng: np.random.Generator, several: bool) -> _State:
        master = ActorCritic.initial(rng, self.inputs.shape, self.subpolicies, self.width)
        masters, moments = stacked([(master, blank_moments(master))] * self.tasks)
        return state._replace(
            weights=state.weights._replace(masters=masters),
            master_moments=moments,
            age=np.zeros((), np.int32),
            several=np.array(several),
        )

    def blank_memory(self, lanes: int) -> tuple[Array, Array]:
        return np.zeros(lanes, np.int32), np.zeros(lanes, np.int32)

    def _master_view(self, observation: Array) -> Array:
        return self.inputs.scaled(observation) * (not self.blind_master)

    def _of_active(
        self, subpolicies: list[ActorCritic], active: Array, read: Callable[[ActorCritic], Read]
    ) -> Read:
        """`read(sub-policy)` for the active one at each step; no other gets a gradient."""
        result = read(subpolicies[0])
        for index, other in enumerate(subpolicies[1:], 1):
            result = where(active == index, read(other), result)
        return result

    def act(self, weights: _Weights, memory: Any, seen: Seen, draws: Array | None) -> Any:
        (active, clock), view = memory, self._master_view(seen.observation)
        groups = self.tasks if len(view) % self.tasks == 0 else 1
        masters = jax.tree.map(lambda leaf: leaf[:groups], weights.masters.actor)
        logits = jax.vmap(lambda master, rows: master(rows))(
            masters, view.reshape(groups, -1, *view.shape[1:])
        ).reshape(len(view), -1)
        if draws is not None:
            logits = where(draws[:, 0] < self.epsilon, 0.0, logits)
        chosen = Outputs(self.subpolicies).choose(
            logits, None, True, None if draws is None else draws[:, 1:2]
        )
        active = jnp.where(seen.first | (clock == 0), chosen, active).astype(np.int32)
        observation = self.inputs.scaled(seen.observation)

        def read(nets: ActorCritic) -> tuple[Array, Array]:
            output = nets.actor(observation)
            return output, jnp.broadcast_to(nets.log_std, output.shape)

        output, log_std = self._of_active(weights.subpolicies, active, read)
        action = self.outputs.choose(
            output, log_std, seen.allowed, None if draws is None else draws[:, 2:]
        )
        return action, (active, (clock + 1) % self.period), active[:, None].astype(np.float32)

    def _by_task(self, tree: Any) -> Any:
        """From the axes (time, lane) to (task, time, lane within the task)."""
        return jax.tree.map(
            lambda x: x.reshape(len(x), self.tasks, -1, *x.shape[2:]).swapaxes(0, 1), tree
        )

    def _teach_master(
        self, several: Array, key: Array, master: ActorCritic, moments: Any, steps: Steps
    ) -> Any:
        """One task's. A decision earns the sum of its segment's rewards, and one discount."""
        going_on = 1.0 - steps.terminated
        reward, continues, last = (
            each[:: self.period]
            for each in n_step(steps.reward, going_on, steps.ended, self.period)
        )
        durations = steps.duration.reshape(len(last), self.period, -1).mean(1)
        view = self._master_view(steps.seen.observation[:: self.period])
        choice, choices = steps.note[:: self.period, :, 0], Outputs(self.subpolicies)
        targets = self.objective.targets(
            choices.judge(master.actor(view), None, True, choice)[0],
            reward,
            continues * self.gamma**durations,
            at_times(steps.ended, last),
            master.critic(view)[..., 0],
            master.critic(self._master_view(at_times(steps.next_observation, last)))[..., 0],
        )

        def loss(master: ActorCritic, _: None) -> Array:
            judged = choices.judge(master.actor(view), None, True, choice)
            return self.objective.loss(*judged, master.critic(view)[..., 0], targets)

        def pool(gradient: Any) -> Any:
            return where(
                several, gradient, jax.tree.map(partial(jax.lax.pmean, axis_name="task"), gradient)
            )

        return self.master_epochs.run(loss, master, moments, None, key, pool)

    def _teach_subpolicies(self, learned: tuple[Any, Any], steps: Steps, key: Array) -> Any:
        def judge(
            subpolicies: list[ActorCritic], seen: Seen, action: Array, active: Array
        ) -> _Judged:
            observation = self.inputs.scaled(seen.observation)

            def read(nets: ActorCritic) -> _Judged:
                output, value = nets.actor(observation), nets.critic(observation)[..., 0]
                return *self.outputs.judge(output, nets.log_std, seen.allowed, action), value

            return self._of_active(subpolicies, active, read)

        rows = steps.seen, steps.action, steps.note[..., 0]
        log_chance, _, values = judge(learned[0], *rows)
        reached = self.inputs.scaled(steps.next_observation)
        next_values = taken(jnp.concatenate([n.critic(reached) for n in learned[0]], -1), rows[2])
        # Each sub-policy's trace stops where another takes over.
        ended = steps.ended | (rows[2] != jnp.roll(rows[2], -1, 0))
        columns = log_chance, steps.reward, steps.discounts(self.gamma), ended, values, next_values
        # Advantages are standardised within each task, or the easier tasks take every sub-policy.
        targets = jax.vmap(self.objective.targets)(*self._by_task(columns))

        def loss(subpolicies: list[ActorCritic], batch: tuple[Any, Targets]) -> Array:
            return self.objective.loss(*judge(subpolicies, *batch[0]), batch[1])

        batch = flattened(flattened((self._by_task(rows), targets)))
        return self.epochs.run(loss, *learned, batch, key)

    def update(self, state: _State, memory: Any, steps: Steps, key: Array) -> tuple[_State, Array]:
        scale = state.scale.including(steps.reward, steps.discounts(self.gamma), steps.ended)
        steps = steps._replace(reward=steps.reward / scale.unit)
        teach = jax.vmap(partial(self._teach_master, state.several, key), axis_name="task")
        masters, master_moments, master_losses = teach(
            state.weights.masters, state.master_moments, self._by_task(steps)
        )
        subpolicies, moments, loss = jax.lax.cond(
            state.age >= self.warm_up,
            lambda learned: self._teach_subpolicies(learned, steps, key),
            lambda learned: (*learned, np.float32(0)),
            (state.weights.subpolicies, state.moments),
        )
        weights, age = _Weights(masters, subpolicies), state.age + 1
        state = _State(weights, master_moments, moments, scale, age, state.several)
        return state, jnp.stack([master_losses.mean(), loss])


class MLSH(DeepAgent):
    """Sub-policies that last from task to task, and a master, new in each, that picks one every
    `period` steps. The master learns alone for `warm_up` rounds, and then all do for `joint`.

    Frans, Ho, Chen, Abbeel and Schulman (2018). Given a distribution it draws `tasks` at a time,
    each with its master. On one task it warms up once. It is told when the task changes, and never
    which it is. Departures: the tasks keep one schedule, and advantages are standardised in each.
    """

    name = "mlsh"
    meta_learns = True
    learner: _Learner

    def __init__(
        self,
        domain: Domain,
        *,
        seed: int = 0,
        gamma: float | None = None,
        subpolicies: int = 2,
        period: int = 10,
        warm_up: int = 9,
        joint: int = 3,
        tasks: int = 10,
        alpha: float = 0.002,
        master_alpha: float = 0.02,
        epsilon: float = 0.1,
        blind_master: bool = False,
        width: int = 32,
        trace: float = 0.9,
        clip: float = 0.2,
        entropy: float = 0.0,
        epochs: int = 4,
        minibatches: int = 8,
        decisions: int = 5,
        envs_per_task: int = 16,
        evaluate_every: int = 10_000,
        evaluation_episodes: int = 20,
    ) -> None:
        super().__init__(domain, seed, gamma, evaluate_every, evaluation_episodes)
        self.told.append("when the task changes")
        tasks, period = whole("tasks", tasks, 1, 1000), whole("period", period, 1, 1000)
        warm_up = whole("warm_up", warm_up, 0, 10**6)
        self.rounds_per_task = warm_up + whole("joint", joint, 1)
        lanes = tasks * whole("envs_per_task", envs_per_task, 1)
        basics = self.basics(lanes, period * whole("decisions", decisions, 1))
        self.begin(
            _Learner(
                *basics,
                whole("width", width, 1, 4096),
                whole("subpolicies", subpolicies, 1, 32),
                period,
                tasks,
                warm_up,
                number("epsilon", epsilon, 0.0, 1.0),
                flag("blind_master", blind_master),
                Objective.checked(trace, clip, entropy),
                Epochs.checked(number("master_alpha", master_alpha, 0, above=True), epochs, 1, 1),
                Epochs.checked(alpha, epochs, minibatches, lanes * basics[-1]),
            )
        )

    def draw_tasks(self, distribution: Any, rng: np.random.Generator) -> list[Domain]:
        if hasattr(distribution, "draw_tasks"):
            return list(distribution.draw_tasks(rng, self.learner.tasks))
        return [distribution.draw_task(rng) for _ in range(self.learner.tasks)]

    def meet_tasks(self, several: bool) -> None:
        rng = np.random.default_rng(derive_seed(self.seed, f"masters {self.rounds}"))
        self.state = self.learner.with_new_masters(self.state, rng, several)

    def act(self, state: Any, available: Iterable[Any] | None = None) -> Any:
        if self.state.several:  # Your own loop is one task, and none of those that were drawn.
            self.task_changed()
        return super().act(state, available)

    def task_changed(self) -> None:
        """Begin a new master, and its warm-up."""
        self.forget_task()
        self.meet_tasks(several=False)

    def subpolicy(self, index: int) -> DeepPolicy:
        """One sub-policy by itself."""
        weights = self.state.weights
        chosen = weights.subpolicies[whole("index", index, 0, self.learner.subpolicies - 1)]
        alone = weights._replace(subpolicies=[chosen] * self.learner.subpolicies)
        return DeepPolicy(self.learner, alone, self.reader)
