"""What an agent may be told about a domain. Nothing here gives away the dynamics."""

from typing import Any

from structrl.core.domain import Domain
from structrl.core.errors import UnsuitableError, number


def knowledge_of(domain: Domain, kind: str) -> Any:
    """What `domain` describes of one kind, or None.

    "states" and "variables" come from its state space. Any other kind is the domain's method of
    that name, such as `objects()`.
    """
    if kind == "states":
        return domain.state_space if domain.state_space.finite else None
    if kind == "variables":
        return domain.state_space.variables or None
    describe = getattr(domain, kind, None)
    return describe() if callable(describe) else None


def require(domain: Domain, kind: str, agent: str) -> Any:
    knowledge = knowledge_of(domain, kind)
    if knowledge is not None:
        return knowledge
    if kind == "states":
        raise UnsuitableError(f"{agent} needs a list of the states, and {domain.name} has none.")
    raise UnsuitableError(
        f"{agent} needs {kind.replace('_', ' ')}, and {domain.name} describes none."
    )


class Optimism:
    """A value that no action exceeds.

    With γ < 1 it is Rmax / (1 − γ), or Rmax itself if that is more and episodes can end. With γ = 1
    it is the best return. Where nobody declares Rmax, `guessed` is set: Rmax starts at 1, and each
    positive reward r above all earlier ones raises it to r + max(1, r).
    """

    def __init__(
        self, domain: Domain, gamma: float, max_reward: float | None, best_return: float | None
    ) -> None:
        model = domain.model
        self.can_end, self.guessed = domain.can_end, False
        self.discount = gamma
        if model is not None and model.durations is not None and gamma < 1:
            self.discount = float(model.discounts(gamma).max())
        best_return = domain.best_return if best_return is None and gamma == 1 else best_return
        max_reward = domain.max_reward if max_reward is None else max_reward
        if max_reward is not None:
            max_reward = number("max_reward", max_reward)
        if best_return is not None:
            self.value = number("best_return", best_return)
            self.told = f"best return {self.value:g}"
            return
        if gamma == 1:
            raise UnsuitableError(
                f"With gamma = 1 optimism needs the best return, and {domain.name} declares none. "
                "Pass best_return, or a gamma below 1."
            )
        if max_reward is None and model is not None:
            max_reward = float(model.outcome_rewards(gamma).max())
        self.guessed = max_reward is None
        self.value = self.value_for(1.0 if max_reward is None else max_reward)
        self.told = "" if max_reward is None else f"largest reward {max_reward:g}"

    def value_for(self, max_reward: float) -> float:
        for_ever = max_reward / (1 - self.discount)
        return max(for_ever, max_reward) if self.can_end else for_ever

    def after_record(self, reward: float) -> float:
        """The guessed value once `reward`, the best so far, has been seen."""
        return self.value_for(reward + max(1.0, reward))
