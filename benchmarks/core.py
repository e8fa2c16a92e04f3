"""Q-learning and R-max on Taxi-v4, beside a plain Python loop, msdm and table-rl."""

import random
import time
import tracemalloc

import gymnasium
import numpy as np
import table_rl
from msdm.algorithms import RMAX, QLearning
from msdm.algorithms.tdlearning import EpisodeRewardEventListener
from msdm.core.distributions import DeterministicDistribution, UniformDistribution
from msdm.core.mdp import QuickTabularMDP
from scipy import sparse
from timing import seconds, show

import structrl as srl

ALPHA, EPSILON, GAMMA = 0.1, 0.1, 0.99
TAXI = srl.make_domain("Taxi-v4")
END = 500


def plain_q_learning(steps):
    env, rng = gymnasium.make("Taxi-v4"), random.Random(0)
    q = [[0.0] * 6 for _ in range(500)]
    state, _ = env.reset(seed=0)
    for _ in range(steps):
        row = q[state]
        action = rng.randrange(6) if rng.random() < EPSILON else row.index(max(row))
        state, reward, terminated, truncated, _ = env.step(action)
        row[action] += ALPHA * (reward + (0 if terminated else GAMMA * max(q[state])) - row[action])
        if terminated or truncated:
            state, _ = env.reset()


def msdm_taxi():
    env = gymnasium.make("Taxi-v4").unwrapped
    steps = {(s, a): env.P[s][a][0] for s in range(500) for a in range(6)}
    steps |= {(END, a): (1, END, 0, True) for a in range(6)}
    moves = {key: DeterministicDistribution(END if o[3] else o[1]) for key, o in steps.items()}
    return QuickTabularMDP(
        lambda state, action: moves[state, action],
        reward=lambda state, action, _: steps[state, action][2],
        actions=tuple(range(6)),
        initial_state_dist=UniformDistribution(env.initial_state_distrib.nonzero()[0].tolist()),
        is_absorbing=lambda state: state == END,
        discount_rate=GAMMA,
    )


class StepCounter(EpisodeRewardEventListener):
    steps = 0

    def end_of_timestep(self, local_vars):
        self.steps += 1

    def results(self):
        return self.steps


def msdm_run(algorithm, **settings):
    """Its steps and seconds; msdm counts a run in episodes."""
    mdp = msdm_taxi()
    assert mdp.reward_matrix.size  # Builds the tables outside the timing.
    start = time.process_time()
    result = algorithm(seed=0, event_listener_class=StepCounter, **settings).train_on(mdp)
    return result.event_listener_results, time.process_time() - start


def our_seconds(name, steps, **settings):
    return seconds(lambda: srl.train(srl.make_agent(name, TAXI, **settings), TAXI, steps), 4)


def act_and_observe(rounds=50_000):
    ours = srl.QLearning(TAXI, alpha=ALPHA, epsilon=EPSILON)
    theirs = table_rl.learners.QLearning(
        500,
        6,
        table_rl.step_size_schedulers.ConstantStepSize(ALPHA),
        table_rl.explorers.ConstantEpsilonGreedy(EPSILON, 6),
        discount=GAMMA,
    )

    def drive_ours():
        for step in range(rounds):
            state = step % 499
            ours.observe(state, ours.act(state), -1.0, state + 1, False, False)

    def drive_theirs():
        for step in range(rounds):
            state = step % 499
            theirs.act(state, True)
            theirs.observe(state + 1, -1.0, False, False, True)

    return seconds(drive_ours) / rounds, seconds(drive_theirs) / rounds


def bytes_per_pair(name, n_states):
    """The peak memory of an agent and its run, on a ring with four actions."""
    pairs = np.arange(4 * n_states)
    moves = sparse.csr_array((np.ones(len(pairs)), (pairs, (pairs // 4 + pairs % 4) % n_states)))
    domain = srl.from_arrays(moves, -np.ones((n_states, 4)), gamma=0.9, max_steps=20)
    srl.train(srl.make_agent(name, domain), domain, 1)
    tracemalloc.start()
    srl.train(srl.make_agent(name, domain), domain, 10 * n_states, keep_episodes=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / len(pairs)


def main():
    ours = our_seconds("q-learning", 10**7, alpha=ALPHA, epsilon=EPSILON) / 10**7
    plain = seconds(lambda: plain_q_learning(100_000)) / 100_000
    q_steps, q_seconds = msdm_run(QLearning, episodes=5000, step_size=ALPHA, rand_choose=EPSILON)
    r_steps, r_seconds = msdm_run(RMAX, episodes=40, rmax=20, num_transition_samples=1)
    our_r_max = our_seconds("r-max", r_steps, known_after=1) / r_steps
    pairs = [
        ("Q-learning, train", "plain Python", ours, plain),
        ("Q-learning, train", "msdm", ours, q_seconds / q_steps),
        (f"R-max, first {r_steps:,} steps", "msdm", our_r_max, r_seconds / r_steps),
        ("act + observe", "table-rl", *act_and_observe()),
    ]
    rows = [(job, peer, a * 1e6, b * 1e6, b / a) for job, peer, a, b in pairs]
    show("Taxi-v4", ["job", "peer", "our µs/step", "peer's µs/step", "times faster"], rows)
    sizes = (10**3, 10**6)
    rows = [(name, *(bytes_per_pair(name, n) for n in sizes)) for name in ("q-learning", "r-max")]
    show(
        "Bytes per pair of a state and an action",
        ["agent", *map("{:,} states".format, sizes)],
        rows,
    )


if __name__ == "__main__":
    main()
