"""Running each (agent, seed) that is not stored yet."""

import contextlib
import copy
import functools
import json
import os
import random
import shlex
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

import structrl
from structrl.core.arrays import Floats
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, UnsuitableError, whole
from structrl.core.explanation import Explanation, Lines, Section, Table
from structrl.experiments.cluster import dask_executor
from structrl.experiments.entrants import Entrant, Grid, listed, name_of, settings_text
from structrl.experiments.identity import identity_of
from structrl.experiments.parcels import Failure, is_users
from structrl.experiments.runner import EXECUTOR_JOBS, stream_jobs
from structrl.experiments.store import Result, Store, open_store, versions
from structrl.experiments.workers import MOST_JOBS, process_count
from structrl.reports.terminal import console, printable

MOST_SEEDS = 1_000_000

# Trains one entrant on one seed, and returns the agent and the numbers to keep.
Trial = Callable[[Entrant, Domain, int], tuple[Any, Floats]]
Results = dict[str, dict[int, Result]]  # by label and seed


class FailedRun(NamedTuple):
    agent: str
    seed: int
    error: str
    trace: str


def seed_range(seed: int, seeds: int) -> range:
    first = whole("seed", seed)
    return range(first, first + whole("seeds", seeds, 1, MOST_SEEDS))


@dataclass
class Trials:
    """One kind of trial on one domain. `protocol` holds the trial's own settings."""

    trial: Trial
    domain: Domain
    protocol: Mapping[str, Any]
    jobs: int | None = None
    executor: Executor | None = None
    store: Store | None = None
    failures: list[FailedRun] = field(default_factory=list)
    # Takes a label and the error of a run that finds its agent unsuited, in place of `failures`.
    on_unsuitable: Callable[[str, UnsuitableError], None] | None = None

    def describe(self, entrants: Sequence[Entrant], seeds: range) -> dict[str, Any]:
        """Give each entrant its key, and return what tells this study from another."""
        identity = identity_of(self.domain)
        shared = structrl.__version__, identity, dict(self.protocol)
        builds = {id(each.build): each.build for each in entrants}
        code = {number: identity_of(build) for number, build in builds.items()}
        for each in entrants:
            each.key = identity_of(shared, code[id(each.build)], sorted(each.settings.items()))
        return {
            "domain": self.domain.name,
            "caveats": self.domain.caveats(),
            "identity": identity,
            "protocol": dict(self.protocol),
            "keys": {each.label: each.key for each in entrants},
            "seeds": [seeds.start, seeds.stop],
        }

    @contextlib.contextmanager
    def using(
        self, out: str | os.PathLike[str] | None, overwrite: bool, scheduler: str | None
    ) -> Iterator[None]:
        """Have the cluster and the directory open."""
        process_count(self.jobs)
        if scheduler is not None and self.executor is not None:
            raise StructRLError("Give an executor or a scheduler, not both.")
        if self.executor is not None and not hasattr(self.executor, "submit"):
            raise StructRLError(f"{self.executor!r} is not a concurrent.futures executor.")
        with contextlib.ExitStack() as stack:
            stack.callback(vars(self).update, executor=None, store=None, jobs=1)
            if scheduler is not None:
                self.executor, threads = stack.enter_context(dask_executor(scheduler))
                self.jobs = self.jobs or min(max(threads, EXECUTOR_JOBS), MOST_JOBS)
            if out is not None:
                self.store = stack.enter_context(open_store(out, overwrite))
            yield

    def run(self, entrants: Sequence[Entrant], seeds: range, explained: bool = False) -> Results:
        """The runs that do not fail. `explained` also keeps what the first seed learns."""
        results: Results = {}
        batch = []
        for number, entrant in enumerate(entrants):
            stored = {} if self.store is None else self.store.runs(entrant.key)
            results[entrant.label] = {seed: stored[seed] for seed in seeds if seed in stored}
            batch += [(number, s, explained and s == seeds[0]) for s in seeds if s not in stored]
        if reused := sum(map(len, results.values())):
            console(stderr=True).print(f"Found {reused:,} runs stored; {len(batch):,} to do.")
        failed: dict[int, Failure] = {}

        def deliver(position: int, result: Result | Failure) -> None:
            entrant, seed = entrants[batch[position][0]], batch[position][1]
            if isinstance(result, Failure):
                failed[position] = result
                return
            results[entrant.label][seed] = result
            if self.store is not None:
                self.store.add(entrant.key, seed, entrant.label, result)

        work = functools.partial(_perform, self.trial, self.domain, entrants)
        labels = [entrants[number].label for number, _, _ in batch]
        with _global_generators_kept():
            stream_jobs(work, batch, deliver, labels, self.jobs, self.executor)
        for position, failure in sorted(failed.items()):
            if self.on_unsuitable is not None and isinstance(failure.error, UnsuitableError):
                self.on_unsuitable(labels[position], failure.error)
                del failed[position]
        if failed and not any(results.values()):
            raise failed[min(failed)].error
        self._note([FailedRun(labels[p], batch[p][1], *_texts(failed[p])) for p in sorted(failed)])
        return {label: dict(sorted(runs.items())) for label, runs in results.items()}

    def _note(self, failures: list[FailedRun]) -> None:
        self.failures += failures
        if failures:
            agent, seed, error, trace = failures[0]
            count = f"{len(failures)} runs failed, first" if failures[1:] else "One run failed:"
            message = f"{trace}{count} {agent} on seed {seed}: {error}"
            console(stderr=True).print(printable(message), soft_wrap=True)

    def explain(self, entrants: Sequence[Entrant], seed: int, results: Results) -> None:
        """Add what each agent learns on `seed`, by running it again where that was not kept."""
        for entrant in entrants:
            result = results[entrant.label].get(seed)
            if result is not None and result.learned is None:
                with _global_generators_kept():
                    again = _perform(self.trial, self.domain, [entrant], (0, seed, True))
                results[entrant.label][seed] = result._replace(learned=again.learned)


