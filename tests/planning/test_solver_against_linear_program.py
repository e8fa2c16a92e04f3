"""On random small problems, every method agrees with a linear program within its own bound."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

import structrl as srl
from structrl.core.model import Model
from structrl.core.spaces import RangeSpace
from structrl.core.tabled import TabledDomain
from structrl.planning.exact import linear, methods, outward, policy_iteration
from structrl.planning.exact.problem import Problem

SEEDED = settings(derandomize=True, deadline=None, max_examples=100, database=None)
SLACK = 1e-8  # the linear program's own error, as a share of the values


@st.composite
def models(draw, rewards=(-2.0, -1.0, 0.0, 0.0, 0.5, 3.0), ending=(0.0, 0.2), timed=False):
    """Few distinct rewards and probabilities, so that ties and free cycles are common."""
    n_states, n_actions = draw(st.integers(1, 9)), draw(st.integers(1, 3))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    counts = rng.integers(1, draw(st.integers(1, 3)) + 1, (n_states, n_actions))
    counts[rng.random(counts.shape) < draw(st.sampled_from([0.0, 0.3]))] = 0
    counts[0, 0] = max(1, counts[0, 0])
    pairs = np.repeat(np.arange(counts.size), counts.ravel())
    shares = rng.integers(1, 4, len(pairs))
    next_states = rng.integers(n_states, size=len(pairs), dtype=np.int32)
    ends = rng.random(len(pairs)) < draw(st.sampled_from(ending))
    model = Model(
        RangeSpace(n_states),
        RangeSpace(n_actions, kind="action"),
        offsets=np.append(0, counts.cumsum()),
        next_states=next_states,
        probabilities=shares / np.bincount(pairs, shares)[pairs],
        rewards=rng.choice(rewards, counts.size)[pairs],
        terminated=ends | ~counts.any(axis=1)[next_states],
        start_states=np.zeros(1, np.int32),
        start_probabilities=np.ones(1),
    )
    if not timed:
        return model
    return replace(
        model,
        durations=rng.choice([0.5, 1.0, 3.0], len(pairs)),
        exponential=rng.random(len(pairs)) < 0.5,
        reward_rates=rng.normal(size=len(pairs)),
    )


def dense(model, gamma):
    """Discounted moves (S, A, S) and mean rewards (S, A)."""
    moves = np.zeros((model.n_states * model.n_actions, model.n_states))
    pairs = np.repeat(np.arange(len(moves)), np.diff(model.offsets))
    np.add.at(moves, (pairs, model.next_states), model.probabilities * model.discounts(gamma))
    rewards = model.expected(model.outcome_rewards(gamma))
    return moves.reshape(*rewards.shape, -1), rewards


def staying_for_free(model):
    """The states from which some policy earns exactly nothing, step after step."""
    moves, rewards = dense(model, 1.0)
    stays = np.ones(model.n_states, bool)
    for _ in stays:
        stays = (model.available & (rewards == 0) & (moves @ stays > 1 - 1e-9)).any(axis=1)
    return stays


def linear_program(model, gamma):
    """The least V with V ≥ r + γPV, or None if there is none."""
    moves, rewards = dense(model, gamma)
    rows = (moves - np.eye(model.n_states)[:, None])[model.available]
    at_least_zero = ~model.has_action | (staying_for_free(model) & (gamma == 1))
    bounds = [(0 if floor else None, None) for floor in at_least_zero]
    return linprog(np.ones(model.n_states), rows, -rewards[model.available], bounds=bounds).x


def every_state_can_end(model):
    moves, rewards = dense(model, 1.0)
    idle = (np.einsum("sas->sa", moves) > 1 - 1e-9) & (rewards == 0)
    ends = (idle | ~model.available).all(axis=1)
    ends |= (model.available & (moves.sum(axis=2) < 1 - 1e-9)).any(axis=1)
    for _ in range(model.n_states):
        ends |= (moves @ ends > 0).any(axis=1)
    return ends.all()


def solutions(domain, gamma, tolerance):
    """By each method, then again by the routes that large problems take."""
    for method in methods.METHODS:
        yield lambda m=method: srl.solve(domain, gamma, method=m, tolerance=tolerance)
    with pytest.MonkeyPatch.context() as patch:
        for module in (linear, methods, policy_iteration):
            patch.setattr(module, "SMALL", 0)
        yield lambda: srl.solve(domain, gamma, tolerance=tolerance)
        patch.setattr(methods, "_ends_soon", lambda *arguments: False)
        patch.setattr(outward, "FEW", 1.0)
        patch.setattr(outward, "LARGE", 0)
        for local in (True, False):
            patch.setattr(Problem, "is_local", lambda *_, local=local, **__: local)
            for method in ("auto", "policy-iteration"):
                yield lambda m=method: srl.solve(domain, gamma, method=m, tolerance=tolerance)


def assert_within_bound(solution, truth, tolerance):
    assert solution.error_bound <= tolerance
    slack = SLACK * max(1, np.abs(truth).max())
    assert np.abs(solution.values - truth).max() <= solution.error_bound + slack


@SEEDED
@given(
    models() | models(timed=True),
    st.sampled_from([0.0, 0.5, 0.9, 0.99, 0.999]),
    st.sampled_from([0.1, 1e-3, 1e-9]),
)
def test_discounted_values_lie_within_the_bound(model, gamma, tolerance):
    domain, truth = TabledDomain(model), linear_program(model, gamma)
    for solve in solutions(domain, gamma, tolerance):
        best = solve()
        assert_within_bound(best, truth, tolerance)
        earned = srl.evaluate(domain, best, gamma, tolerance=1e-9).values
        assert (
            np.abs(earned - truth).max()
            <= 2 * best.error_bound + SLACK * np.abs(truth).max() + 2e-9
        )


@settings(SEEDED, max_examples=200)
@given(
    models(ending=(0.1, 0.4))
    | models(rewards=(-1.0, -0.3, 0.0, 0.0), ending=(0.15,))
    | models(rewards=(0.0, 0.0, 0.0, 1.0), ending=(0.3,))
)
def test_undiscounted_problems_are_solved_or_refused_as_the_linear_program_says(model):
    domain, truth = TabledDomain(model), linear_program(model, 1.0)
    for solve in solutions(domain, 1.0, 1e-7):
        if not every_state_can_end(model):
            with pytest.raises(srl.StructRLError, match=r"state \d cannot"):
                solve()
        elif truth is None:
            with pytest.raises(srl.StructRLError, match=r"through state \d pays for ever"):
                solve()
        else:
            best = solve()
            assert_within_bound(best, truth, 1e-7)
            assert_within_bound(srl.evaluate(domain, best, 1.0, tolerance=1e-9), truth, 1e-9)


@SEEDED
@given(models() | models(timed=True), st.sampled_from([0.0, 0.9, 0.999]), st.integers(0, 99))
def test_a_stochastic_policy_is_worth_what_a_dense_solve_says(model, gamma, seed):
    chances = np.random.default_rng(seed).random(model.available.shape) * model.available
    chances /= np.maximum(chances.sum(axis=1, keepdims=True), 1e-300)
    moves, rewards = dense(model, gamma)
    system = np.eye(model.n_states) - np.einsum("sa,sat->st", chances, moves)
    truth = np.linalg.solve(system, (chances * rewards).sum(axis=1))
    assert_within_bound(srl.evaluate(TabledDomain(model), chances, gamma), truth, 1e-6)


@SEEDED
@given(models() | models(timed=True), st.sampled_from([0.0, 0.9, 1.0]), st.integers(1, 6))
def test_each_step_of_a_finite_plan_is_best_for_the_steps_left(model, gamma, horizon):
    best = srl.solve(TabledDomain(model), gamma, horizon=horizon)
    moves, rewards = dense(model, gamma)
    values = np.zeros(model.n_states)
    for step in reversed(range(horizon)):
        q = np.where(model.available, rewards + moves @ values, -np.inf)
        values = np.where(model.has_action, q.max(axis=1), 0.0)
        for state in np.flatnonzero(model.has_action):
            assert q[state, best.action(state, step)] == pytest.approx(values[state], abs=1e-12)
    assert_within_bound(best, values, 1e-6)
