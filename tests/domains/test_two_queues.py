"""A semi-MDP with real-valued, random durations."""

import numpy as np
import pytest

import structrl as srl


def test_the_value_of_one_place_has_its_closed_form():
    """The second server is so slow that it stays busy, and the first is a two-state chain."""
    queues = srl.TwoQueues(capacity=1, second_rate=1e-12)
    busy = (1 + 0.1) / (0.1 * (2 + 0.1))
    assert srl.solve(queues).value((1, 1, True)) == pytest.approx(-1 / 0.1 - busy, abs=1e-5)


def test_the_shorter_queue_is_best():
    best = srl.solve(srl.make_domain("two-queues"))
    for first, second in np.ndindex(7, 7):
        if first != second:
            assert best.action((first, second, True)) == ("first" if first < second else "second")


def test_q_learning_finds_the_same_values():
    queues = srl.TwoQueues(capacity=4)
    agent = srl.QLearning(queues, epsilon=0.5, alpha=srl.linear(0.05, 0.0001, 4_000_000))
    srl.train(agent, queues, 4_000_000)
    best = srl.solve(queues)
    for state in [(0, 0, True), (1, 0, True), (1, 2, True)]:
        assert agent.q_values(state).max() == pytest.approx(best.value(state), rel=0.03)
    assert agent.policy()((2, 0, True)) == "second"


def test_an_options_model_uses_the_expected_discount():
    queues = srl.TwoQueues(capacity=3)
    best = srl.solve(queues)
    route = srl.Option("route", best.policy(), lambda state: state.arriving, lambda state: True)
    models = srl.option_models(queues, [route], primitives=False)
    assert sum(models.arrivals((0, 0, True), route).values()) == pytest.approx(1 / (1 + 0.1))
    assert models.solve().values == pytest.approx(best.values, abs=1e-4)