def _texts(failure: Failure) -> tuple[str, str]:
    """A user's mistake needs no traceback."""
    return failure.message, "" if isinstance(failure.error, StructRLError) else failure.trace


def _perform(
    trial: Trial, domain: Domain, entrants: Sequence[Entrant], job: tuple[int, int, bool]
) -> Result:
    start = time.perf_counter()
    number, seed, explained = job
    entrant = entrants[number]
    if domain.model is None or is_users(getattr(entrant.build, "__module__", None)):
        # A user's code may draw from these, and must not depend on which runs went before.
        random.seed(seed)
        np.random.seed(seed % 2**32)  # noqa: NPY002
    agent, numbers = trial(entrant, _untouched(domain), seed)
    learned = _learned(agent, domain, entrant.label) if explained else None
    return Result(numbers, time.perf_counter() - start, versions(), learned)


@contextlib.contextmanager
def _global_generators_kept() -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        yield


def _untouched(domain: Domain) -> Domain:
    """A copy of a live environment, since a wrapper may remember earlier episodes."""
    layer = getattr(domain, "env", None)
    if layer is None or domain.model is not None:
        return domain
    while layer is not None:
        if {"step", "reset"} & vars(layer).keys():  # A copy would call the original's.
            return domain
        layer = vars(layer).get("env")
    with contextlib.suppress(TypeError):  # It holds a connection or a lock.
        return copy.deepcopy(domain)
    return domain


def _learned(agent: Any, domain: Domain, label: str) -> str:
    sections: list[Section] = []
    try:
        if hasattr(domain, "policy_maps") and hasattr(agent, "policy"):
            with contextlib.suppress(UnsuitableError):  # It defines no policy.
                sections += domain.policy_maps(agent.policy())
        found = agent.explain() if hasattr(agent, "explain") else Explanation(label, [])
    except Exception as error:  # The run's result is still good.
        found = f"Explaining failed with {Failure.of(error).message}"
    plain = not isinstance(found, Explanation)
    sections += [Lines("Explanation", str(found).splitlines())] if plain else found.sections
    data = Explanation(label, [], sections).to_data()
    return json.dumps(data, default=lambda value: getattr(value, "tolist", value.__str__)())


def footnotes(description: Mapping[str, Any], failures: Sequence[FailedRun]) -> list[Section]:
    caveats = description["caveats"]
    notes: list[Section] = [Lines("Notes on the domain", caveats)] if caveats else []
    return [*notes, _failures_table(failures)] if failures else notes


def _failures_table(failures: Sequence[FailedRun]) -> Table:
    seeds: dict[tuple[str, str], list[str]] = {}
    for failure in failures:
        seeds.setdefault((failure.agent, failure.error), []).append(str(failure.seed))
    rows = [
        [agent, ", ".join(each[:10]) + (f" and {len(each) - 10} more" if each[10:] else ""), error]
        for (agent, error), each in seeds.items()
    ]
    return Table("Failed runs", ["agent", "seeds", "error"], rows)


def rerun_command(name: str, domain: Domain, agents: Any, options: Mapping[str, Any]) -> str:
    """The shell command if all was given by specs, and else the Python call."""
    given = [agent for _, agent in listed(agents)] if agents else []
    options = {k: v for k, v in options.items() if v is not None and v is not False}
    specs = all(isinstance(a.agent if isinstance(a, Grid) else a, str) for a in given)
    if domain.spec and specs and not isinstance(agents, Mapping):
        words = [
            word for a in given for word in (["--grid", str(a)] if isinstance(a, Grid) else [a])
        ]
        return shell_command([name, domain.spec, *words], options)
    texts = [repr(a) if isinstance(a, str | Grid) else name_of(a) for a in given]
    where = repr(domain.spec) if domain.spec else "domain"
    return f"srl.{name}({where}, [{', '.join(texts)}], {settings_text(options)})"


def shell_command(words: list[str], options: Mapping[str, Any]) -> str:
    for name, value in options.items():
        if value is not None:
            name = name.removesuffix("_agents")  # --all
            words = [
                *words,
                f"--{name.replace('_', '-')}",
                *([] if value is True else [str(value)]),
            ]
    return shlex.join(["structrl", *words])
