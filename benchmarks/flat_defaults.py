"""The exact value, at γ = 0.99, of the policy that each flat agent learns with its defaults.

python benchmarks/flat_defaults.py [SEEDS]
"""

import sys

import numpy as np
from timing import show

import structrl as srl

GAMMA = 0.99
STEPS = {
    "taxi": 300_000,
    "Taxi-v4(is_rainy=True)": 500_000,
    "FrozenLake-v1": 150_000,
    "cliff-walking": 50_000,
    "dyna-maze": 30_000,
}
AGENTS = dict.fromkeys(["q-learning", "sarsa-lambda", "q-lambda", "replay", "dyna-q"], 1)
AGENTS |= {"prioritized-sweeping": 1, "r-max": 1, "actor-critic": 1}
AGENTS |= {"reinforce": 6, "policy-search": 12, "delayed-q": 24}  # times the steps above


def learned_value(name, domain, steps, seed):
    agent = srl.make_agent(name, domain, seed=seed)
    srl.train(agent, domain, steps, keep_episodes=False)
    return srl.evaluate(domain, agent, GAMMA).start_value


def main(seeds=10):
    domains = {srl.make_domain(spec): steps for spec, steps in STEPS.items()}
    rows = [["optimum", "", *(srl.solve(domain, GAMMA).start_value for domain in domains)]]
    for name, times in AGENTS.items():
        means = [
            np.mean([learned_value(name, domain, steps * times, seed) for seed in range(seeds)])
            for domain, steps in domains.items()
        ]
        rows.append([name, f"{times}×", *means])
    show(f"Mean over {seeds} seeds", ["agent", "steps", *STEPS], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
