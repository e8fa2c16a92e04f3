"""Twin delayed deep deterministic policy gradients."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from structrl.agents.deep.agent import DeepAgent
from structrl.agents.deep.learner import Learner, Seen, Steps, flattened, where
from structrl.agents.deep.replay import Replay
from structrl.agents.deep.returns import at_times, n_step
from structrl.agents.deep.twins import Actor, Networks, Transition, Twins, explored
from structrl.core.domain import Domain
from structrl.core.errors import number, whole
from structrl.core.worlds import Array

SHORTEST_ROLLOUT = 10


class _State(NamedTuple):
    nets: Networks
    replay: Replay
    warm: Array

    @property
    def weights(self) -> tuple[Actor, Array]:
        return self.nets.actor, self.warm


@dataclass(frozen=True)
class _Learner(Learner):
    twins: Twins
    replay: int
    warm_up: int
    noise: float
    hold_noise: int
    n_steps: int

    reports = ("critic loss", "actor loss")

    def initial(self, rng: np.random.Generator) -> _State:
        row = Transition.blank(np.zeros(self.inputs.shape, self.inputs.dtype), self.outputs.size)
        nets = self.twins.initial(rng, self.inputs.shape, self.outputs.size)
        return _State(nets, Replay.empty(row, self.replay), np.zeros((), bool))

    def blank_memory(self, lanes: int) -> tuple[Array, Array]:
        return self.outputs.blank(lanes), np.zeros(lanes, np.int32)

    def act(self, weights: Any, memory: Any, seen: Seen, draws: Array | None) -> Any:
        (actor, warm), (held, clock) = weights, memory
        action = actor(self.inputs.scaled(seen.observation))
        if draws is not None:
            held = where(clock == 0, draws, held)
            action = explored(action, self.noise, ~warm, held)
        return action, (held, (clock + 1) % self.hold_noise), action[:, :0]

    def update(self, state: _State, memory: Any, steps: Steps, key: Array) -> tuple[_State, Array]:
        discounts = steps.discounts(self.gamma)
        reward, discount, last = n_step(steps.reward, discounts, steps.ended, self.n_steps)
        reached = at_times(steps.next_observation, last)
        rows = Transition(steps.seen.observation, steps.action, reward, discount, reached)
        replay = state.replay.including(flattened(rows))
        warm = replay.size >= self.warm_up
        nets, losses = self.twins.learn(
            state.nets,
            lambda draws: replay.sample(draws[:, 0]).scaled(self.inputs.scaled),
            self.twins.draws(key, self.outputs.size + 1),
            warm,
        )
        return _State(nets, replay, warm), losses


class TD3(DeepAgent):
    """y = r + γ·min_i Q_i′(s′, μ′(s′) + noise); the actor climbs Q₁ at every second update.

    Fujimoto, van Hoof and Meger (2018). It needs continuous actions, and is told nothing else.
    `n_steps` sums that many rewards before it bootstraps, and `hold_noise` keeps the exploration
    noise for that many steps. Departures: a small cost on the actor's output before tanh, and
    n-step sums that stop at the end of a rollout, which is 4n steps long.
    """

    name = "td3"
    on_policy = False

    def __init__(
        self,
        domain: Domain,
        *,
        seed: int = 0,
        gamma: float | None = None,
        alpha: float = 0.001,
        critic_alpha: float = 0.002,
        tau: float = 0.02,
        width: int = 64,
        batch: int = 128,
        updates_per_step: float = 0.5,
        replay: int = 200_000,
        warm_up: int = 1000,
        noise: float = 0.2,
        hold_noise: int = 1,
        n_steps: int = 1,
        envs: int = 4,
        evaluate_every: int = 10_000,
        evaluation_episodes: int = 8,
    ) -> None:
        super().__init__(domain, seed, gamma, evaluate_every, evaluation_episodes)
        self.require_continuous_actions()
        n_steps = whole("n_steps", n_steps, 1, 1000)
        basics = self.basics(envs, max(SHORTEST_ROLLOUT, 4 * n_steps))
        round_steps = basics[-2] * basics[-1]
        replay = whole("replay", replay, round_steps)
        self.begin(
            _Learner(
                *basics,
                Twins.checked(self.settings, round_steps),
                replay,
                whole("warm_up", warm_up, 0, replay),
                number("noise", noise, 0.0),
                whole("hold_noise", hold_noise, 1, 10**6),
                n_steps,
            )
        )
