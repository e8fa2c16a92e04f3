"""Each learner's update, worked out by arithmetic or reduced to another's."""

import numpy as np
import pytest

import structrl as srl
from structrl.agents.flat.finite_differences import find_direction
from structrl.agents.flat.priorities import PriorityQueue


def blank(states, actions):
    """Spaces for an agent that is fed by `observe`."""
    return srl.from_arrays(
        np.full((states, actions, states), 1 / states), np.ones((states, actions))
    )


def walk_chain(agent, length=4):
    for state in range(length):
        last = state == length - 1
        agent.observe(state, 0, float(last), min(state + 1, length - 1), last, False)
    return agent.q[:, 0].tolist()


@pytest.mark.parametrize(
    ("traces", "expected"), [("accumulating", 0.375), ("replacing", 0.25), ("clearing", 0)]
)
def test_the_kinds_of_trace(traces, expected):
    agent = srl.SarsaLambda(blank(1, 2), alpha=0.5, gamma=1, lambda_=0.5, traces=traces)
    for action, reward in [(0, 0), (0, 0), (1, 1)]:
        agent.observe(0, action, reward, 0, reward == 1, False)
    assert agent.q_values(0).tolist() == [expected, 0.5]


@pytest.mark.parametrize("name", ["sarsa-lambda", "q-lambda"])
@pytest.mark.parametrize("ending", [(1, True, False), (1, False, True), (2, False, False)])
def test_traces_stop_at_either_end_of_an_episode_and_at_a_gap(name, ending):
    agent = srl.make_agent(name, blank(3, 1), alpha=1, lambda_=1)
    agent.observe(0, 0, 0, *ending)
    agent.observe(1, 0, 1, 2, True, False)
    assert agent.q[:, 0].tolist() == [0, 1, 0]
    assert agent.traces.live == 0


@pytest.mark.parametrize("taken", [0, 1])
def test_sarsa_learns_from_the_action_that_was_taken_next(taken):
    agent = srl.SarsaLambda(blank(2, 2), alpha=0.5, gamma=0.5, lambda_=0, epsilon=0)
    agent.q[1] = [8, 4]
    agent.observe(0, 0, 1, 1, False, False)
    assert agent.q_values(0)[0] == 2.5
    agent.observe(1, taken, 0, 1, True, False)
    assert agent.q_values(0)[0] == [2.5, 1.5][taken]


@pytest.mark.parametrize("traces", ["accumulating", "replacing"])
def test_sarsa_fed_anothers_actions_equals_dense_traces(traces):
    agent = srl.SarsaLambda(blank(30, 3), alpha=0.1, gamma=0.99, lambda_=0.99, traces=traces)
    random = np.random.default_rng(0)
    states, actions = random.integers(30, size=301), random.integers(3, size=301)
    q, e = np.zeros((30, 3)), np.zeros((30, 3))
    for t, reward in enumerate(random.normal(size=300)):
        pair, last = (states[t], actions[t]), t == 299
        agent.observe(*pair, reward, states[t + 1], last, False)
        error = reward + 0.99 * q[states[t + 1], actions[t + 1]] * (not last) - q[pair]
        e[pair] = 1 + e[pair] * (traces == "accumulating")
        q += 0.1 * error * e
        e *= 0.99**2
    assert agent.q == pytest.approx(q)


def test_only_live_traces_are_kept():
    agent = srl.SarsaLambda(blank(100, 1), gamma=1, lambda_=0.5)
    for state in range(99):
        agent.observe(state, 0, 0, state + 1)
    assert agent.traces.live == 20


@pytest.mark.parametrize(("taken", "expected"), [(0, 8), (1, 2)])
def test_watkins_cuts_traces_at_an_exploring_action(taken, expected):
    agent = srl.QLambda(blank(2, 2), alpha=1, gamma=1, lambda_=1)
    agent.q[1] = [2, 0]
    agent.observe(0, 0, 0, 1)
    agent.observe(1, taken, 8, 1, True)
    assert agent.q_values(0)[0] == pytest.approx(expected)


@pytest.mark.parametrize("spec", ["q-lambda(lambda_=0)", "dyna-q(planning=0)", "replay(passes=0)"])
def test_without_its_addition_a_learner_is_q_learning(spec):
    maze = srl.DynaMaze(slip=0.1)
    agents = [srl.make_agent(each, maze, alpha=0.3) for each in (spec, "q-learning")]
    for agent in agents:
        srl.train(agent, maze, 5000)
    assert agents[0].q.any()
    assert agents[0].q == pytest.approx(agents[1].q)


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("replay", [0.125, 0.25, 0.5, 1]),
        ("replay(order='forward')", [0, 0, 0.5, 1]),
        ("replay(order='forward', passes=2)", [0, 0.25, 0.5, 1]),
        ("replay(window=2)", [0, 0, 0.5, 1]),
        ("prioritized-sweeping(planning=2)", [0, 0.25, 0.5, 1]),
        ("prioritized-sweeping(threshold=0.3)", [0, 0, 0.5, 1]),
        ("dyna-q(planning=200)", [0.125, 0.25, 0.5, 1]),
    ],
)
def test_how_far_one_episode_carries_a_reward(spec, expected):
    assert walk_chain(srl.make_agent(spec, blank(4, 1), alpha=1, gamma=0.5)) == expected


@pytest.mark.parametrize("name", ["dyna-q", "prioritized-sweeping"])
def test_the_model_keeps_the_mean_and_not_the_last_reward(name):
    agent = srl.make_agent(name, blank(1, 1), alpha=1)
    for reward in (1, 0, 0, 0):
        agent.observe(0, 0, reward, 0, True)
    assert agent.q_values(0).tolist() == [0.25]


