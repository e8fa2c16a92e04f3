"""Loading a saved agent. Only built-in names are looked up, and nothing else is imported."""

import os
from collections.abc import Iterator
from typing import Any

from structrl.core.archive import Archive
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError
from structrl.core.saving import restored
from structrl.registry.agents import resolve_agent
from structrl.registry.domains import make_domain
from structrl.registry.families import AGENTS
from structrl.registry.specs import parse_spec
from structrl.registry.user_code import is_user_code


def load_agent(
    path: str | os.PathLike[str], domain: Any = None, *, agent: Any = None, **settings: Any
) -> Any:
    """The agent that was saved at `path`, ready to go on. Its `origin` is its domain.

    A built-in, Gymnasium or data-file spec is built again. Pass your own `domain`, your own class
    as `agent`, and any `settings` that are not plain data, such as a list of options.
    """
    archive = Archive(path)
    with archive.reading():
        stored = archive.header["domain"]
        name, spec, _ = stored["name"], stored["spec"], stored["fingerprint"]
        names = archive.header["agent"], archive.header["class"], archive.header["built_in"]
    build = _agent_class(archive.name, agent, *names)
    domain = _rebuilt(archive.name, name, spec) if domain is None else make_domain(domain)
    # Without a table, the fingerprint cannot tell what a class of the user's made of its arguments.
    specs = [parse_spec(each) for each in (spec, domain.spec) if each and domain.model is None]
    if len(specs) == 2 and is_user_code(specs[0].name) and specs[0][1] != specs[1][1]:
        raise StructRLError(f"{archive.name} was saved for {spec}, not for {domain.spec}.")
    return restored(archive, build, domain, settings)


def _agent_class(file: str, given: Any, title: str, class_name: str, built_in: bool) -> Any:
    if given is None:
        if not (built_in and title in AGENTS):
            raise StructRLError(
                f"{file} holds a {class_name}, which is not built in, and a saved agent holds no "
                f"code. Pass the class: load_agent(path, domain, agent={class_name})."
            )
        return AGENTS[title].load()
    build = resolve_agent(given)[0]
    if isinstance(build, type) and title != (vars(build).get("name") or build.__name__):
        raise StructRLError(f"{file} holds the agent {title}, not {given}.")
    return build


def _rebuilt(file: str, name: str, spec: str | None) -> Domain:
    advice = "Pass the domain: load_agent(path, domain)."
    try:
        if spec is not None and not _may_name_code(spec):
            return make_domain(spec)
    except StructRLError as error:
        raise StructRLError(f"The domain of {file} cannot be built. {error} {advice}") from error
    raise StructRLError(
        f"{file} was saved for {spec or name}, and a saved agent holds no code. {advice}"
    )


def _may_name_code(spec: str) -> bool:
    """Both `file.py:Class` and Gymnasium's `module:id` need a colon, in an argument too."""
    name, arguments = parse_spec(spec)
    values = [value for key, value in arguments.items() if key != "map"]  # A picture has colons.
    return any(":" in text or "\\" in text for text in _texts(values)) or ":" in name


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple | set):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _texts(item)
