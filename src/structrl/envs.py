"""Importing this registers the built-in domains with Gymnasium, as `structrl/Taxi-v0` and so on."""

from typing import Any

import gymnasium

from structrl.registry.families import DOMAINS


def make_env(
    domain: Any, factored: bool = False, render_mode: str | None = None, **arguments: Any
) -> gymnasium.Env[Any, Any]:
    """Any domain as a Gymnasium environment. One that has a method `to_env` builds its own."""
    from structrl.domains.gym.env import DomainEnv
    from structrl.registry.domains import make_domain

    built = make_domain(domain, **arguments)
    if hasattr(built, "to_env"):
        env: gymnasium.Env[Any, Any] = built.to_env(render_mode=render_mode)
        return env
    return DomainEnv(built, factored, render_mode)


for _name in DOMAINS:
    gymnasium.register(
        f"structrl/{_name.title().replace('-', '')}-v0",
        entry_point="structrl.envs:make_env",
        kwargs={"domain": _name},
    )
