"""Specs to domains."""

import copy
import os
import re
from pathlib import Path
from typing import Any

import gymnasium

import structrl.envs  # noqa: F401  (registers the built-in domains)
from structrl.core.agent import call_checked, checked_settings
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, unknown_name
from structrl.domains.gym.bridge import GymDomain
from structrl.registry.families import DOMAINS
from structrl.registry.specs import Spec, as_literal, parse_spec
from structrl.registry.user_code import is_user_code, load_user_code

_MODULE_AND_ID = re.compile(r"[\w.]+:[\w/-]+(\.\d[\w-]*)*")
_REFUSALS = gymnasium.error.Error, TypeError, ValueError, LookupError, ImportError, AssertionError


def make_domain(domain: Any, **arguments: Any) -> Domain:
    """A domain from a spec, a file, a DataFrame, a `gymnasium.Env`, or a `Domain` or its class."""
    if isinstance(domain, os.PathLike):
        name = os.fspath(domain)
        is_taken = name in DOMAINS or name in gymnasium.registry
        return _from_spec(Spec(f"./{name}" if is_taken else name, arguments))
    if isinstance(domain, str):
        name, in_spec = parse_spec(domain)
        return _from_spec(Spec(name, in_spec | arguments))
    if isinstance(domain, type):
        return make_domain(call_checked(domain, **arguments))
    if hasattr(domain, "columns") and hasattr(domain, "iloc"):  # Spares importing pandas.
        from structrl.files.read import read_domain

        return read_domain(domain, **arguments)
    if arguments:
        raise StructRLError(f"{', '.join(arguments)} cannot be set on a domain that is built.")
    if isinstance(domain, Domain):
        return domain.as_it_stands()
    if isinstance(domain, gymnasium.Env):
        return GymDomain(domain)
    raise StructRLError(f"{domain!r} is not a spec, a Domain or a Gymnasium environment.")


def _from_spec(spec: Spec) -> Domain:
    name, arguments = spec
    shown = as_literal(arguments)
    is_file = os.path.isfile(name)  # noqa: PTH113  (Path fails on a long text)
    if name in DOMAINS:
        build = DOMAINS[name].load()
        domain: Domain = call_checked(build, **arguments)
        shown = _without_defaults(shown, build)
    elif is_user_code(name):
        found = load_user_code(name)
        if arguments and not callable(found):
            raise StructRLError(f"{name} is built already, so it takes no settings.")
        built = call_checked(found, **arguments) if callable(found) else copy.copy(found)
        domain, shown = make_domain(built), _without_defaults(shown, found) if shown else shown
    elif name in gymnasium.registry or (_MODULE_AND_ID.fullmatch(name) and not is_file):
        domain = GymDomain(_make_gymnasium(name, arguments))
    elif Path(name).suffix or is_file:
        from structrl.files.read import read_domain

        domain = read_domain(name, **arguments)
    else:
        raise unknown_name("domain", name, [*DOMAINS, *gymnasium.registry])
    vars(domain)["spec"] = text = str(Spec(name, shown))
    if not is_user_code(name):
        domain.name = text
    return domain


def _without_defaults(arguments: dict[str, Any], build: Any) -> dict[str, Any]:
    defaults = checked_settings(build, {})
    return {k: v for k, v in arguments.items() if (defaults.get(k, ...) == v) is not True}


def _make_gymnasium(name: str, arguments: dict[str, Any]) -> gymnasium.Env[Any, Any]:
    for key, value in arguments.items():
        if isinstance(value, str) and value.lower() == "false":
            raise StructRLError(f"{name} would take {key}={value!r} as true. Write {key}=False.")
    try:
        return gymnasium.make(name, **arguments)
    except _REFUSALS as error:
        raise StructRLError(f"Gymnasium cannot make {Spec(name, arguments)}: {error}") from error
