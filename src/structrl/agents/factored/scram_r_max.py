"""SCRAM-Rmax (Diuk, Li and Leffler, 2009), and RAM-Rmax as its case of one sensor."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from structrl.agents.counts import END
from structrl.agents.factored.meteorologists import Contest, KMeteorologists
from structrl.agents.factored.nodes import checked_sensors, readings
from structrl.agents.optimistic import OptimisticAgent
from structrl.core.arrays import Floats, Ints
from structrl.core.compiling import Compiled, compiled, inlined
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, flag, number, one_of, whole
from structrl.core.explanation import Section, Table
from structrl.core.once import once_per_domain
from structrl.core.spaces import Space
from structrl.planning.optimistic import SweepPlanner


class MotionLearner(Compiled):
    """States are of one kind if all the sensors read the same in them."""

    contest: Contest
    counts: Floats  # (sensors, readings, actions, motions)
    discount_sums: Floats  # (actions,), like the next
    tries: Ints

    def __init__(
        self,
        spaces: tuple[Space, Space],
        read: Ints,
        motions: tuple[Ints, Floats],
        known_after: int,
        **ensemble: Any,
    ) -> None:
        """`read` is (states, sensors), and `motions` the successors and the rewards."""
        (self.states, self.actions), (self.successors, self.rewards) = spaces, motions
        self.kinds, self.kind_of = np.unique(read, axis=0, return_inverse=True)
        self.known_after, n_actions = known_after, len(self.actions)
        self.counts = np.zeros((read.shape[1], read.max() + 1, n_actions, self.rewards.shape[1]))
        self.discount_sums, self.tries = np.zeros(n_actions), np.zeros(n_actions, np.int64)
        tables = [_SensorTable(self, sensor) for sensor in range(read.shape[1])]
        self.ensemble = KMeteorologists(tables, **ensemble)
        self.contest = self.ensemble.contest

    @inlined
    def locate(self, planner: SweepPlanner, state: int) -> int:
        return state

    def learn(
        self,
        planner: SweepPlanner,
        node: int,
        action: int,
        reward: float,
        next_node: int,
        terminated: bool,
        discount: float,
    ) -> None:
        if planner.known[node, action]:
            return
        matches = self.successors[node] == (END if terminated else next_node)
        if not matches.any():
            raise StructRLError(
                f"No motion leads from {self.states.label(node)} to "
                f"{'the end' if terminated else self.states.label(next_node)}, as action "
                f"{self.actions.label(action)} did."
            )
        motion = np.where(matches, np.abs(self.rewards[node] - reward), np.inf).argmin()
        self.discount_sums[action] += discount
        self.tries[action] += 1
        question, live = (self.kind_of[node], action), self.ensemble.live
        unsure = [each for each in self.ensemble.learners if each.predict(question) is None]
        self.ensemble.observe(question, motion)
        if live != self.ensemble.live:
            for each in range(len(self.actions)):
                self._tell(planner, each)
        elif any(each.predict(question) is not None for each in unsure):
            self._tell(planner, action)

    def _tell(self, planner: SweepPlanner, action: int) -> None:
        """A pair that is known stays known: tables stop counting, and speakers only leave."""
        for kind in range(len(self.kinds)):
            chances = self.ensemble.predict((kind, action))
            if chances is not None:
                discount = self.discount_sums[action] / self.tries[action]
                states = np.flatnonzero(self.kind_of == kind)
                rewards = self.rewards[states] @ chances
                _describe(planner, states, action, rewards, self.successors, chances * discount)


@compiled
def _describe(
    planner: SweepPlanner,
    states: Ints,
    action: int,
    rewards: Floats,
    successors: Ints,
    weights: Floats,
) -> None:
    for index, state in enumerate(states):
        planner.begin(state, action, rewards[index])
        for motion in range(len(weights)):
            if weights[motion] > 0 and successors[state, motion] != END:
                planner.add(successors[state, motion], weights[motion])


class _SensorTable:
    """One meteorologist: how often each motion followed an action, by the sensor's value."""

    def __init__(self, owner: MotionLearner, sensor: int) -> None:
        self.owner, self.sensor = owner, sensor

    def _row(self, question: tuple[int, int]) -> Any:
        kind, action = question
        return self.owner.counts[self.sensor, self.owner.kinds[kind, self.sensor], action]

    def predict(self, question: tuple[int, int]) -> Any:
        row = self._row(question)
        total = row.sum()
        return row / total if total >= self.owner.known_after else None

    def observe(self, question: tuple[int, int], outcome: int) -> None:
        self._row(question)[outcome] += 1


