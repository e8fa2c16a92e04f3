"""Training one agent that lives in a file."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from structrl.core import loop
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, whole
from structrl.core.explanation import Lines
from structrl.core.saving import check_savable, save_agent
from structrl.registry.agents import make_agent, resolve_agent
from structrl.registry.domains import make_domain
from structrl.registry.loading import load_agent
from structrl.registry.specs import parse_spec

DEFAULT_STEPS = 50_000


class Summary(NamedTuple):
    agent: str
    domain: str
    logged_steps: int
    steps: int
    episodes: int
    total_reward: float
    recent_return: float | None  # the mean over the last tenth of the curve's stretches
    saved: str | None
    caveats: list[str]

    def section(self) -> Lines:
        lines = [f"Learned from {self.logged_steps:,} logged steps."] if self.logged_steps else []
        if self.steps:
            lines.append(
                f"Took {self.steps:,} steps, ended {self.episodes:,} episodes and earned "
                f"{self.total_reward:,.6g}."
            )
        if self.recent_return is not None:
            lines.append(f"The last episodes returned {self.recent_return:.4g} on average.")
        lines.append(f"Saved to {self.saved}." if self.saved else "Not kept: add --save FILE.")
        lines += [f"Note: {caveat}" for caveat in self.caveats]
        return Lines(f"{self.agent} on {self.domain}", lines)


def train_and_keep(
    domain: Any,
    agent: str,
    *,
    path: Path | None = None,
    resume: bool = False,
    log: Any = None,
    steps: int | None = None,
    save_every: int | None = None,
    seed: int | None = None,
) -> Summary:
    """Build the agent or load it from `path`, let it learn from `log` and act, and save it."""
    if path is None and (resume or save_every is not None):
        raise StructRLError("--resume and --save-every need --save FILE.")
    if path is not None and not os.access(path.resolve().parent, os.W_OK):
        raise StructRLError(f"Cannot write {path}: its directory is missing or read-only.")
    if path is not None and path.exists():
        _protect_inputs(path, domain, agent, log)
    domain = make_domain(domain)
    seeded = {} if seed is None else {"seed": seed}
    if resume and path is not None:
        learner = _resumed(path, domain, agent, seeded)
    else:
        learner = make_agent(agent, domain, **seeded)
    if path is not None:
        check_savable(learner)
    logged, default_steps = _learn_offline(learner, domain, log, resume)
    steps = default_steps if steps is None else whole("steps", steps)
    stretch = max(steps, 1) if save_every is None else whole("save_every", save_every, 1)
    episodes, reward, recent = 0, 0.0, None
    for done in range(0, steps, stretch):
        if done and path is not None:
            save_agent(learner, path)
        run = loop.train(learner, domain, min(stretch, steps - done), keep_episodes=False)
        episodes, reward = episodes + run.episodes, reward + run.total_reward
        if ended := run.curve.episodes[-10:].sum():
            recent = float(run.curve.returns[-10:].sum() / ended)
    if path is not None:
        save_agent(learner, path)
    saved = None if path is None else str(path)
    return Summary(
        agent, domain.name, logged, steps, episodes, reward, recent, saved, domain.caveats()
    )


def _protect_inputs(path: Path, *specs: Any) -> None:
    for name, arguments in (parse_spec(spec) for spec in specs if isinstance(spec, str)):
        for file in (name, name.rpartition(":")[0], *arguments.values()):
            if isinstance(file, str) and os.path.exists(file) and path.samefile(file):  # noqa: PTH110
                raise StructRLError(f"Saving the agent would replace {file}, which is an input.")


def _learn_offline(learner: Any, domain: Domain, log: Any, resume: bool) -> tuple[int, int]:
    """The logged steps that were learned from, and the steps to take by default."""
    is_log = type(domain).__module__ == "structrl.files.logs"  # Importing it would load pandas.
    if log is None and is_log and not resume:
        log = domain
    if log is None:
        return 0, 0 if is_log else DEFAULT_STEPS
    from structrl.registry.files import learn_from_log

    return learn_from_log(learner, log), 0 if is_log else DEFAULT_STEPS


def _resumed(path: Path, domain: Domain, agent: str, seeded: dict[str, Any]) -> Any:
    learner = load_agent(path, domain, agent=agent)
    for name, value in (resolve_agent(agent)[1] | seeded).items():
        stored = learner.settings.get(name)
        has = f"its default {name}" if stored is None else f"{name}={stored!r}"
        if value != stored and value != getattr(learner, name, stored):
            raise StructRLError(
                f"The agent in {path} has {has}, not {value!r}. A resumed agent keeps its settings."
            )
    return learner
