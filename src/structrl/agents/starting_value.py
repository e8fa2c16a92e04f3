"""The value at which a table of action values starts."""

from structrl.core.agent import Agent
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, UnsuitableError, flag, number
from structrl.core.knowledge import Optimism


def starting_value(
    agent: Agent, domain: Domain, initial_value: float, optimistic: bool, max_reward: float | None
) -> float:
    """`initial_value`, or a value that no action exceeds; then the agent is told the bound."""
    initial_value = number("initial_value", initial_value)
    if not flag("optimistic", optimistic) and max_reward is None:
        return initial_value
    if initial_value:
        raise StructRLError("Give initial_value or an optimistic start, not both.")
    optimism = Optimism(domain, agent.gamma, max_reward, None)
    if optimism.guessed:
        raise UnsuitableError(f"An optimistic start on {domain.name} needs max_reward.")
    agent.told.append(optimism.told)
    return optimism.value
