import math
from typing import NamedTuple

import numpy as np
import pytest

import structrl as srl


def domain_of(outcomes, starts=("A",), **attributes):
    members = {"actions": ["go"], "starts": lambda _: starts, **attributes}
    return type("Sample", (srl.Domain,), members | {"outcomes": lambda _, s, a: outcomes(s, a)})()


def two_steps(state, action):
    yield (1, "B", 0, False) if state == "A" else (1, "goal", 1, True)


def test_a_state_that_only_ends_episodes_is_never_asked_for_outcomes():
    asked = []
    domain = domain_of(lambda s, a: asked.append(s) or two_steps(s, a))
    assert list(domain.state_space) == ["A", "B", "goal"]
    assert asked == ["A", "B"]


def test_no_value_leaks_across_resets():
    domain = domain_of(two_steps, gamma=1.0)
    agent = srl.QLearning(domain)
    run = srl.train(agent, domain, episodes=1000)
    assert (run.steps, run.total_reward) == (2000, 1000)
    assert agent.q_values("A") == pytest.approx([1]) and agent.q_values("B") == [1]


def test_duplicate_successors_add_up():
    domain = domain_of(lambda s, a: [(0.25, "A", 0), (0.5, "A", 0), (0.25, "A", 2)])
    assert domain.model.probabilities.tolist() == [0.75, 0.25]


@pytest.mark.parametrize(
    ("outcomes", "message"),
    [
        ([(0.5, "A", 0)], "probabilities of action go in state A sum to 0.5"),
        ([(1, "A", math.nan)], "reward of action go in state A is nan"),
        ([(1, "A", -math.inf)], "reward of action go in state A is -inf"),
        ([(1.5, "A", 0), (-0.5, "A", 1)], "action go in state A.*-0.5"),
        ([(math.nan, "A", 0)], "action go in state A.*nan"),
        ([(1, "A", "much")], "action go in state A"),
        ([(1, ["A"], 0)], "action go in state A.*unhashable"),
        ([(1, "A", 0, False, 0)], "duration of action go in state A"),
        ([], "go in state A has no outcome"),
    ],
)
def test_a_wrong_outcome_is_named(outcomes, message):
    with pytest.raises(srl.StructRLError, match=message):
        srl.solve(domain_of(lambda s, a: outcomes))


def test_unbounded_states_are_refused_at_a_limit_that_can_be_raised(monkeypatch):
    monkeypatch.setenv("STRUCTRL_MAX_STATES", "60000")
    with pytest.raises(srl.TooLargeError, match=r"60,000.*STRUCTRL_MAX_STATES"):
        srl.solve(domain_of(lambda s, a: [(1, s + 1, 0)], [0]))
    monkeypatch.setenv("STRUCTRL_MAX_STATES", "80000")
    bounded = domain_of(lambda s, a: [(1, min(s + 1, 69_999), 0)], [0])
    assert len(bounded.state_space) == 70_000


class Stock(NamedTuple):
    level: int
    shop: str


def test_the_fields_of_a_state_are_its_variables():
    domain = domain_of(lambda s, a: [(1, Stock(max(0, s.level - 1), "shut"))], [Stock(2, "open")])
    states = domain.state_space
    assert states.variables == (("level", (0, 1, 2)), ("shop", ("open", "shut")))
    assert states.codes.tolist() == [[2, 0], [1, 1], [0, 1]]


def test_missing_actions_are_never_taken_nor_counted_on():
    domain = domain_of(
        lambda s, a: [(1, "B" if s == "A" else "A", -1 if a == "go" else 100)],
        actions=["go", "cheat"],
        available=lambda _, state: ["go"],
        gamma=0.5,
    )
    for name in ("q-learning", "r-max"):
        agent = srl.make_agent(name, domain)
        assert srl.train(agent, domain, 500).total_reward == -500
        assert agent.q_values("A") == pytest.approx([-2, -np.inf], abs=1e-3)


def test_a_domain_that_can_only_be_sampled_still_trains():
    class Coin(srl.Domain):
        actions = ("fair", "biased")

        def states(self):
            return ["ready"]

        def starts(self):
            return ["ready"]

        def sample(self, state, action, rng):
            won = rng.random() < (0.5 if action == "fair" else 0.9)
            return srl.Outcome(1, "ready", float(won), True)

    agent = srl.RMax(Coin())
    srl.train(agent, Coin(), 300)
    assert agent.policy()("ready") == "biased"
    with pytest.raises(srl.UnsuitableError, match="only be sampled"):
        srl.solve(Coin())


def test_a_reward_rate_is_discounted_over_a_random_duration():
    outcome = srl.Outcome(1, "A", duration=srl.Exponential(2.0), reward_rate=3.0)
    domain = domain_of(lambda s, a: [outcome], gamma=math.exp(-0.1))
    assert srl.solve(domain).start_value == pytest.approx(30)
    agent = srl.QLearning(domain)
    srl.train(agent, domain, 5000)
    assert agent.q_values("A") == pytest.approx([30])


@pytest.mark.parametrize("gamma", [-0.1, 1.5, math.nan, "0.9"])
def test_gamma_is_checked(gamma):
    with pytest.raises(srl.StructRLError, match="gamma"):
        srl.make_agent("q-learning", "lock", gamma=gamma)
