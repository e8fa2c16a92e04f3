"""Object learners beside flat R-max: processor time for whole runs, judging included."""

import numpy as np
from timing import seconds, show

import structrl as srl
from structrl.experiments.leaderboard import make_judge, steps_to_optimal

AGENTS = ["r-max(known_after=1)", "doormax", "occam-r-max(deterministic=True)"]


def until_optimal(spec, seeds):
    domain, rows = srl.make_domain(spec), []
    judge = make_judge(domain)[0]
    for name in AGENTS:
        steps = []

        def runs(name=name, steps=steps):
            agents = (srl.make_agent(name, domain, seed=seed) for seed in range(seeds))
            steps[:] = [steps_to_optimal(a, domain, judge, a.seed, 10**6)[0] for a in agents]

        taken = seconds(runs, repeats=2)
        rows.append([name, float(np.mean(steps)), taken, taken / rows[0][2] if rows else 1.0])
    show(f"{spec}: {seeds} seeds, until optimal", ["agent", "steps", "seconds", "× R-max"], rows)


def per_step(spec, name, steps):
    domain = srl.make_domain(spec)
    taken = seconds(lambda: srl.train(srl.make_agent(name, domain), domain, steps), repeats=1)
    return [spec, name, steps, taken / steps * 1e6]


if __name__ == "__main__":
    until_optimal("taxi", 100)
    until_optimal("taxi(size=10)", 20)
    cases = [
        ("taxi", "doormax", 20_000),
        ("taxi", "occam-r-max", 20_000),
        ("taxi(rainy=True)", "occam-r-max", 5000),
        ("pacman", "occam-r-max", 500),
    ]
    show("Training", ["domain", "agent", "steps", "µs/step"], [per_step(*case) for case in cases])
