"""The record of one agent's training."""

from dataclasses import dataclass

import numpy as np

from structrl.core.arrays import Floats, Ints, grown
from structrl.core.compiling import Compiled, compiled, inlined

CURVE_POINTS = 100


@dataclass(frozen=True)
class Curve:
    """Totals over consecutive stretches of a run; `steps` is where each stretch ends."""

    steps: Ints
    rewards: Floats
    episodes: Floats  # that ended in the stretch, with their summed returns and lengths
    returns: Floats
    lengths: Floats


@dataclass(frozen=True)
class Run:
    """The undiscounted return and the length of each episode that ended, in order."""

    steps: int
    returns: Floats
    lengths: Ints
    curve: Curve

    @property
    def episodes(self) -> int:
        return int(self.curve.episodes.sum())

    @property
    def total_reward(self) -> float:
        return float(self.curve.rewards.sum())


class Recorder(Compiled):
    """Without `keep_episodes` its memory is fixed, however long the run."""

    steps: int
    episodes: int
    keep_episodes: bool
    stretch: int
    ends: Ints
    totals: Floats  # (stretches, 4), as in Curve
    returns: Floats
    lengths: Ints

    def __init__(self, steps: int, keep_episodes: bool = True, points: int = CURVE_POINTS) -> None:
        points = max(1, min(points, steps))
        self.steps, self.episodes, self.stretch = 0, 0, 0
        self.keep_episodes = keep_episodes
        self.ends = np.array([steps * (point + 1) // points for point in range(points)], np.int64)
        self.totals = np.zeros((points, 4))
        self.returns, self.lengths = np.zeros(0), np.zeros(0, np.int64)

    @inlined
    def note_step(self, reward: float) -> None:
        if self.steps == self.ends[self.stretch] and self.stretch + 1 < len(self.ends):
            self.stretch += 1
        self.steps += 1
        self.totals[self.stretch, 0] += reward

    @compiled
    def note_episode(self, episode_return: float, length: int) -> None:
        self.totals[self.stretch, 1] += 1
        self.totals[self.stretch, 2] += episode_return
        self.totals[self.stretch, 3] += length
        if self.keep_episodes:
            if self.episodes == len(self.returns):
                self._grow()
            self.returns[self.episodes], self.lengths[self.episodes] = episode_return, length
        self.episodes += 1

    def _grow(self) -> None:
        self.returns = grown(self.returns, self.episodes + 1024)
        self.lengths = grown(self.lengths, self.episodes + 1024)

    def run(self) -> Run:
        used = self.stretch + 1
        curve = Curve(np.minimum(self.ends[:used], self.steps), *self.totals[:used].T.copy())
        kept = slice(self.episodes)
        return Run(self.steps, self.returns[kept].copy(), self.lengths[kept].copy(), curve)
