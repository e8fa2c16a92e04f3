"""Proximal policy optimisation, with or without an LSTM."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from structrl.agents.deep.agent import DeepAgent
from structrl.agents.deep.clipped import ActorCritic, Objective, Targets, Tower
from structrl.agents.deep.descent import Epochs, blank_moments
from structrl.agents.deep.learner import Learner, Seen, Steps, by_lane, flattened
from structrl.agents.deep.returns import Scale
from structrl.core.domain import Domain
from structrl.core.errors import flag, number, whole
from structrl.core.worlds import Array


class _State(NamedTuple):
    weights: ActorCritic
    moments: Any
    scale: Scale


@dataclass(frozen=True)
class _Learner(Learner):
    width: int
    lstm: bool
    objective: Objective
    epochs: Epochs

    reports = ("loss",)

    def initial(self, rng: np.random.Generator) -> _State:
        nets = ActorCritic.initial(rng, self.inputs.shape, self.outputs.size, self.width, self.lstm)
        return _State(nets, blank_moments(nets), Scale())

    def blank_memory(self, lanes: int) -> list[Array]:
        """The actor's and the critic's."""
        return [np.zeros((lanes, 2 * self.width * self.lstm), np.float32) for _ in range(2)]

    def act(self, weights: ActorCritic, memory: Any, seen: Seen, draws: Array | None) -> Any:
        step = self.inputs.scaled(seen.observation), seen.first
        output, actor_memory = weights.actor.step(memory[0], *step)
        _, critic_memory = weights.critic.step(memory[1], *step)
        action = self.outputs.choose(output, weights.log_std, seen.allowed, draws)
        return action, [actor_memory, critic_memory], output[:, :0]

    def _run(self, tower: Tower, memory: Array, seen: Seen) -> tuple[Array, Array]:
        return tower.unroll(memory, self.inputs.scaled(seen.observation), seen.first)

    def _judge(
        self, nets: ActorCritic, memory: Array, seen: Seen, action: Array
    ) -> tuple[Array, Array]:
        output, _ = self._run(nets.actor, memory, seen)
        return self.outputs.judge(output, nets.log_std, seen.allowed, action)

    def update(self, state: _State, memory: Any, steps: Steps, key: Array) -> tuple[_State, Array]:
        nets, discounts = state.weights, steps.discounts(self.gamma)
        scale = state.scale.including(steps.reward, discounts, steps.ended)
        values, memories = self._run(nets.critic, memory[1], steps.seen)
        reached = self.inputs.scaled(steps.next_observation)
        # The state at a time limit is valued with a blank memory. An LSTM counts steps, so its
        # value one step past the limit is never trained, and bootstrapping from that diverges.
        next_values, _ = nets.critic.step(memories, reached, steps.ended)
        log_chance, _ = self._judge(nets, memory[0], steps.seen, steps.action)
        outcome = steps.reward / scale.unit, discounts, steps.ended
        targets = self.objective.targets(log_chance, *outcome, values[..., 0], next_values[..., 0])

        def loss(nets: ActorCritic, batch: Any) -> Array:
            opening, rows = batch if self.lstm else (memory, batch)
            seen, action, targets = by_lane(rows) if self.lstm else rows
            values, _ = self._run(nets.critic, opening[1], seen)
            judged = self._judge(nets, opening[0], seen, action)
            return self.objective.loss(*judged, values[..., 0], targets)

        # An LSTM learns from whole lanes, a plain network from any steps.
        rows: tuple[Seen, Array, Targets] = steps.seen, steps.action, targets
        batch = (memory, by_lane(rows)) if self.lstm else flattened(rows)
        nets, moments, mean_loss = self.epochs.run(loss, nets, state.moments, batch, key)
        return _State(nets, moments, scale), mean_loss[None]


class PPO(DeepAgent):
    """Climbs min(ρA, clip(ρ, 1 − ε, 1 + ε)·A), where ρ is the ratio of new to old probability and A
    the generalised advantage, with λ = `trace`.

    Schulman, Wolski, Dhariwal, Radford and Klimov (2017). It is told nothing. With `lstm` the actor
    and the critic each begin with one, which learns at `lstm_alpha`. Departure: rewards are divided
    by the typical return where that exceeds 1.
    """

    name = "ppo"

    def __init__(
        self,
        domain: Domain,
        *,
        seed: int = 0,
        gamma: float | None = None,
        alpha: float = 0.002,
        lstm: bool = False,
        lstm_alpha: float = 0.0002,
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
        rows = basics[-2] * (1 if flag("lstm", lstm) else basics[-1])
        passes = Epochs.checked(alpha, epochs, minibatches, rows)
        slow = number("lstm_alpha", lstm_alpha, 0.0, above=True)
        tower = Tower._make((passes.rate, slow if lstm else None, passes.rate))
        self.begin(
            _Learner(
                *basics,
                whole("width", width, 1, 4096),
                bool(lstm),
                Objective.checked(trace, clip, entropy),
                replace(passes, rate=ActorCritic(tower, tower, passes.rate)),
            )
        )
