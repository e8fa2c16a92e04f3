"""Gauss-Seidel sweeps outward from the rewards, for problems where value spreads from few states.

States are taken in order of their distance from those few. A front moves outward two steps in each
sweep, and behind it only the states whose successors changed are backed up. Each state thus
settles in a few dozen backups, while its neighbours are still in the processor's cache.
"""

import numpy as np

from structrl.core.arrays import Flags, Floats, Indices, Ints
from structrl.core.compiling import check_interrupt, compiled
from structrl.planning.exact.graphs import distances, ends, predecessors
from structrl.planning.exact.problem import Problem, inverse, repeated, span, staying, weighted_sum

FEW = 0.25  # the largest share of states from which value may spread
MOST_SWEEPS = 200  # the work after which policy iteration does better, in sweeps of all states
LARGE = 5_000_000  # outcomes
STRIDE = 2


def sweep_outward(problem: Problem, target: float, most_sweeps: int) -> tuple[Floats, bool] | None:
    """Values and whether their residual is within `target`; None if the problem does not suit."""
    if problem.most < 1.0:
        values = _background(problem)
        noise = 2 * problem.noise(values)
        seeds = problem.backup(values)[0] - values > noise
        if seeds.mean() > FEW:
            return None
        near, steps = distances(problem, seeds)
    else:
        seeds = ends(problem)
        near, steps = distances(problem, seeds)
        # Values must start low, or a cheap cycle would count its way down step by step.
        cost = min(0.0, problem.backup(np.zeros(len(seeds)))[0].min())
        values = np.where(seeds, 0.0, 4.0 * cost * steps.max())
    order = np.concatenate([near, np.flatnonzero(steps < 0)], dtype=np.int64)
    fronts = np.append(np.bincount(steps[near]).cumsum(), len(order))
    sweeps = min(most_sweeps, MOST_SWEEPS, 20 + 2 * len(fronts))
    # A renumbered copy is faster unless states settle at once, but takes as much memory again.
    spare_memory = len(problem.targets) > LARGE and problem.is_local()
    if spare_memory and _spread(problem, order, fronts, values, target, 1, min(sweeps, 40)):
        return values, True
    ordered, numbers = values[order], np.arange(len(order))
    done = _spread(problem.reordered(order), numbers, fronts, ordered, target, sweeps, 0)
    values[order] = ordered
    return values, done


def _spread(
    problem: Problem,
    order: Ints,
    fronts: Ints,
    values: Floats,
    target: float,
    sweeps: int,
    pace: int,
) -> bool:
    """Give up after the work of `sweeps` sweeps, plus `pace` backups for each state reached."""
    pointers, sources = predecessors(problem)
    ranks, stale = inverse(order).astype(np.int32)[sources], np.zeros(len(order), bool)
    return _sweep(problem, order, fronts, pointers, ranks, stale, values, target, sweeps, pace)


def _background(problem: Problem) -> Floats:
    """What a typical state is worth if nothing better is in reach; exact in absorbing states."""
    for_ever, absorbing = np.empty(problem.n_states), np.empty(problem.n_states, bool)
    _worth_for_ever(problem, for_ever, absorbing)
    typical = np.quantile(for_ever[:: 1 + len(for_ever) // 1000], 0.5, method="lower")
    return np.where(absorbing, for_ever, typical)


@compiled
def _worth_for_ever(problem: Problem, worth: Floats, absorbing: Flags) -> None:
    first, offsets, targets, weights, rewards, gamma = problem[:6]
    for state in range(len(worth)):
        best, stays = -np.inf, True
        for pair in span(first, state):
            weight = 0.0
            for outcome in span(offsets, pair):
                weight += weights[outcome]
                stays &= targets[outcome] == state
            best = max(best, rewards[pair] / (1.0 - gamma * weight))
        worth[state], absorbing[state] = best, stays


@compiled
def _sweep(
    problem: Problem,
    order: Ints,
    fronts: Ints,
    pointers: Ints,
    sources: Indices,
    stale: Flags,
    values: Floats,
    target: float,
    sweeps: int,
    pace: int,
) -> bool:
    """`fronts`, `sources` and `stale` go by a state's rank in `order`."""
    first, offsets, targets, weights, rewards, gamma = problem[:6]
    front, level, pause, low, work, checked = 0, 0, 8, 0, 0.0, 0.0
    while low < front or level < len(fronts):
        settled = front
        # The front pauses now and then, so that a slow loop near the rewards settles cheaply.
        if level < len(fronts) and (level < pause or low >= front):
            pause = 2 * pause if level >= pause else pause
            level = min(level + STRIDE, len(fronts))
            front = fronts[level - 1]
        start, low = min(low, settled), front
        work += (front - start) / 16
        for rank in range(np.uint64(start), np.uint64(front)):
            if not stale[rank] and rank < settled:
                continue
            state, best, chosen = np.uint32(order[rank]), -np.inf, np.int64(0)
            stale[rank], work = False, work + 1.0
            for pair in span(first, state):
                onward = weighted_sum(offsets, targets, weights, values, pair)
                value = rewards[pair] + gamma * onward
                chosen, best = np.int64(pair) if value > best else chosen, max(best, value)
            changed = abs(best - values[state]) > max(target, problem.rounding * abs(best))
            if changed or rank >= settled:  # Tiny values still point the way.
                for position in span(pointers, state):
                    source = sources[position]
                    stale[np.uint32(source)] = True
                    low = min(low, source if source <= rank else low)
                if stale[rank]:  # It is its own successor.
                    stay = gamma * staying(offsets, targets, weights, state, chosen)
                    best = repeated(values[state], best, stay)
                values[state] = best
        if work > checked + 1e5:
            check_interrupt()
            checked = work
        if work > sweeps * len(order) + pace * front:
            return False
    return True
