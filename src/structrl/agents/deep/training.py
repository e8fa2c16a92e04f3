"""A deep agent in a domain: budgets, the record of episodes, evaluations and changes of task."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from structrl.agents.deep.fused import FusedLanes, advance_together, most_rounds
from structrl.agents.deep.lanes import Examiner, lanes_in
from structrl.agents.deep.learner import key_data
from structrl.core.arrays import Flags, Floats, Ints
from structrl.core.compiling import compiled
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, whole
from structrl.core.loop import UNLIMITED
from structrl.core.rng import derive_seed
from structrl.core.run import CURVE_POINTS, Recorder, Run
from structrl.core.worlds import Array

if TYPE_CHECKING:
    from structrl.agents.deep.agent import DeepAgent


@compiled
def _record(
    recorder: Recorder,
    rewards: Floats,
    ended: Flags,
    returns: Floats,
    lengths: Ints,
    first: int,
    episodes: int,
) -> int:
    """Note the steps from `first` on, lane after lane. Returns where it stopped."""
    for step in range(first, len(rewards)):
        lane = step % len(returns)
        recorder.note_step(rewards[step])
        returns[lane] += rewards[step]
        lengths[lane] += 1
        if ended[step]:
            recorder.note_episode(returns[lane], lengths[lane])
            returns[lane], lengths[lane] = 0.0, 0
            if recorder.episodes == episodes:
                return step + 1
    return len(rewards)


class Training:
    """A budget may end inside a round. Those steps are reported at once, and are learned from when
    a later call completes the round, so one long call and several short ones give the same agent.
    """

    def __init__(self, agent: "DeepAgent", domain: Domain, seed: int) -> None:
        self.agent, self.domain, self.seed = agent, domain, seed
        self.learner = agent.learner
        self.meta = agent.meta_learns and hasattr(domain, "draw_task")
        self.rounds = 0
        self.reported = 0  # steps of the coming round
        self._enter()

    def _enter(self) -> None:
        agent, count = self.agent, self.learner.lanes
        self.tasks, seed = [self.domain], self.seed
        if self.meta:
            seed = derive_seed(self.seed, f"tasks {self.rounds // self.period}")
            self.tasks = agent.draw_tasks(self.domain, np.random.default_rng(seed))
        for task in self.tasks:
            agent.check_fit(task)
        self.lanes = lanes_in(self.learner, self.tasks, agent.codecs, count, seed, count == 1)
        self.returns, self.lengths = np.zeros(count), np.zeros(count, np.int64)
        vars(self).pop("examiner", None)

    @property
    def period(self) -> int:
        """Rounds from one evaluation, or one draw of tasks, to the next."""
        if self.meta:
            return self.agent.rounds_per_task
        return math.ceil(self.agent.evaluate_every / self.learner.round_steps) or UNLIMITED

    @cached_property
    def examiner(self) -> Examiner:
        seed, agent = derive_seed(self.seed, "evaluation"), self.agent
        return Examiner(self.learner, self.tasks, agent.codecs, agent.evaluation_episodes, seed)

    def run(self, recorder: Recorder, steps: int, episodes: int = UNLIMITED) -> Run:
        size, agent = self.learner.round_steps, self.agent
        while recorder.steps < steps and recorder.episodes < episodes:
            left = steps - recorder.steps
            count = self.whole_rounds(left) if episodes == UNLIMITED else 0
            if count == 0:
                end = min(size, self.reported + left)
                log = self.lanes.preview(agent.state.weights, self.keys(), end)
                self.reported = self._record(recorder, log, self.reported, end, episodes)
                if self.reported < size:
                    break
                count = 1
            self.absorb(recorder, *self.lanes.advance(agent.state, self.keys(), count), count)
        if agent.best is not None and agent.latest is None and not self.meta:
            agent.latest = self.examiner.evaluate(agent.state.weights, agent.steps)
        return recorder.run()

    def whole_rounds(self, steps: int) -> int:
        """How many rounds the next call may take, within `steps` further steps."""
        at_once = most_rounds(self.learner) if isinstance(self.lanes, FusedLanes) else 1
        affordable = (self.reported + steps) // self.learner.round_steps
        return min(at_once, affordable, self.period - self.rounds % self.period)

    def keys(self) -> Array:
        return np.stack([key_data(self.seed, "world", self.rounds), *self.agent.keys()])

    def absorb(self, recorder: Recorder, state: Any, log: Any, count: int) -> None:
        """Take over the result of `count` whole rounds."""
        agent, done = self.agent, self.reported
        self.reported, self.rounds = 0, self.rounds + count
        agent.learned(state, log[2], count)
        self._record(recorder, log, done, count * self.learner.round_steps, UNLIMITED)
        if self.rounds % self.period == 0:
            if agent.evaluate_every:
                agent.evaluated(self.examiner.evaluate(state.weights, agent.steps))
            if self.meta:
                agent.meet_tasks(several=True)
                self._enter()

    def _record(self, recorder: Recorder, log: Any, first: int, end: int, episodes: int) -> int:
        rewards, ended = (np.asarray(each).ravel()[:end] for each in log[:2])
        arrays = rewards.astype(float), ended.copy(), self.returns, self.lengths
        return _record(recorder, *arrays, first, episodes)

    def snapshot(self) -> dict[str, Any]:
        return {
            "seed": self.seed,
            "fingerprint": self.domain.fingerprint,
            "rounds": self.rounds,
            "reported": self.reported,
            "returns": self.returns.copy(),
            "lengths": self.lengths.copy(),
            "lanes": self.lanes.snapshot(),
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.rounds, self.reported = snapshot["rounds"], snapshot["reported"]
        if self.meta:
            self._enter()
        self.returns[:], self.lengths[:] = snapshot["returns"], snapshot["lengths"]
        self.lanes.restore(snapshot["lanes"])


def train_together(
    agents: Sequence["DeepAgent"],
    domain: Domain,
    steps: int,
    *,
    keep_episodes: bool = True,
    points: int = CURVE_POINTS,
) -> list[Run]:
    """`train` for agents that differ only in their seed, as one program under `vmap`.

    It is meant for an accelerator; on a CPU one seed to a core is faster. Where JAX cannot step
    the domain, the agents take turns.
    """
    steps = whole("steps", steps)
    if not agents or len({getattr(agent, "learner", None) for agent in agents} - {None}) != 1:
        raise StructRLError("train_together needs deep agents that differ only in their seed.")
    trainings = [agent.training_in(domain, None) for agent in agents]
    if len({(each.rounds, each.reported, each.period) for each in trainings}) > 1:
        raise StructRLError("train_together needs agents that have trained equally long.")
    recorders = [Recorder(steps, keep_episodes, points) for _ in agents]
    while count := trainings[0].whole_rounds(steps - recorders[0].steps):
        lanes = [each.lanes for each in trainings if isinstance(each.lanes, FusedLanes)]
        if len(lanes) < 2 or len({each.shapes for each in lanes}) > 1 or len(lanes) < len(agents):
            break
        states, keys = [agent.state for agent in agents], [each.keys() for each in trainings]
        results = advance_together(lanes, states, keys, count)
        for training, recorder, result in zip(trainings, recorders, results, strict=True):
            training.absorb(recorder, *result, count)
    return [each.run(recorder, steps) for each, recorder in zip(trainings, recorders, strict=True)]
