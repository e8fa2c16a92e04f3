"""Specs to agents."""

from typing import Any

from structrl.core.agent import call_checked
from structrl.core.errors import StructRLError, unknown_name
from structrl.registry.domains import make_domain
from structrl.registry.families import AGENTS
from structrl.registry.specs import parse_spec
from structrl.registry.user_code import is_user_code, load_user_code


def resolve_agent(agent: Any) -> tuple[Any, dict[str, Any]]:
    """What builds the agent, and the settings in its spec."""
    if callable(agent):
        return agent, {}
    if not isinstance(agent, str):
        raise StructRLError(f"An agent is given as a spec or a class, not as {agent!r}.")
    name, settings = parse_spec(agent)
    if is_user_code(name):
        return load_user_code(name), settings
    if name not in AGENTS:
        raise unknown_name("agent", name, AGENTS)
    return AGENTS[name].load(), settings


def make_agent(agent: Any, domain: Any, **settings: Any) -> Any:
    """Build `agent` (a spec such as "r-max(known_after=5)", `file.py:Class` or a class)."""
    build, in_spec = resolve_agent(agent)
    return call_checked(build, make_domain(domain), **(in_spec | settings))
