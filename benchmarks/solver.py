"""`solve` against QuantEcon's fastest method, from the same arrays to values within 1e-6.

Building the model is timed on both sides. --full goes on from 10^5 states to 10^6.
A method of QuantEcon's that falls behind its best is not tried on the next size.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Idle threads would count as processor time.

import argparse
import multiprocessing
import resource
import signal
import statistics
from functools import partial
from time import thread_time

import numpy as np
from solver_problems import FAMILIES, grid
from timing import seconds, show

import structrl as srl

TOLERANCE = 1e-6
# With many sweeps of evaluation in a round, modified policy iteration is often at its best.
PEER_METHODS = {
    "modified PI": {"method": "mpi"},
    "modified PI, k=100": {"method": "mpi", "k": 100},
    "policy iteration": {"method": "pi"},
    "value iteration": {"method": "vi"},
}


def ours(matrix, rewards, gamma):
    return srl.solve(srl.from_arrays(matrix, rewards), gamma, tolerance=TOLERANCE)


def theirs(matrix, rewards, gamma, method):
    from quantecon.markov import DiscreteDP

    states, actions = np.indices(rewards.shape).reshape(2, -1)
    problem = DiscreteDP(rewards.ravel(), matrix, gamma, states, actions)
    # Its values are within epsilon / 2.
    return problem.solve(epsilon=2 * TOLERANCE, max_iter=10**7, **PEER_METHODS[method]).v


def timed(work):
    """Its time and its result. Quick work is repeated."""
    results = []
    # The process's own clock turns coarse while a limit is set on it.
    once = seconds(lambda: results.append(work()), 1, thread_time)
    return min(once, seconds(work, 2, thread_time)) if once < 0.3 else once, results[0]


def apart(work, limit=0.0, start="fork"):
    """The result of `work` in another process; None if that takes `limit` seconds."""
    context = multiprocessing.get_context(start)
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_send, args=(work, limit, sender))
    process.start()
    sender.close()
    try:
        return receiver.recv()
    except EOFError:
        return None
    finally:
        process.join()


def _send(work, limit, sender):
    signal.setitimer(signal.ITIMER_PROF, limit)
    result = work()
    signal.setitimer(signal.ITIMER_PROF, 0.0)
    sender.send(result)


def race(matrix, rewards, gamma, methods):
    """Times and values by method, fastest first. One a second behind is stopped and left out."""
    finished, limit = {}, 0.0
    for method in methods:
        result = apart(partial(timed, partial(theirs, matrix, rewards, gamma, method)), limit)
        if result is not None:
            finished[method] = result
            best = min(time for time, _ in finished.values())
            limit = best + 1.0
    return dict(sorted(finished.items(), key=lambda item: item[1][0]))


def compare(name, sizes, gamma):
    methods = list(PEER_METHODS)
    for size in sizes[:1] if name.startswith("taxi") else sizes:
        matrix, rewards = FAMILIES[name](size)
        ours(matrix, rewards, gamma)
        our_time, best = apart(partial(timed, partial(ours, matrix, rewards, gamma)))
        finished = race(matrix, rewards, gamma, methods)
        fastest, (time, values) = next(iter(finished.items()))
        kept = [method for method in finished if size < 10**5 or finished[method][0] < 1.3 * time]
        dropped = "; ".join(method for method in methods if method not in kept) or "none"
        print(f"{name}, {len(rewards):,} states: {time / our_time:.3g}×. Left behind: {dropped}")
        methods = kept
        gap = float(np.abs(values - best.values).max())
        yield [name, len(rewards), best.method, our_time, fastest, time, time / our_time, gap]


def peak_megabytes(gamma):
    ours(*grid(10**6), gamma)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--gamma", type=float, default=0.99)
    options = parser.parse_args()
    peak = apart(partial(peak_megabytes, options.gamma), start="spawn")
    for method in PEER_METHODS:
        theirs(*grid(100), options.gamma, method)
    sizes = [10**power for power in range(3, 7 if options.full else 6)]
    rows = [row for name in FAMILIES for row in compare(name, sizes, options.gamma)]
    columns = ["family", "states", "method", "seconds", "QuantEcon's best", "seconds"]
    show(f"Exact solving at γ = {options.gamma}", [*columns, "ratio", "largest gap"], rows)
    ratios = [row[6] for row in rows if row[1] > 0.99e5]
    summary = [
        ["Ratio from 10^5 states up, geometric mean", statistics.geometric_mean(ratios)],
        ["Ratio from 10^5 states up, least", min(ratios)],
        ["Peak MB of a process that builds and solves a grid of 10^6 states", peak],
    ]
    show("Summary", ["measure", "value"], summary)


if __name__ == "__main__":
    main()
