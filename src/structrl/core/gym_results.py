"""How long a step of a Gymnasium environment lasted."""

from collections.abc import Callable, Mapping
from typing import Any

# Gymnasium gives the keys of `info` no meaning, so an environment must say that it uses this one.
TIMED = {"reports_duration": True}


def duration_reader(env: Any) -> Callable[[Mapping[str, Any]], Any]:
    """From a step's `info` to its duration."""
    return _reported if getattr(env, "metadata", {}).get("reports_duration") else _one


def _reported(info: Mapping[str, Any]) -> Any:
    return info.get("duration", 1.0)


def _one(info: Mapping[str, Any]) -> float:
    return 1.0
