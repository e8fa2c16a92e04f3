"""Reading what a Gymnasium environment returns."""

import math
from typing import Any

from structrl.core.errors import StructRLError

# Gymnasium gives the keys of `info` no meaning, so an environment must say that it uses this one.
TIMED = {"reports_duration": True}


class ResultReader:
    """`name` stands for the environment in messages."""

    def __init__(self, env: Any, name: str) -> None:
        self.name, self.timed = name, bool(env.metadata.get("reports_duration"))

    def reset(self, result: Any) -> tuple[Any, Any]:
        if not (isinstance(result, tuple) and len(result) == 2):
            raise StructRLError(
                f"The reset of {self.name} must return (observation, info), not {result!r}."
            )
        return result

    def step(self, result: Any) -> tuple[Any, float, bool, bool, Any, float]:
        """Gymnasium's five values, and the duration."""
        try:
            observation, reward, terminated, truncated, info = result
            reported = info.get("duration", 1.0)
            reward, duration = float(reward), float(reported) if self.timed else 1.0
        except (TypeError, ValueError, AttributeError) as error:
            raise StructRLError(
                f"The step of {self.name} must return (observation, reward, terminated, "
                f"truncated, info), with numbers for the reward and any duration, not {result!r}."
            ) from error
        if not (math.isfinite(reward) and 0 < duration < math.inf):
            raise StructRLError(
                f"{self.name} gave the reward {reward} and the duration {duration}."
            )
        return observation, reward, bool(terminated), bool(truncated), info, duration
