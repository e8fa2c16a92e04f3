"""The option-critic architecture, on networks."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from structrl.agents.deep.agent import DeepAgent
from structrl.agents.deep.clipped import ActorCritic, Objective, Targets, Tower
from structrl.agents.deep.controls import taken
from structrl.agents.deep.descent import Epochs, blank_moments
from structrl.agents.deep.learner import Learner, Seen, Steps, flattened
from structrl.agents.deep.returns import Scale
from structrl.core.domain import Domain
from structrl.core.errors import number, whole
from structrl.core.worlds import Array


def state_value(option_values: Array, epsilon: float) -> Array:
    """V = (1 − ε)·max Q + ε·mean Q."""
    return (1 - epsilon) * option_values.max(-1) + epsilon * option_values.mean(-1)


def value_on_arrival(going_on: Array, switching: Array, stop: Array, cost: Array) -> Array:
    """U(s′, o) = (1 − β)·Q(s′, o) + β·(V(s′) − η)."""
    return (1 - stop) * going_on + stop * (switching - cost)


def termination_loss(stop: Array, going_on: Array, switching: Array, cost: Array) -> Array:
    """β(s′, o)·(Q(s′, o) − V(s′) + η)."""
    return stop * (going_on - switching + cost)


class _Networks(NamedTuple):
    options: ActorCritic  # each option's policy, and Q(s, o)
    stops: Tower  # the logits of β


class _State(NamedTuple):
    weights: _Networks
    moments: Any
    scale: Scale


@dataclass(frozen=True)
class _Learner(Learner):
    """Memory is the running option. A note holds that, and whether it was chosen at this step."""

    width: int
    options: int
    epsilon: float
    deliberation_cost: float
    objective: Objective
    epochs: Epochs

    reports = ("loss", "steps per option")

    @property
    def n_draws(self) -> int:
        return 3 + self.outputs.n_draws

    @property
    def note_size(self) -> int:
        return 2

    def initial(self, rng: np.random.Generator) -> _State:
        shape, width, count = self.inputs.shape, self.width, self.options
        nets = _Networks(
            ActorCritic.initial(rng, shape, self.outputs.size, width, copies=count),
            Tower.initial(rng, shape, count, width, 0.01),
        )
        return _State(nets, blank_moments(nets), Scale())

    def blank_memory(self, lanes: int) -> Array:
        return np.zeros(lanes, np.int32)

    def _output(self, nets: _Networks, observation: Array, option: Array) -> Array:
        outputs = nets.options.actor(observation).reshape(*option.shape, -1, self.options)
        return taken(outputs, option[..., None])

    def _stop(self, nets: _Networks, observation: Array, option: Array) -> Array:
        return jax.nn.sigmoid(taken(nets.stops(observation), option))

    def act(self, weights: _Networks, memory: Array, seen: Seen, draws: Array | None) -> Any:
        observation = self.inputs.scaled(seen.observation)
        chosen = weights.options.critic(observation).argmax(-1)
        if draws is not None:
            chosen = jnp.where(draws[:, 0] < self.epsilon, draws[:, 1] * self.options, chosen)
        threshold = 0.5 if draws is None else draws[:, 2]
        switch = seen.first | (threshold < self._stop(weights, observation, memory))
        option = jnp.where(switch, chosen.astype(np.int32), memory)
        policy = self._output(weights, observation, option), weights.options.log_std
        action = self.outputs.choose(*policy, seen.allowed, None if draws is None else draws[:, 3:])
        return action, option, jnp.stack([option, switch], -1).astype(np.float32)

    def _judge(self, nets: _Networks, steps: Steps) -> tuple[Array, Array, Array]:
        """The action's log-probability, the entropy and Q(s, o)."""
        observation, option = self.inputs.scaled(steps.seen.observation), steps.note[..., 0]
        output = self._output(nets, observation, option)
        judged = self.outputs.judge(output, nets.options.log_std, steps.seen.allowed, steps.action)
        return *judged, taken(nets.options.critic(observation), option)

    def update(self, state: _State, memory: Any, steps: Steps, key: Array) -> tuple[_State, Array]:
        nets, discounts, option = state.weights, steps.discounts(self.gamma), steps.note[..., 0]
        scale = state.scale.including(steps.reward, discounts, steps.ended)
        cost, reached = (
            self.deliberation_cost / scale.unit,
            self.inputs.scaled(steps.next_observation),
        )
        option_values = nets.options.critic(reached)
        later = taken(option_values, option), state_value(option_values, self.epsilon)
        arrival = value_on_arrival(*later, self._stop(nets, reached, option), cost)
        log_chance, _, values = self._judge(nets, steps)
        outcome = steps.reward / scale.unit, discounts, steps.ended
        targets = self.objective.targets(log_chance, *outcome, values, arrival)

        def loss(nets: _Networks, batch: tuple[Steps, Targets, tuple[Array, Array]]) -> Array:
            steps, targets, later = batch
            stop = self._stop(nets, self.inputs.scaled(steps.next_observation), steps.note[..., 0])
            stopping = jnp.where(steps.terminated, 0.0, termination_loss(stop, *later, cost))
            return self.objective.loss(*self._judge(nets, steps), targets) + stopping.mean()

        batch = flattened((steps, targets, later))
        nets, moments, mean_loss = self.epochs.run(loss, nets, state.moments, batch, key)
        length = self.round_steps / jnp.maximum(steps.note[..., 1].sum(), 1)
        return _State(nets, moments, scale), jnp.stack([mean_loss, length])


class DeepOptionCritic(DeepAgent):
    """Learns `options` policies, where each ends, and Q(s, o), whose target is r + γU(s′, o). β
    descends Q(s′, o) − V(s′) + η, where each switch costs η, the `deliberation_cost`.

    Bacon, Harb and Precup (2017), with the cost of Harb, Bacon, Klissarov and Precup (2018). It is
    told nothing. Departures: the options' policies take PPO's clipped steps on λ-returns, and the
    cost enters as its expectation βη.
    """

    name = "deep-option-critic"

    def __init__(
        self,
        domain: Domain,
        *,
        seed: int = 0,
        gamma: float | None = None,
        alpha: float = 0.002,
        options: int = 4,
        epsilon: float = 0.1,
        deliberation_cost: float = 0.01,
        width: int = 64,
        trace: float = 0.9,
        clip: float = 0.2,
        entropy: float = 0.01,
        epochs: int = 4,
        minibatches: int = 4,
        rollout: int = 128,
        envs: int = 8,
        evaluate_every: int = 10_000,
        evaluation_episodes: int = 8,
    ) -> None:
        super().__init__(domain, seed, gamma, evaluate_every, evaluation_episodes)
        basics = self.basics(envs, whole("rollout", rollout, 1))
        self.begin(
            _Learner(
                *basics,
                whole("width", width, 1, 4096),
                whole("options", options, 1, 256),
                number("epsilon", epsilon, 0.0, 1.0),
                number("deliberation_cost", deliberation_cost, 0.0),
                Objective.checked(trace, clip, entropy),
                Epochs.checked(alpha, epochs, minibatches, basics[-2] * basics[-1]),
            )
        )