def test_dyna_counts_steps_and_backups_apart():
    agent = srl.DynaQ(blank(2, 2), planning=5)
    srl.train(agent, agent.origin, 10)
    assert (agent.steps, agent.backups) == (10, 60)
    assert "10 steps and 60 backups" in str(agent.explain())


def test_sweeping_keeps_every_pairs_error_exact():
    maze = srl.DynaMaze(slip=0.2)
    agent = srl.PrioritizedSweeping(maze, planning=2, alpha=0.5)
    srl.train(agent, maze, 5000)
    tried = np.argwhere(agent.counts.visits)
    errors = [agent.expected_target(*pair) - agent.q[tuple(pair)] for pair in tried]
    assert np.abs(errors).max() > 1e-4
    assert agent.errors[tuple(tried.T)] == pytest.approx(errors, abs=1e-12)


def test_the_queue_gives_each_item_once_at_its_highest_priority():
    random, queue, highest = np.random.default_rng(0), PriorityQueue(50), {}
    for round_ in range(2000):
        if highest and (round_ % 3 == 0 or round_ > 1900):
            expected = max(highest, key=highest.get)
            assert queue.pop() == expected
            del highest[expected]
        else:
            item, priority = int(random.integers(50)), random.random()
            queue.push(item, priority)
            highest[item] = max(priority, highest.get(item, 0))
        assert queue.size == len(highest)


def test_delayed_q_updates_by_batches_and_only_downwards():
    agent = srl.DelayedQ(blank(1, 1), gamma=0.9, known_after=2, bonus=0.1)
    seen = []
    for reward in (1, 0, 0.5, 0.4, 1, 1, 0, 0):
        agent.observe(0, 0, reward, 0, True)
        seen.append(agent.q_values(0)[0])
    # The second batch is too near, and begins after the last change, so learning stops.
    assert seen == pytest.approx([10] + [0.6] * 7)


def test_delayed_q_stays_optimistic_where_no_largest_reward_is_declared():
    agent = srl.make_agent("delayed-q", "Blackjack-v1", gamma=0.5)
    agent.observe((12, 1, 0), 0, 7, (12, 1, 0), True)
    assert agent.q_values((13, 1, 0)).tolist() == [28, 28]


def test_reinforce_sums_the_discounted_gradient_of_one_policy():
    agent = srl.Reinforce(blank(1, 2), alpha=1, gamma=0.5)
    agent.values[0] = 1
    agent.observe(0, 0, 2, 0)
    assert agent.probabilities(0).tolist() == [0.5, 0.5]
    agent.observe(0, 1, 4, 0, True)
    assert agent.preferences[0] == pytest.approx(np.array([0.5, -0.5]) * (4 - 1 - 0.5 * (4 - 1)))


def test_reinforce_without_a_baseline_follows_the_bare_return():
    agent = srl.Reinforce(blank(1, 2), alpha=1, baseline=False)
    agent.values[0] = 3
    agent.observe(0, 0, 2, 0, True)
    assert agent.preferences[0].tolist() == [1, -1]


def test_the_actor_and_the_critic_share_one_error():
    agent = srl.ActorCritic(blank(2, 2), alpha=0.5, critic_alpha=0.25, gamma=0.5)
    agent.values[:] = [1, 8]
    agent.observe(0, 1, 3, 1, duration=2)
    assert agent.values[0] == 2
    assert agent.preferences[0].tolist() == [-1, 1]


@pytest.mark.parametrize("name", ["reinforce", "actor-critic", "policy-search"])
def test_default_policy_steps_ignore_the_scale_of_rewards(name):
    learned = []
    for scale in (2.0**-20, 2.0**20):
        grid = srl.GridWorld("S..\n..G", step_reward=-scale)
        agent = srl.make_agent(name, grid)
        srl.train(agent, grid, 2000)
        learned.append(agent.preferences)
    assert learned[0].any()
    assert learned[0] == pytest.approx(learned[1])


def test_the_direction_of_finite_differences():
    means = np.array([[1.0, 2, 4], [5, 3, 1], [1, 9, 5], [1, 2, 3]])
    counts = np.array([[2, 1, 3]] * 3 + [[0, 3, 3]])
    direction = np.zeros(4)
    find_direction(means * counts, counts, direction)
    assert direction == pytest.approx([0.6, -0.8, 0, 0])


def test_a_search_climbs_a_noisy_score_in_units_of_each_shift():
    noise, peak, shift = np.random.default_rng(0), np.array([3.0, -200.0]), np.array([0.1, 10.0])
    search = srl.search_parameters(
        lambda x: -np.sum(((x - peak) / shift) ** 2) + noise.normal(), [0, 0], shift, step=1
    )
    assert np.abs((search.parameters - peak) / shift).max() < 2
    assert np.linalg.norm((search.path[1] - search.path[0]) / shift) == pytest.approx(1)


def test_a_search_stays_put_on_a_flat_score():
    assert srl.search_parameters(lambda x: 0.1, [1, 2], 0.5).parameters.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("score", "shift", "cause"),
    [(np.nan, 1, "score"), (0, 0, "shift"), (0, [1, 1, 1], "shift"), (0, "wide", "shift")],
)
def test_a_search_names_bad_input(score, shift, cause):
    with pytest.raises(srl.StructRLError, match=cause):
        srl.search_parameters(lambda x: score, [0, 0], shift)
