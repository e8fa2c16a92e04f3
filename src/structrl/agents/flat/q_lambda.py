"""Q(λ) (Watkins, 1989)."""

from structrl.agents.flat.traces import TraceLearner
from structrl.core.compiling import compiled
from structrl.core.outcome import discount_over


class QLambda(TraceLearner):
    """δ = r + γ · max Q(s′, ·) − Q(s, a); Q += α · δ · e; e *= γλ.

    Told: the states and actions. An action that is not among the best cuts the earlier traces.
    """

    name = "q-lambda"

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
        greedy = self.q[state, action] >= self.choices.best_value(self.q[state], state)
        target = self.target(reward, next_state, terminated, duration)
        self.trace_back(state, action, target, greedy and state == self.reached)
        self.arrive(next_state, discount_over(self.gamma, duration), terminated or truncated)
