"""Each flat learner against a plain Python version of it, at 10² and 10⁶ states.

    python benchmarks/flat_learners.py [AGENT...]

The world is a slippery open grid with the goal in a corner. With scattered starts each episode
lands in a part of the tables that the processor's caches do not hold, which is the worst case.
Both sides take the same steps: a first stretch, which is not timed, and then a second.
"""

import random
import sys
from functools import partial
from statistics import median

import numpy as np
import plain_learners as plain
from timing import seconds, show

import structrl as srl

STEPS = 50_000
WINDOW = {"window": 1000}
WORLDS = {  # the side, the start and the longest episode
    "10² states": (10, (9, 9), 1000),
    "10⁶ states": (1000, (999, 999), 1000),
    "10⁶ states, scattered starts": (1000, None, 100),
}
RATES = {"alpha": plain.ALPHA, "epsilon": plain.EPSILON}
CRITIC = {"critic_alpha": plain.ALPHA}
LEARNERS = {
    "q-learning": (plain.QLearning, RATES),
    "sarsa-lambda": (plain.SarsaLambda, RATES),
    "q-lambda": (plain.QLambda, RATES),
    "replay": (plain.Replay, RATES),
    "dyna-q": (plain.DynaQ, RATES),
    "prioritized-sweeping": (plain.PrioritizedSweeping, {"epsilon": plain.EPSILON}),
    "delayed-q": (plain.DelayedQ, {"known_after": 5, "bonus": plain.DelayedQ.BONUS}),
    "reinforce": (plain.Reinforce, CRITIC | WINDOW | {"alpha": plain.ALPHA}),
    "actor-critic": (plain.ActorCritic, CRITIC | {"alpha": plain.ALPHA}),
    "policy-search": (plain.PolicySearch, CRITIC | WINDOW),
}


def ours(name, domain):
    times = []
    for seed in range(5):
        agent = srl.make_agent(name, domain, seed=seed, **LEARNERS[name][1])
        times.append(second_stretch(partial(srl.train, agent, domain, STEPS)))
    return median(times)


def theirs(name, world):
    random.seed(0)
    return second_stretch(partial(plain.run, LEARNERS[name][0](), plain.World(*world), STEPS))


def second_stretch(work):
    """Nanoseconds per step."""
    work()
    return seconds(work, repeats=1) / STEPS * 1e9


def main(names):
    for title, (side, start, max_steps) in WORLDS.items():
        cells = np.ones((side, side), bool)
        domain = srl.GridWorld(cells, start=start, goal=(0, 0), slip=0.2, max_steps=max_steps)
        rows = []
        for name in names or LEARNERS:
            compiled, interpreted = ours(name, domain), theirs(name, (side, start, max_steps))
            rows.append([name, compiled, interpreted, f"{interpreted / compiled:.0f}×"])
        show(title, ["agent", "ns per step", "plain Python", "ratio"], rows)


if __name__ == "__main__":
    main(sys.argv[1:])
