"""Q-learning (Watkins, 1989)."""

from structrl.agents.flat.values import ValueLearner
from structrl.core.compiling import inlined


class QLearning(ValueLearner):
    """Q(s, a) += α · (r + γ · max Q(s′, ·) − Q(s, a)).

    Told: the states and actions. By default α and ε fall with the visits to a pair and a state, so
    the first visit takes its target whole and noise averages out later.
    """

    name = "q-learning"

    @inlined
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
        self.update(state, action, self.target(reward, next_state, terminated, duration))
        self.count_step(state, action)