class ScramRMax(OptimisticAgent):
    """Learns P(motion | sensor's value, action), with one meteorologist for each sensor.

    Told: the states, the sensors, where each motion leads and what it pays, and the largest reward
    (with γ = 1, the best return). `sensors` names those to use, by default all. With `combined`
    they are read together as one, which like a single sensor gives RAM-Rmax. A step that several
    motions explain is counted for the first.
    """

    name = "scram-r-max"
    needs = ("states", "sensors", "motions")
    learner: MotionLearner
    planner: SweepPlanner

    def __init__(
        self,
        domain: Domain,
        *,
        seed: int = 0,
        gamma: float | None = None,
        sensors: Sequence[str] | str | None = None,
        combined: bool = False,
        known_after: int = 10,
        disagreements: int = 10,
        accuracy: float = 0.5,
        max_reward: float | None = None,
        best_return: float | None = None,
    ) -> None:
        super().__init__(
            domain, seed=seed, gamma=gamma, max_reward=max_reward, best_return=best_return
        )
        offered = checked_sensors(self.knowledge["sensors"])
        wanted = sensors if isinstance(sensors, list | tuple) else [sensors]
        names = [one_of("sensor", str(name), offered) for name in (wanted if sensors else offered)]
        read = np.column_stack([readings(self.states, name, offered[name])[1] for name in names])
        self.told[self.told.index("sensors")] = f"sensors ({', '.join(names)})"
        if flag("combined", combined):
            names = [" and ".join(names)]
            read = np.unique(read, axis=0, return_inverse=True)[1].reshape(-1, 1)
        self.sensor_names = names
        self.learner = MotionLearner(
            (self.states, self.actions),
            read,
            once_per_domain(domain, "motions", self._tabled_motions),
            whole("known_after", known_after, 1),
            epsilon=number("accuracy", accuracy, 0.0, 1.0, above=True),
            disagreements=disagreements,
        )
        shape = len(self.states), self.n_actions
        self.planner = SweepPlanner(*shape, self.gamma, self.optimism.value, self.choices)

    def _tabled_motions(self) -> tuple[Ints, Floats]:
        motions = self.knowledge["motions"]
        if not (isinstance(motions, Mapping) and motions and all(map(callable, motions.values()))):
            raise StructRLError(f"motions() must map names to functions, not {motions!r}.")
        shape = len(self.states), len(motions)
        successors, rewards = np.zeros(shape, np.int64), np.zeros(shape)
        for index, state in enumerate(self.states):
            for column, (name, motion) in enumerate(motions.items()):
                result = motion(state)
                try:
                    next_state, reward, ends = result
                    successors[index, column] = END if ends else self.states.index(next_state)
                    rewards[index, column] = number("reward", reward)
                except (TypeError, ValueError) as error:
                    raise StructRLError(
                        f"The motion {name} in state {self.states.label(index)} must give "
                        f"(next_state, reward, terminated): {error}"
                    ) from error
        return successors, rewards

    @property
    def trusted_sensors(self) -> list[str]:
        """Those whose meteorologists have not been dropped."""
        return [self.sensor_names[position] for position in self.learner.ensemble.live]

    def choices_changed(self, state: int) -> None:
        self.planner.touch(state)

    def sections(self) -> list[Section]:
        trusted = self.trusted_sensors
        rows = [[name, "trusted" if name in trusted else "dropped"] for name in self.sensor_names]
        return [Table("Sensors", ["sensor", "verdict"], rows)]
