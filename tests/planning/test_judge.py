import numpy as np
import pytest

import structrl as srl
from structrl.experiments.leaderboard import make_judge


def holding(domain, choices):
    agent = srl.QLearning(domain)
    agent.q[np.arange(len(choices)), choices] = 1
    return agent


def test_one_wrong_action_fails_only_where_it_is_reached():
    taxi = srl.Taxi()
    choices = srl.solve(taxi).choices.copy()
    choices[taxi.state_space.index(srl.TaxiState(4, 4, "G", "Y"))] = 0
    assert make_judge(taxi)[0].passes(holding(taxi, choices))
    assert not make_judge(taxi, all_starts=True)[0].passes(holding(taxi, choices))


def test_the_tolerance_agrees_with_exact_evaluation():
    rng = np.random.default_rng(0)
    domain = srl.from_arrays(rng.dirichlet([0.2] * 6, (6, 3)), rng.uniform(size=(6, 3)), gamma=0.9)
    for choices in rng.integers(3, size=(10, 6)):
        agent = holding(domain, choices)
        loss = 1 - srl.evaluate(domain, agent).start_value / srl.solve(domain).start_value
        verdicts = [make_judge(domain, tolerance=loss * k)[0].passes(agent) for k in (0.99, 1.01)]
        assert verdicts == [False, True]


@pytest.mark.parametrize(("action", "optimal"), [(0, False), (1, True)])
def test_circling_for_free_is_not_optimal(action, optimal):
    moves = np.eye(2)[[[0, 1], [1, 1]]]
    domain = srl.from_arrays(moves, [[0, 1], [0, 0]], terminal=[1], gamma=1)
    assert make_judge(domain)[0].passes(holding(domain, [action, 0])) == optimal
