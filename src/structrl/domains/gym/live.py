"""Stepping a Gymnasium environment."""

from array import array
from typing import TYPE_CHECKING, Any

import numpy as np

from structrl.core.changes import imprint
from structrl.core.errors import StructRLError
from structrl.core.gym_results import ResultReader
from structrl.core.rng import derive_seed
from structrl.core.simulators import Simulator, Step

if TYPE_CHECKING:
    from structrl.domains.gym.bridge import GymDomain


class LiveSimulator(Simulator):
    """An environment cannot be stored, so an episode is resumed by playing its actions again."""

    def __init__(self, domain: "GymDomain", seed: int) -> None:
        super().__init__(step_limit=0)  # The environment applies its own.
        self.domain, self.env = domain, domain.env
        self.states, self.actions = domain.state_space, domain.action_space
        self.seed = derive_seed(seed, "world") % 2**31
        self.started, self.read = False, ResultReader(self.env, domain.name)
        self.generator: Any = None  # the environment's, before the last reset but the first
        self.taken = array("i")
        self.left_as: Any = (
            None  # the imprints of the environment's layers when the user got it back
        )

    def start(self) -> int:
        if self.started:
            self.generator = self.env.np_random.bit_generator.state
        self.started, self.taken = True, array("i")
        return self._reset()

    def _reset(self) -> int:
        result = self.env.reset(seed=self.seed if self.generator is None else None)
        return self.states.index(self.read.reset(result)[0])

    def step(self, state: int, action: int) -> Step:
        result = self.env.step(self.actions[action])
        self.taken.append(action)
        try:
            observation, reward, terminated, truncated, _, duration = self.read.step(result)
        except StructRLError as error:
            where = f"action {self.actions.label(action)} in state {self.states.label(state)}"
            raise StructRLError(f"{error} That was for {where}.") from error
        return self.states.index(observation), reward, terminated, truncated, duration

    def pause(self) -> None:
        self.left_as = self._imprints()

    def _imprints(self) -> list[dict[str, Any]]:
        # Gymnasium's tables never change, and they are large.
        own = ({k: v for k, v in vars(each).items() if k != "P"} for each in self.domain.layers)
        return list(map(imprint, own))

    def resume(self) -> None:
        by_user = self.left_as is not None and self.left_as != self._imprints()
        moved = by_user or self.domain.driver is not self
        self.domain.driver, self.left_as = self, None
        if not (moved and self.started):
            return
        if self.generator is not None:
            self.env.reset(seed=self.seed)
            self.env.np_random.bit_generator.state = self.generator
        state, taken, self.taken = self._reset(), self.taken, array("i")
        ended = False
        for action in taken:
            if not ended:
                state, _, terminated, truncated, _ = self.step(state, action)
                ended = terminated or truncated
        if ended or state != self.state:
            # Between episodes, or the environment draws from elsewhere: begin a new episode.
            self.episode_length, self.episode_return = 0, 0.0

    def snapshot(self) -> dict[str, Any]:
        taken = np.array(self.taken, np.int32)
        return super().snapshot() | {
            "started": self.started,
            "generator": self.generator,
            "taken": taken,
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        super().restore(snapshot)
        self.started, self.generator = snapshot["started"], snapshot["generator"]
        self.taken = array("i", snapshot["taken"].tolist())
