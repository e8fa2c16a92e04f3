"""SMDP Q-learning (Bradtke and Duff, 1994; Sutton, Precup and Singh, 1999)."""

from structrl.agents.hierarchical.option_learner import OptionLearner
from structrl.core.compiling import compiled


class SMDPQ(OptionLearner):
    """When option o ends after k steps, Q(s, o) moves toward Σ γ^t · r + γ^k · max Q(s′, ·).

    Told: the states, the actions and the options.

    Where a time limit cuts an option that could start afresh in s′, the target uses Q(s′, o).
    """

    name = "smdp-q"

    @compiled
    def learn(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        terminated: bool,
        truncated: bool,
        duration: float,
    ) -> None:
        if self.follow(state, action, reward, next_state, terminated or truncated, duration):
            self.learn_whole_option(terminated)
            self.runner.depth = 0
