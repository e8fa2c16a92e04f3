"""Specs to domains."""

import copy
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import gymnasium

import structrl.envs  # noqa: F401  (registers the built-in domains)
from structrl.core.agent import checked_settings
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, unknown_name
from structrl.domains.gym.bridge import GymDomain
from structrl.registry.families import DOMAINS
from structrl.registry.specs import Spec, parse_spec
from structrl.registry.user_code import is_user_code, load_user_code


def make_domain(domain: Any, **arguments: Any) -> Domain:
    """A domain from a spec, a file, a DataFrame, a `gymnasium.Env`, or a `Domain` or its class."""
    if isinstance(domain, PathLike):
        return _from_spec(Spec(fspath(domain), arguments))
    if isinstance(domain, str):
        name, in_spec = parse_spec(domain)
        return _from_spec(Spec(name, in_spec | arguments))
    if isinstance(domain, type):
        return make_domain(_call(domain, arguments))
    if hasattr(domain, "columns") and hasattr(domain, "iloc"):  # Spares importing pandas.
        from structrl.files.read import read_domain

        return read_domain(domain, **arguments)
    if arguments:
        raise StructRLError(f"{', '.join(arguments)} cannot be set on a domain that is built.")
    if isinstance(domain, Domain):
        return domain
    if isinstance(domain, gymnasium.Env):
        return GymDomain(domain)
    raise StructRLError(f"{domain!r} is not a spec, a Domain or a Gymnasium environment.")


def _from_spec(spec: Spec) -> Domain:
    name, arguments = spec
    if name in DOMAINS:
        build = DOMAINS[name].load()
        domain: Domain = _call(build, arguments)
        defaults = checked_settings(build, {})
        changed = {k: v for k, v in arguments.items() if k not in defaults or defaults[k] != v}
        spec = Spec(
            name, {k: fspath(v) if isinstance(v, PathLike) else v for k, v in changed.items()}
        )
    elif is_user_code(name):
        found = load_user_code(name)
        domain = make_domain(_call(found, arguments) if callable(found) else copy.copy(found))
    elif name in gymnasium.registry or (":" in name and not Path(name).exists()):
        domain = GymDomain(_make_gymnasium(name, arguments))
    elif Path(name).suffix or Path(name).is_file():
        from structrl.files.read import read_domain

        domain = read_domain(name, **arguments)
    else:
        raise unknown_name("domain", name, [*DOMAINS, *gymnasium.registry])
    vars(domain)["spec"] = str(spec)
    if not is_user_code(name):
        domain.name = str(spec)
    return domain


def _call(build: Any, arguments: dict[str, Any]) -> Any:
    checked_settings(build, arguments)
    return build(**arguments)


def _make_gymnasium(name: str, arguments: dict[str, Any]) -> gymnasium.Env[Any, Any]:
    try:
        return gymnasium.make(name, **arguments)
    except (gymnasium.error.Error, TypeError, KeyError, ImportError, AssertionError) as error:
        raise StructRLError(f"Gymnasium cannot make {Spec(name, arguments)}: {error}") from error
