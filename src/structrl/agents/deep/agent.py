"""What the deep agents share: the user's side of a `Learner`."""

from collections.abc import Iterable
from typing import Any, ClassVar

import jax
import numpy as np

from structrl.agents.deep.controls import Controls, Outputs
from structrl.agents.deep.lanes import Evaluation, Examiner
from structrl.agents.deep.learner import Learner, from_arrays, key_data, to_arrays, update
from structrl.agents.deep.senses import Inputs, OneHot, senses_of
from structrl.agents.deep.stream import DeepPolicy, Reader, Stream
from structrl.agents.deep.training import Training, train_together
from structrl.core.agent import Agent
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, TooLargeError, UnsuitableError, flag, number, whole
from structrl.core.explanation import Section, Table
from structrl.core.loop import UNLIMITED
from structrl.core.rng import derive_seed
from structrl.core.run import CURVE_POINTS, Recorder, Run
from structrl.core.spaces import label_of
from structrl.core.worlds import Array

MAX_ROLLOUT_NUMBERS = 2**28
EXPLAINED_ROWS = 20


class DeepAgent(Agent):
    """A subclass checks its settings and passes its learner to `begin`."""

    on_policy: ClassVar[bool] = True
    meta_learns: ClassVar[bool] = False
    rounds_per_task = 0
    train_together = staticmethod(train_together)

    def __init__(
        self, domain: Domain, seed: int, gamma: float | None, evaluate_every: int, episodes: int
    ) -> None:
        super().__init__(domain, seed=seed, gamma=gamma)
        self.evaluate_every = whole("evaluate_every", evaluate_every)
        self.evaluation_episodes = whole("evaluation_episodes", episodes, 1, 10_000)
        self.codecs = self.senses, self.controls = senses_of(domain), Controls(domain)
        table = domain.model
        self.reader = Reader(*self.codecs, None if table is None else table.available)
        self.told.append(self.senses.told)
        self.rounds = 0
        self.reports: dict[str, float] = {}  # of the last update
        self.evaluations: list[Evaluation] = []
        self.best: tuple[Evaluation, Any] | None = None  # with its weights
        self.latest: Evaluation | None = None  # of the present weights
        self._training: Training | None = None
        self._stored: dict[str, Any] | None = None  # a training that waits for its domain
        self._stream: Stream | None = None

    # For subclasses.

    def basics(self, envs: int, length: int) -> tuple[Inputs, Outputs, float, int, int]:
        """The first fields of every learner."""
        inputs, envs = self.senses.inputs, whole("envs", envs, 1, 2**14)
        if envs * length * np.prod(inputs.shape) > MAX_ROLLOUT_NUMBERS:
            raise TooLargeError(
                f"A rollout of {envs * length:,} observations of shape {inputs.shape} is over the "
                f"limit of {MAX_ROLLOUT_NUMBERS:,} numbers. Lower envs or the rollout's length."
            )
        return inputs, self.controls.outputs, self.gamma, envs, length

    def require_continuous_actions(self) -> None:
        if not self.controls.outputs.continuous:
            raise UnsuitableError(
                f"{self.title} needs continuous actions, and those of {self.origin.name} are "
                "discrete. Try ppo, fun or deep-option-critic."
            )

    def begin(self, learner: Learner) -> None:
        self.learner = learner
        self.state = learner.initial(np.random.default_rng(derive_seed(self.seed, "weights")))

    def draw_tasks(self, distribution: Any, rng: np.random.Generator) -> list[Domain]:
        raise NotImplementedError

    def meet_tasks(self, several: bool) -> None:
        """Called before the first step in a new task, or in `several` drawn at once."""

    # The user's side.

    @property
    def steps(self) -> int:
        """How many steps it has learned from."""
        return self.rounds * self.learner.round_steps

    def train_on(
        self,
        domain: Domain,
        steps: int,
        seed: int | None = None,
        *,
        episodes: int = UNLIMITED,
        keep_episodes: bool = True,
        points: int = CURVE_POINTS,
    ) -> Run:
        recorder = Recorder(steps, keep_episodes, points)
        return self.training_in(domain, seed).run(recorder, steps, episodes)

    def act(self, state: Any, available: Iterable[Any] | None = None) -> Any:
        seen = self.reader.read(state, available)
        self._stream = self._stream or Stream(self.learner)
        return self.controls.decode(self._stream.choose(self.state.weights, *seen, self.keys()[0]))

    def observe(
        self,
        state: Any,
        action: Any,
        reward: float,
        next_state: Any,
        terminated: bool = False,
        truncated: bool = False,
        duration: float = 1.0,
    ) -> None:
        reward = number("A reward", float(reward) if isinstance(reward, bool) else reward)
        duration = number("A duration", duration, 0.0, above=True)
        ends = flag("terminated", terminated), flag("truncated", truncated)
        taken, reached = self.controls.encode(action), self.senses.encode(next_state)
        if self._stream is None or not self._stream.has_chosen(self.senses.encode(state)[None]):
            self.act(state)
        assert self._stream is not None
        chosen = self._stream.chosen[1][0]
        if np.array_equal(self.controls.encode(self.controls.decode(chosen)), taken):
            taken = chosen  # A Gaussian policy learns from its sample as it was before clipping.
        elif not (self.controls.outputs.continuous or self._stream.chosen[0].allowed[0, taken]):
            raise StructRLError(f"The state {state!r} does not have the action {action!r}.")
        self._training = self._stored = None
        if full := self._stream.add(taken, reward, reached, ends, duration):
            self.best = None
            learned, reports = update(self.learner, self.state, *full, self.keys()[1])
            self.learned(learned, reports, 1)

    def policy(self, best: bool = True) -> DeepPolicy:
        """The best policy that training evaluated, this one included; else the present one."""
        return DeepPolicy(self.learner, self._weights(best), self.reader)

    def evaluate(
        self, domain: Domain, episodes: int = 100, seed: int = 0, policy: DeepPolicy | None = None
    ) -> Evaluation:
        """How one of its policies, by default `policy()`, does in `domain` or in its
        `for_evaluation()`. It changes nothing."""
        self.check_fit(domain)
        episodes, seed = whole("episodes", episodes, 1, 10_000), whole("seed", seed, 0, 2**64)
        examiner = Examiner(self.learner, [domain], self.codecs, episodes, seed)
        return examiner.evaluate((policy or self.policy()).weights, self.steps)

    def sections(self) -> list[Section]:
        weights = sum(leaf.size for leaf in jax.tree.leaves(self.state.weights))
        facts = {"steps learned from": self.steps, "weights": weights} | self.reports
        sections: list[Section] = [
            Table("Learning", ["what", "value"], [*map(list, facts.items())])
        ]
        if self.evaluations:
            stride = -(-len(self.evaluations) // EXPLAINED_ROWS)
            best = None if self.best is None else self.best[0]
            shown = {*self.evaluations[::-stride], best or self.evaluations[-1]}
            rows = [[*each, "best" if each == best else ""] for each in sorted(shown)]
            sections.append(Table("Evaluations", ["steps", "return", "success", ""], rows))
        if isinstance(self.senses, OneHot):
            policy, states, own = self.policy(), self.senses.states, self.reader.own_actions
            first = range(min(len(states), EXPLAINED_ROWS))
            acting = [index for index in first if own is None or own[index].any()]
            rows = [[states.label(index), label_of(policy(states[index]))] for index in acting]
            sections.append(Table("Policy in the first states", ["state", "action"], rows))
        return sections

    def snapshot(self) -> dict[str, Any]:
        return {
            "state": to_arrays(self.state),
            "rounds": self.rounds,
            "reports": dict(self.reports),
            "evaluations": [list(each) for each in self.evaluations],
            "best": self.best and [list(self.best[0]), to_arrays(self.best[1])],
            "latest": self.latest and list(self.latest),
            "training": self._training.snapshot() if self._training else self._stored,
            "stream": self._stream and to_arrays(self._stream.arrays),
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        best, latest = snapshot["best"], snapshot["latest"]
        self.state = from_arrays(self.state, snapshot["state"])
        self.rounds, self.reports = snapshot["rounds"], dict(snapshot["reports"])
        self.evaluations = [Evaluation(*each) for each in snapshot["evaluations"]]
        self.best = best and (Evaluation(*best[0]), from_arrays(self.state.weights, best[1]))
        self.latest = latest and Evaluation(*latest)
        self._training, self._stored, self._stream = None, snapshot["training"], None
        if snapshot["stream"] is not None:
            self._stream = Stream(self.learner)
            vars(self._stream).update(from_arrays(self._stream.arrays, snapshot["stream"]))

    # For the library.

    @staticmethod
    def has_accelerator() -> bool:
        """Whether seeds should go through `train_together`, and not one to a core."""
        return jax.default_backend() != "cpu"

    def training_in(self, domain: Domain, seed: int | None) -> Training:
        """The last training, unless the domain or the seed is another."""
        seed = None if seed is None else whole("seed", seed, 0, 2**64)
        training = self._training
        if training and training.domain is domain and seed in (None, training.seed):
            return training
        stored = training.snapshot() if training else self._stored
        same_domain = (
            stored["fingerprint"] == domain.fingerprint if stored else domain is self.origin
        )
        if stored is not None and same_domain and seed in (None, stored["seed"]):
            training = Training(self, domain, stored["seed"])
            training.restore(stored)
        else:
            training = Training(self, domain, self.seed if seed is None else seed)
            if training.meta or not same_domain:
                self.best = self.latest = None
                self.meet_tasks(several=training.meta)
        self._training, self._stored, self._stream = training, None, None
        return training

    def forget_task(self) -> None:
        self._training = self._stored = self._stream = self.best = self.latest = None

    def check_fit(self, domain: Domain) -> None:
        if domain is not self.origin and (
            senses_of(domain).signature != self.senses.signature
            or Controls(domain).signature != self.controls.signature
        ):
            raise UnsuitableError(
                f"This {self.title} was made for {self.origin.name}, whose states or actions are "
                f"not those of {domain.name}."
            )

    def keys(self) -> list[Array]:
        return [key_data(self.seed, use, self.rounds) for use in ("acting", "updating")]

    def learned(self, state: Any, reports: Array, rounds: int) -> None:
        self.state, self.rounds, self.latest = state, self.rounds + rounds, None
        self.reports = dict(zip(self.learner.reports, np.asarray(reports).tolist(), strict=True))
        for name, value in self.reports.items():
            if not np.isfinite(value):
                raise StructRLError(
                    f"The {name} of {self.title} became {value} within {self.steps:,} steps. Lower "
                    "alpha, or scale the rewards and observations down."
                )

    def evaluated(self, evaluation: Evaluation) -> None:
        self.evaluations.append(evaluation)
        self.latest = evaluation
        if self.best is None or evaluation.rank >= self.best[0].rank:
            self.best = evaluation, jax.tree.map(np.array, self.state.weights)

    def _weights(self, best: bool) -> Any:
        if not best or self.best is None or (self.latest and self.latest.rank >= self.best[0].rank):
            return self.state.weights
        return self.best[1]
