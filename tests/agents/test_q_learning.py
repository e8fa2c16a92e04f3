from collections import Counter

import numpy as np
import pytest

import structrl as srl


def bandit(values, **settings):
    agent = srl.QLearning(srl.from_arrays(np.ones((1, 3, 1)), np.zeros((1, 3))), **settings)
    agent.q[0] = values
    return agent


def shares(agent):
    counts = Counter(agent.act(0) for _ in range(20_000))
    return [counts[action] / 20_000 for action in range(3)]


def test_the_update_discounts_by_the_duration():
    agent = bandit([1, 8, 0], alpha=0.5, gamma=0.5)
    agent.observe(0, 0, 3, 0, False, False, duration=3)
    assert agent.q_values(0).tolist() == [1 + 0.5 * (3 + 8 / 8 - 1), 8, 0]


def test_ties_share_the_greedy_choice():
    assert shares(bandit([1, 1, 0], epsilon=0.3)) == pytest.approx([0.45, 0.45, 0.1], abs=0.01)


def test_softmax_does_not_overflow():
    agent = bandit(1e6 + 2 * np.log([1, 2, 5]), temperature=2)
    assert shares(agent) == pytest.approx([1 / 8, 2 / 8, 5 / 8], abs=0.01)


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        ((1, 0, 1000), 0.6),
        (srl.linear(1, 0.2, 100), 0.2),
        (srl.exponential(1, 0, 200), 0.25),
        (srl.by_visits(0.9, 0, 50), 0.3),
    ],
)
def test_schedules_after_400_steps(schedule, expected):
    agent = bandit(0, epsilon=schedule)
    srl.train(agent, agent.origin, 400)
    assert agent.exploration.rate(0) == pytest.approx(expected)


def test_an_optimistic_start_is_told():
    agent = srl.make_agent("q-learning", "Taxi-v4", optimistic=True, gamma=0.9)
    assert agent.q_values(0) == pytest.approx([200] * 6)
    assert "largest reward 20" in agent.told


@pytest.mark.parametrize("name", ["q-learning", "r-max"])
@pytest.mark.parametrize("domain", ["Taxi-v4", "Taxi-v4(is_rainy=True)", "FrozenLake-v1"])
def test_the_defaults_come_near_the_optimum(name, domain):
    domain = srl.make_domain(domain)
    agents = [srl.make_agent(name, domain, seed=seed) for seed in range(5)]
    for agent in agents:
        srl.train(agent, domain, 300_000)
    value = np.mean([srl.evaluate(domain, agent).start_value for agent in agents])
    assert value > 0.8 * srl.solve(domain).start_value
