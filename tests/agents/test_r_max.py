import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import structrl as srl
from structrl.planning.optimistic import SweepPlanner


@pytest.mark.parametrize("shift", [0, -2])
def test_a_pair_is_optimistic_until_it_is_known(shift):
    loops = srl.from_arrays(np.ones((1, 2, 1)), [[shift, 1 + shift]], gamma=0.9)
    agent = srl.RMax(loops, known_after=2)
    best = 10 * (1 + shift)
    agent.observe(0, 0, shift, 0)
    assert agent.q_values(0) == pytest.approx([best, best])
    agent.observe(0, 0, shift, 0)
    assert agent.q_values(0) == pytest.approx([best - 1, best])


def test_without_a_declared_reward_the_unknown_beats_all_that_was_seen():
    agent = srl.make_agent("r-max", gymnasium.make("Blackjack-v1"), known_after=1, gamma=0.5)
    agent.observe((4, 1, 0), 0, 500.0, (4, 1, 0))
    assert agent.q_values((4, 1, 0)) == pytest.approx([1500, 2000])


def test_gamma_1_asks_for_the_best_return():
    with pytest.raises(srl.StructRLError, match="best_return"):
        srl.make_agent("r-max", "Taxi-v4", gamma=1)


def test_with_gamma_1_a_free_cycle_is_not_mistaken_for_the_goal():
    lake = srl.make_domain("FrozenLake-v1(is_slippery=False)")
    run = srl.train(srl.RMax(lake, gamma=1, best_return=1), lake, 3000)
    assert run.lengths[-10:].tolist() == [6] * 10


def test_with_gamma_1_a_trap_is_planned_around():
    moves = np.eye(4)[[[1, 3], [2, 2], [1, 1], [3, 3]]]
    domain = srl.from_arrays(moves, -np.ones((4, 2)), starts=[0], terminal=[3], max_steps=10)
    run = srl.train(srl.RMax(domain, gamma=1, best_return=0), domain, 200)
    assert run.returns[-1] == -1


def test_noise_raises_the_default_number_of_tries():
    agent = srl.RMax(srl.from_arrays(np.ones((1, 2, 1)), [[0, 1]], gamma=0.9))
    for _ in range(3):
        agent.observe(0, 0, 0, 0)
    assert agent.q_values(0)[0] == pytest.approx(10)
    for _ in range(97):
        agent.observe(0, 1, 1, 0)
    assert agent.q_values(0)[0] == pytest.approx(9)
    agent.observe(0, 0, 1, 0)
    assert agent.q_values(0)[0] == pytest.approx(10)
    for _ in range(12):
        agent.observe(0, 0, 0, 0)
    assert agent.q_values(0)[0] == pytest.approx(9 + 1 / 16)


def test_a_few_tries_that_agree_by_luck_do_not_hide_the_far_bank():
    river = srl.RiverSwim()
    earned = [srl.train(srl.RMax(river, seed=s), river, 3000).total_reward for s in range(100)]
    assert sum(total > 100_000 for total in earned) >= 97


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 10**6))
def test_repairs_end_at_the_solution_of_the_latest_model(seed):
    rng = np.random.default_rng(seed)
    planner = SweepPlanner(0, 2, 0.9, 10.0, None)
    planner.reserve(5)
    for _ in range(2):
        moves, rewards = rng.dirichlet([0.3] * 5, (5, 2)), rng.uniform(-1, 1, (5, 2))
        for node, action in rng.permutation(list(np.ndindex(5, 2))):
            planner.forget(node, action)
            planner.begin(node, action, rewards[node, action])
            for successor in range(5):
                planner.add(successor, 0.9 * moves[node, action, successor])
            planner.repair()
    exact = srl.solve(srl.from_arrays(moves, rewards), 0.9).values
    assert planner.q[:5].max(axis=1) == pytest.approx(exact, abs=1e-4)
    assert planner.n_edges == 50


def test_the_published_steps_are_matched():
    rows = srl.leaderboard("taxi", ["q-learning", "r-max"], seeds=20, jobs=1).rows
    assert [row.mean_steps < 1.1 * row.published for row in rows] == [True, True]
