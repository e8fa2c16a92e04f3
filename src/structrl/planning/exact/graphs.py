"""What a problem's graph says, whatever its numbers: who reaches whom, and who can stay."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from structrl.core.arrays import Flags, Indices, Ints
from structrl.core.compiling import compiled
from structrl.planning.exact.problem import Problem, span


def predecessors(problem: Problem) -> tuple[Ints, Indices]:
    """Pointers and a list: the states with an outcome in each state, once each."""
    return _turned_round(problem, problem.offsets[problem.first])


def distances(problem: Problem, goals: Flags) -> tuple[Indices, Indices]:
    """The states that can reach `goals`, nearest first, and every state's steps to them or −1."""
    order, steps = np.empty(len(goals), np.int32), goals.astype(np.int32) - 1
    count = int(goals.sum())
    order[:count] = np.flatnonzero(goals)
    return order[: _search(*predecessors(problem), order, steps, count)], steps


def ending_pairs(problem: Problem) -> Flags:
    weightless: Flags = problem.onward(np.ones(problem.n_states)) == 0
    return weightless & (problem.rewards > -np.inf)


def ends(problem: Problem) -> Flags:
    """The states that can end at once."""
    found: Flags = np.logical_or.reduceat(ending_pairs(problem), problem.first[:-1])
    return found


def only(problem: Problem, allowed: Flags) -> Problem:
    """The problem in which the other pairs are missing. Pairs keep their numbers."""
    weights = problem.weights * np.repeat(allowed, np.diff(problem.offsets))
    return problem._replace(weights=weights, rewards=np.where(allowed, problem.rewards, -np.inf))


def heading_for(problem: Problem, goals: Flags) -> Ints:
    """A policy that reaches `goals` from wherever that is possible, by pairs that gain most."""
    policy = problem.first[:-1].copy()
    _head_downhill(problem, distances(problem, goals)[1], policy)
    return policy


def graph_of(problem: Problem) -> Any:
    """The transposed graph, for SciPy."""
    pointers, sources = predecessors(problem)
    shape = problem.n_states, problem.n_states
    return sparse.csr_array((np.ones(len(sources)), sources, pointers), shape)


def end_components(problem: Problem, allowed: Flags) -> tuple[Indices, Flags]:
    """The largest sets within which `allowed` pairs can circle for ever.

    Returns a label per state, shared only within a set, and the pairs that stay in their set.
    """
    labels = np.arange(problem.n_states, dtype=np.int32)
    allowed = allowed & ~ending_pairs(problem) & (problem.rewards > -np.inf)
    if not allowed.any():
        return labels, allowed
    # Leaving out loops to self lets a whole chain fall at once, not one state in each round.
    inner = allowed & ~leaving(problem, labels)
    loops, inner = inner, allowed & ~inner
    owners, entering = problem.owners(), _turned_round(problem, problem.offsets)
    while True:
        left = np.bincount(owners[inner], minlength=problem.n_states)
        _drop_dead_ends(*entering, owners, inner, left, np.empty(len(left), np.int64))
        labels = csgraph.connected_components(graph_of(only(problem, inner)), True, "strong")[1]
        strays = inner & leaving(problem, labels)
        if not strays.any():
            return labels, inner | loops
        inner &= ~strays


def leaving(problem: Problem, labels: Indices) -> Flags:
    """The pairs that may lead to a state with another label."""
    strays = np.zeros(len(problem.rewards), bool)
    _mark_leaving(problem, labels, strays)
    return strays


def _turned_round(problem: Problem, rows: Ints) -> tuple[Ints, Indices]:
    pointers = np.zeros(problem.n_states + 2, np.int64)
    _list_sources(problem, rows, pointers, np.empty(0, np.int32))
    pointers.cumsum(out=pointers)
    sources = np.empty(pointers[-1], np.int32)
    if len(sources):
        _list_sources(problem, rows, pointers, sources)
    return pointers[:-1], sources


@compiled
def _list_sources(problem: Problem, rows: Ints, pointers: Ints, sources: Indices) -> None:
    """Counts them, two places on, if `sources` is empty."""
    targets, weights = problem[2:4]
    latest = np.zeros(len(pointers), np.int32)
    for row in range(len(rows) - 1):
        for outcome in span(rows, row):
            target = np.uint32(targets[outcome])
            if latest[target] <= row and weights[outcome] > 0:
                latest[target] = row + 1
                if len(sources):
                    sources[pointers[target + 1]] = row
                    pointers[target + 1] += 1
                else:
                    pointers[target + 2] += 1


@compiled
def _mark_leaving(problem: Problem, labels: Indices, strays: Flags) -> None:
    first, offsets, targets, weights = problem[:4]
    for state in range(len(labels)):
        for pair in span(first, state):
            for outcome in span(offsets, pair):
                if weights[outcome] > 0 and labels[targets[outcome]] != labels[state]:
                    strays[pair] = True


@compiled
def _search(pointers: Ints, sources: Indices, order: Indices, steps: Indices, count: int) -> int:
    done = 0
    while done < count:
        state = order[done]
        done += 1
        for position in span(pointers, state):
            source = sources[position]
            if steps[source] < 0:
                steps[source], order[count] = steps[state] + 1, source
                count += 1
    return count


@compiled
def _head_downhill(problem: Problem, steps: Indices, policy: Ints) -> None:
    first, offsets, targets, weights, rewards = problem[:5]
    for state in range(len(steps)):
        best = np.inf
        for pair in span(first, state):
            mean, gains = 0.0, steps[state] == 0
            for outcome in span(offsets, pair):
                mean += weights[outcome] * (steps[targets[outcome]] + 1)
                gains |= weights[outcome] > 0 and 0 <= steps[targets[outcome]] < steps[state]
            if gains and mean < best and rewards[pair] > -np.inf:
                best, policy[state] = mean, pair


@compiled
def _drop_dead_ends(
    pointers: Ints, entering: Indices, owners: Ints, inner: Flags, left: Ints, stack: Ints
) -> None:
    """Drop each pair that may lead to a state with no pair `left`, until there is none."""
    count = 0
    for state in range(len(left)):
        stack[count] = state
        count += left[state] == 0
    while count:
        count -= 1
        for position in span(pointers, stack[count]):
            pair = entering[position]
            if inner[pair]:
                inner[pair] = False
                left[owners[pair]] -= 1
                if left[owners[pair]] == 0:
                    stack[count] = owners[pair]
                    count += 1
