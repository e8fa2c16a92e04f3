"""HIRO on Ant Maze with small networks: prints its curve as CSV until the time is up."""

import argparse
import time

import structrl as srl

STRETCH = 100_000
AGENT = (
    "hiro(envs=20, lower_width=128, lower_updates_per_step=0.25, lower_gamma=0.95, lower_tau=0.02, "
    "updates_per_step=0.03, alpha=0.0005, lower_alpha=0.0005, critic_alpha=0.001, tau=0.05, "
    "reward_scale=0.005, epsilon=0.25, replay=400000, warm_up=20000, evaluation_episodes=10, "
    f"width=64, noise=0.2, evaluate_every={STRETCH})"
)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--minutes", type=float, default=0.5, help="no stretch begins after this")
parser.add_argument("--seed", type=int, default=0)
arguments = parser.parse_args()

deadline = time.monotonic() + 60 * arguments.minutes
maze = srl.make_domain("ant-maze")
agent = srl.make_agent(AGENT, maze, seed=arguments.seed)
print("steps,cpu_seconds,training_return,test_return,test_success")
while time.monotonic() < deadline:
    run = srl.train(agent, maze, STRETCH)
    steps, test_return, success = agent.evaluations[-1]
    row = f"{time.process_time():.0f},{run.returns.mean():.0f},{test_return:.0f},{success:.2f}"
    print(f"{steps},{row}", flush=True)
