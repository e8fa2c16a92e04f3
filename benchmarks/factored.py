"""The factored agents against flat R-max, and backups through factors against QuantEcon.

Needs benchmarks/peers/factored.txt. Pass --large for the rings of 16 and 18 machines.
"""

import resource
import sys

import numpy as np
from quantecon.markov import DiscreteDP
from scipy import sparse
from timing import seconds, show

import structrl as srl

TAXI_AGENTS = ["r-max", "factored-r-max", "met-r-max", "met-r-max(in_degree=2, sensors=True)"]
LARGEST_FLAT = 12


def taxi():
    for spec, agents in (("taxi", TAXI_AGENTS), ("taxi(size=10)", TAXI_AGENTS[:3])):
        rows = srl.leaderboard(spec, agents, seeds=20, jobs=1).rows
        flat = rows[0].seconds_per_step
        show(
            f"{spec}, 20 seeds",
            ["agent", "steps", "µs per step", "× flat R-max"],
            [
                [row.agent, row.mean_steps, row.seconds_per_step * 1e6, row.seconds_per_step / flat]
                for row in rows
            ],
        )


def twelve_machines(steps=100_000):
    ring, rows = srl.SysAdmin(12), []
    for spec in ("factored-r-max", "met-r-max"):
        srl.train(srl.make_agent(spec, "sysadmin(size=6)"), srl.SysAdmin(6), 5000)  # compiles
        agent = srl.make_agent(spec, ring)
        taken = seconds(lambda agent=agent: srl.train(agent, ring, steps), repeats=1)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        rows.append([spec, taken, taken / steps * 1e6, peak])
    show(f"Ring of 12, {steps:,} steps", ["agent", "seconds", "µs per step", "peak MB"], rows)


def flat_ring(size):
    """The sparse flat table, which QuantEcon is given ready made."""
    up = srl.SysAdmin(size).state_space.codes
    down_neighbours = 2 - np.roll(up, 1, axis=1) - np.roll(up, -1, axis=1)
    blocks, rewards = [], []
    for action in range(size + 1):
        running = np.where(np.arange(size) == action, 1.0, up * (0.95 - 0.3 * down_neighbours))
        block = np.ones((len(up), 1))
        for chance in running.T:
            block = (block[:, :, None] * np.c_[1 - chance, chance][:, None]).reshape(len(up), -1)
        blocks.append(sparse.csr_matrix(block))
        rewards.append(up.sum(axis=1) - float(action < size))
    actions, states = np.indices((size + 1, len(up))).reshape(2, -1)
    order = np.argsort(states, kind="stable")
    table = sparse.vstack(blocks).tocsr()[order]
    return DiscreteDP(np.concatenate(rewards)[order], table, 0.95, states[order], actions[order])


def solving(sizes):
    rows = []
    for size in sizes:
        repeats = 3 if size <= LARGEST_FLAT else 1
        ring = srl.SysAdmin(size)
        ours = seconds(lambda ring=ring: srl.solve(ring), repeats)
        if size > LARGEST_FLAT:
            rows.append([size, ours, "no table", ""])
            continue
        problem = flat_ring(size)

        def peer(problem=problem):
            return problem.solve("modified_policy_iteration", epsilon=1e-6)

        assert np.abs(peer().v - srl.solve(ring).values).max() < 1e-5
        theirs = seconds(peer)
        rows.append([size, ours, theirs, theirs / ours])
    show("Solving the ring to 1e-6, seconds", ["machines", "ours", "QuantEcon", "ratio"], rows)


if __name__ == "__main__":
    taxi()
    twelve_machines()
    solving([8, 10, 12, 14, *([16, 18] if "--large" in sys.argv else [])])
