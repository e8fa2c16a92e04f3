"""Hierarchical reinforcement learning with off-policy correction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from structrl.agents.deep.agent import DeepAgent
from structrl.agents.deep.controls import normal
from structrl.agents.deep.learner import Learner, Seen, Steps, by_lane, flattened, where
from structrl.agents.deep.replay import Replay
from structrl.agents.deep.returns import at_times, within_first_episode
from structrl.agents.deep.subgoals import subgoals_of
from structrl.agents.deep.twins import Actor, Networks, Transition, Twins, explored
from structrl.core.domain import Domain
from structrl.core.errors import flag, number, whole
from structrl.core.worlds import Array, Subgoals

RANDOM_CANDIDATES = 8
CANDIDATE_SPREAD = 0.5  # of the goal's limit, like the next
GOAL_NOISE = 0.5


def next_goal(position: Array, goal: Array, next_position: Array) -> Array:
    """g′ = s + g − s′, which keeps the place s + g where it is."""
    return position + goal - next_position


def intrinsic_reward(position: Array, goal: Array, next_position: Array) -> Array:
    """−‖s + g − s′‖."""
    return -jnp.linalg.norm(next_goal(position, goal, next_position), axis=-1)


def likeliest_goal(
    candidates: Array,
    positions: Array,
    actions: Array,
    counted: Array,
    lower: Callable[[Array], Array],
) -> Array:
    """The candidate under which `lower`, a map from goals to actions, best repeats `actions`.

    Candidates are (..., candidates, k), positions (..., steps, k), and `counted` is (..., steps).
    """
    positions = positions[..., None, :, :]
    goals = next_goal(positions[..., :1, :], candidates[..., None, :], positions)
    errors = ((lower(goals) - actions[..., None, :, :]) ** 2).sum(-1) * counted[..., None, :]
    best = errors.sum(-1).argmin(-1)
    return jnp.take_along_axis(candidates, best[..., None, None], -2)[..., 0, :]


class _Segment(NamedTuple):
    whole: Transition  # its action is the goal, as a share of the limits
    observations: Array
    actions: Array
    counted: Array  # the steps before the episode ended


class _State(NamedTuple):
    upper: Networks
    lower: Networks
    segments: Replay
    steps: Replay
    warm: Array

    @property
    def weights(self) -> tuple[Actor, Actor, Array]:
        return self.upper.actor, self.lower.actor, self.warm


@dataclass(frozen=True)
class _Learner(Learner):
    """A rollout is one segment in each lane."""

    subgoals: Subgoals
    upper: Twins
    lower: Twins
    lower_gamma: float
    reward_scale: float
    noise: float
    epsilon: float
    relabel: bool
    replay: int
    warm_up: int

    reports = ("upper critic loss", "upper actor loss", "lower critic loss", "lower actor loss")

    @property
    def note_size(self) -> int:
        return len(self.subgoals.coordinates)

    @property
    def n_draws(self) -> int:
        return 1 + self.note_size + self.outputs.size

    @property
    def limits(self) -> Array:
        return np.array(self.subgoals.limits, np.float32)

    def position(self, observation: Array) -> Array:
        return jnp.stack([observation[..., each] for each in self.subgoals.coordinates], -1)

    def lower_view(self, observation: Array, goal: Array) -> Array:
        shown = self.inputs.without(self.subgoals.hidden, observation)
        shown = jnp.broadcast_to(shown, (*goal.shape[:-1], shown.shape[-1]))
        return jnp.concatenate([shown, goal / self.limits], -1)

    def initial(self, rng: np.random.Generator) -> _State:
        (size,), goals, actions = self.inputs.shape, self.note_size, self.outputs.size
        segment = _Segment(
            Transition.blank(np.zeros(size, np.float32), goals),
            np.zeros((self.length, size), np.float32),
            self.outputs.blank(self.length),
            np.zeros(self.length, bool),
        )
        step = Transition.blank(np.zeros(size + goals, np.float32), actions)
        return _State(
            self.upper.initial(rng, (size,), goals),
            self.lower.initial(rng, (size + goals,), actions),
            Replay.empty(segment, self.replay // self.length),
            Replay.empty(step, self.replay),
            np.zeros((), bool),
        )

    def blank_memory(self, lanes: int) -> tuple[Array, Array, Array]:
        """The last position, the last goal and the clock."""
        position = np.zeros((lanes, self.note_size), np.float32)
        return position, position.copy(), np.zeros(lanes, np.int32)

    def act(self, weights: Any, memory: Any, seen: Seen, draws: Array | None) -> Any:
        (upper, lower, warm), (last_position, last_goal, clock) = weights, memory
        proposed = upper(self.inputs.scaled(seen.observation))
        if draws is not None:
            at_random = ~warm | (draws[:, 0] < self.epsilon)
            proposed = explored(proposed, GOAL_NOISE, at_random, draws[:, 1 : 1 + self.note_size])
        position = self.position(seen.observation)
        carried = next_goal(last_position, last_goal, position)
        goal = where(seen.first | (clock == 0), proposed * self.limits, carried)
        action = lower(self.lower_view(seen.observation, goal))
        if draws is not None:
            action = explored(action, self.noise, ~warm, draws[:, 1 + self.note_size :])
        return action, (position, goal, (clock + 1) % self.length), goal

    def update(self, state: _State, memory: Any, steps: Steps, key: Array) -> tuple[_State, Array]:
        stored = state.steps.including(flattened(self._lower_rows(steps)))
        segments = state.segments.including(self._segments(steps))
        warm, keys = stored.size >= self.warm_up, jax.random.split(key)
        lower, lower_losses = self.lower.learn(
            state.lower,
            lambda draws: stored.sample(draws[:, 0]),
            self.lower.draws(keys[0], self.outputs.size + 1),
            warm,
        )

        def sample(draws: Array) -> Transition:
            batch = segments.sample(draws[:, 0])
            whole = self._relabelled(batch, lower.actor, draws) if self.relabel else batch.whole
            return whole.scaled(self.inputs.scaled)

        draws = self.upper.draws(keys[1], 1 + (1 + RANDOM_CANDIDATES) * self.note_size)
        upper, upper_losses = self.upper.learn(state.upper, sample, draws, warm)
        losses = jnp.concatenate([upper_losses, lower_losses])
        return _State(upper, lower, segments, stored, warm), losses

    def _lower_rows(self, steps: Steps) -> Transition:
        before, after = steps.seen.observation, steps.next_observation
        move = self.position(before), steps.note, self.position(after)
        return Transition(
            self.lower_view(before, steps.note),
            steps.action,
            intrinsic_reward(*move) / self.limits.max(),
            # Its rewards are costs, so if termination ended them it would seek termination.
            self.lower_gamma**steps.duration,
            self.lower_view(after, next_goal(*move)),
        )

    def _segments(self, steps: Steps) -> _Segment:
        counted = within_first_episode(steps.ended)
        last = counted.sum(0) - 1
        discount = self.gamma ** steps.duration.mean(0, where=counted)
        whole = Transition(
            steps.seen.observation[0],
            steps.note[0] / self.limits,
            self.reward_scale * steps.reward.sum(0, where=counted),
            jnp.where(at_times(steps.terminated, last), 0.0, discount),
            at_times(steps.next_observation, last),
        )
        return _Segment(whole, *by_lane((steps.seen.observation, steps.action, counted)))

    def _relabelled(self, batch: _Segment, lower: Actor, draws: Array) -> Transition:
        whole = batch.whole
        moved = self.position(whole.next_observation - whole.observation)[:, None] / self.limits
        noise = normal(draws[:, 1:]).reshape(len(draws), RANDOM_CANDIDATES, -1)
        shares = [whole.action[:, None], moved, moved + CANDIDATE_SPREAD * noise]
        goal = likeliest_goal(
            jnp.concatenate(shares, 1).clip(-1.0, 1.0) * self.limits,
            self.position(batch.observations),
            batch.actions,
            batch.counted,
            lambda goals: lower(self.lower_view(batch.observations[:, None], goals)),
        )
        return whole._replace(action=goal / self.limits)


class HIRO(DeepAgent):
    """Two TD3 learners: the upper sets a displacement g every `period` steps, and the lower is paid
    −‖s + g − s′‖. Old segments are relabelled with the goal that best explains their actions.

    Nachum, Gu, Lee and Levine (2018). It needs continuous actions and is told which coordinates
    goals are about. `gamma` discounts once per segment. Departures: small networks, faster targets,
    a share `epsilon` of uniform goals, and segments that follow one clock across episodes.
    """

    name = "hiro"

    def __init__(
        self,
        domain: Domain,
        *,
        seed: int = 0,
        gamma: float | None = None,
        period: int = 10,
        goal_coordinates: Sequence[int] | None = None,
        goal_limit: float | None = None,
        relabel: bool = True,
        alpha: float = 0.001,
        lower_alpha: float = 0.003,
        critic_alpha: float = 0.003,
        tau: float = 0.2,
        lower_tau: float = 0.1,
        lower_gamma: float = 0.8,
        reward_scale: float = 0.01,
        epsilon: float = 0.25,
        noise: float = 0.1,
        width: int = 128,
        lower_width: int = 32,
        batch: int = 64,
        lower_batch: int = 128,
        updates_per_step: float = 0.3,
        lower_updates_per_step: float = 0.15,
        replay: int = 200_000,
        warm_up: int = 4000,
        envs: int = 8,
        evaluate_every: int = 10_000,
        evaluation_episodes: int = 8,
    ) -> None:
        super().__init__(domain, seed, gamma, evaluate_every, evaluation_episodes)
        self.require_continuous_actions()
        subgoals, told = subgoals_of(domain, self.senses.inputs, goal_coordinates, goal_limit)
        self.told += told
        basics = self.basics(envs, whole("period", period, 1, 1000))
        round_steps = basics[-2] * basics[-1]
        replay = whole("replay", replay, round_steps)
        self.begin(
            _Learner(
                *basics,
                subgoals,
                Twins.checked(self.settings, round_steps),
                Twins.checked(self.settings, round_steps, prefix="lower_"),
                number("lower_gamma", lower_gamma, 0.0, 1.0),
                number("reward_scale", reward_scale, 0.0, above=True),
                number("noise", noise, 0.0),
                number("epsilon", epsilon, 0.0, 1.0),
                flag("relabel", relabel),
                replay,
                whole("warm_up", warm_up, 0, replay),
            )
        )
