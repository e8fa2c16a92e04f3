"""Agreement with the exact solver."""

import functools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import structrl as srl

STEPS = 200_000
SETTLING = {"alpha": srl.exponential(0.05, 0, STEPS // 10), "epsilon": 0.8}
OFF_POLICY = {
    "q-learning": SETTLING,
    "q-lambda": SETTLING,
    "replay": SETTLING,
    "dyna-q": SETTLING,
    "prioritized-sweeping": {"epsilon": 0.8},
}
# These stop trying worse actions, so only the best action's value converges.
SELECTIVE = {
    "sarsa-lambda": SETTLING | {"epsilon": (1, 0, STEPS // 2)},
    "delayed-q": {},
    "r-max": {"known_after": 1000},
}


@st.composite
def small_problems(draw):
    """Rewards in [−1, 1], some missing actions, and perhaps a last state that ends the episode."""
    states, actions = draw(st.integers(2, 5)), draw(st.integers(1, 3))
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    spread = draw(st.sampled_from([0.05, 1.0]))
    available = random.random((states, actions)) < 0.8
    available[~available.any(axis=1), 0] = True
    return srl.from_arrays(
        random.dirichlet(np.full(states, spread), (states, actions)),
        random.uniform(-1, 1, (states, actions)),
        available=available,
        terminal=draw(st.sampled_from([[], [states - 1]])),
        gamma=draw(st.sampled_from([0.0, 0.5, 0.8])),
        max_steps=draw(st.integers(1, 8)),
    )


@pytest.mark.parametrize("name", [*OFF_POLICY, *SELECTIVE])
@settings(max_examples=20, derandomize=True, deadline=None)
@given(small_problems())
def test_each_value_learner_converges_to_the_solvers_answer(name, domain):
    agent = srl.make_agent(name, domain, **(OFF_POLICY | SELECTIVE)[name])
    srl.train(agent, domain, STEPS, keep_episodes=False)
    best = srl.solve(domain)
    for state in domain.starts():
        assert agent.q_values(state).max() == pytest.approx(best.value(state), abs=0.1)
        for action in domain.available(state) if name in OFF_POLICY else ():
            exact = sum(
                each.probability * (each.reward + domain.gamma * best.value(each.next_state))
                for each in domain.outcomes(state, action)
            )
            assert agent.q_values(state)[action] == pytest.approx(exact, abs=0.05)


@functools.cache
def problem(spec):
    domain = srl.make_domain(spec)
    return domain, srl.solve(domain, 0.99).start_value


@pytest.mark.parametrize(
    ("spec", "steps", "shortfall"),
    [
        ("taxi", 300_000, 0.5),
        ("Taxi-v4(is_rainy=True)", 500_000, 1.5),
        ("FrozenLake-v1", 150_000, 0.12),
        ("cliff-walking", 50_000, 4.0),  # The way along the far edge is 3.5 worse.
        ("dyna-maze", 30_000, 0.05),
    ],
)
@pytest.mark.parametrize(
    ("name", "patience"),
    [
        ("sarsa-lambda", 1),
        ("q-lambda", 1),
        ("replay", 1),
        ("dyna-q", 0.5),
        ("prioritized-sweeping", 0.4),
        ("actor-critic", 1),
        ("reinforce", 6),
        ("policy-search", 12),
        ("delayed-q", 24),
    ],
)
def test_the_defaults_come_near_the_optimum(name, patience, spec, steps, shortfall):
    domain, optimum = problem(spec)
    values = []
    for seed in range(3):
        agent = srl.make_agent(name, domain, seed=seed)
        srl.train(agent, domain, int(steps * patience), keep_episodes=False)
        values.append(srl.evaluate(domain, agent, 0.99).start_value)
    assert np.mean(values) > optimum - shortfall
