"""Keeping an agent in a file, and bringing a newly built one to the stored state."""

import contextlib
import itertools
import os
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

import numpy as np

from structrl.core.archive import Archive, write_archive
from structrl.core.compiling import Compiled
from structrl.core.discrete import DiscreteAgent
from structrl.core.domain import Domain
from structrl.core.encoding import Encoder, NotPlainError
from structrl.core.errors import StructRLError, UnsuitableError
from structrl.core.explanation import Explanation

EXAMPLE_STATES = 100


def save_agent(agent: Any, path: str | os.PathLike[str]) -> None:
    """Replace exactly `path` with `agent`, as plain data."""
    check_savable(agent)
    cls, domain = type(agent), agent.origin
    plain = {name: value for name, value in agent.settings.items() if _is_plain(value)}
    header = {
        "structrl": version("structrl"),
        "agent": agent.title,
        "class": cls.__name__,
        "built_in": cls.__module__.startswith("structrl."),
        "gamma": agent.gamma,
        "settings_left_out": [name for name in agent.settings if name not in plain],
        "domain": {"name": domain.name, "spec": domain.spec, "fingerprint": domain.fingerprint},
    }
    try:
        explanation = agent.explain()
    except UnsuitableError:  # An agent without a policy or values can still be kept.
        explanation = Explanation(agent.title, list(agent.told))
    parts = {"explanation": explanation.to_data(), "settings": plain, "snapshot": agent.snapshot()}
    try:
        write_archive(path, header, parts)
    except NotPlainError as error:
        raise StructRLError(
            f"{agent.title} cannot be saved: {error}. States and actions must be made of numbers, "
            "text, tuples, NamedTuples, frozensets, frozen dataclasses and enums."
        ) from error
    except OSError as error:
        raise StructRLError(f"Cannot write {os.fspath(path)}: {error.strerror}.") from error


def _is_plain(value: Any) -> bool:
    try:
        Encoder().encode(value)
    except NotPlainError:
        return False
    return True


def check_savable(agent: Any) -> None:
    cls = type(agent)
    if not all(hasattr(agent, name) for name in ("snapshot", "restore", "origin")):
        raise UnsuitableError(
            f"{cls.__name__} cannot be saved: it must be an Agent with snapshot() and restore()."
        )
    nearest = next(base for base in cls.__mro__ if base.__module__.startswith("structrl."))
    if nearest is DiscreteAgent and cls.snapshot is DiscreteAgent.snapshot:
        covered = {*agent.snapshot(), "settings", "knowledge", "told", "_own_actions", "_limited"}
        for name, value in agent.__getstate__().items():
            if name not in covered and isinstance(value, np.ndarray | dict | list | set):
                raise UnsuitableError(
                    f"Saving {cls.__name__} would lose {name!r}. Annotate an array in the class "
                    "body, or extend snapshot() and restore()."
                )


def restored(archive: Archive, build: Any, domain: Domain, given: dict[str, Any]) -> Any:
    """The stored agent, built by `build` on `domain`. `given` has the settings left out."""
    header = archive.header
    if domain.fingerprint != header["domain"]["fingerprint"]:
        raise StructRLError(
            f"{archive.name} was saved for another domain: the states, actions, outcomes or time "
            f"limit of its {header['domain']['name']} are not those of this {domain.name}."
        )
    left_out = header["settings_left_out"]
    if missing := [name for name in left_out if name not in given]:
        raise StructRLError(
            f"The setting {missing[0]} is not plain data, so {archive.name} does not hold it. "
            f"Pass it again: load_agent(path, domain, {missing[0]}=...)."
        )
    if extra := [name for name in given if name not in left_out]:
        raise StructRLError(f"A saved agent keeps its own settings, so {extra[0]} cannot be given.")
    agent = build(domain, **archive.part("settings", _examples(domain)), **given)
    if agent.gamma != header["gamma"]:
        raise StructRLError(
            f"{archive.name} was saved for a domain with gamma {header['gamma']}, and this "
            f"{domain.name} has {agent.gamma}."
        )
    snapshot = archive.part("snapshot", _examples(domain))
    with archive.reading():
        if misfit := next(_misfits(agent, snapshot, agent.title), None):
            raise StructRLError(
                f"{archive.name} is damaged, or its agent was built in another way: {misfit}."
            )
        agent.restore(snapshot)
        _check_numbers(archive, agent)
    return agent


def _examples(domain: Domain) -> Iterator[Any]:
    yield domain
    yield from itertools.islice(domain.actions, EXAMPLE_STATES)
    yield from itertools.islice(domain.starts(), EXAMPLE_STATES)
    with contextlib.suppress(UnsuitableError):
        yield from itertools.islice(domain.state_space, EXAMPLE_STATES)


def _misfits(fresh: Any, stored: Any, where: str) -> Iterator[str]:
    """How `stored` differs in form from a new object. Compiled code checks no bounds."""
    if not isinstance(fresh, Compiled):
        return
    for name, new in fresh.snapshot().items():
        field = f"{where}.{name}"
        if name not in stored:
            yield f"{field} is missing"
        elif name not in fresh._field_kinds():
            continue
        elif isinstance(new, np.ndarray):
            old = stored[name]
            if not (isinstance(old, np.ndarray) and _could_grow_into(new, old)):
                yield f"{field} is {_form(old)}, where a new agent has {_form(new)}"
        else:
            yield from _misfits(getattr(fresh, name), stored[name], field)


def _could_grow_into(new: Any, old: Any) -> bool:
    same_rows = (old.dtype, old.ndim, old.shape[1:]) == (new.dtype, new.ndim, new.shape[1:])
    return bool(same_rows and old.shape[:1] >= new.shape[:1])


def _form(value: Any) -> str:
    is_array = isinstance(value, np.ndarray)
    return f"{value.dtype} of shape {value.shape}" if is_array else type(value).__name__


def _check_numbers(archive: Archive, agent: Any) -> None:
    if not isinstance(agent, DiscreteAgent):
        return
    if not agent.n_actions == agent.choices.count == len(agent.actions):
        raise archive.damaged(f"it has {agent.n_actions} actions")
    world = agent.progress and agent.progress.simulator_state()
    if world and world["episode_length"] and not 0 <= world["state"] < len(agent.states):
        raise archive.damaged(f"its episode stands in state number {world['state']}")
