"""Closed forms, and the faults that solvers are known for."""

from fractions import Fraction

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.toy_text.frozen_lake import generate_random_map
from scipy import sparse

import structrl as srl
from structrl.planning.ceiling import best_episode_return, best_reward_per_step
from structrl.planning.exact.methods import METHODS

each_method = pytest.mark.parametrize("method", METHODS)


class Listed(srl.Domain):
    """From {state: {action: outcomes}}; episodes start in the first state."""

    def __init__(self, **rows):
        self.rows = rows
        self.actions = list(dict.fromkeys(action for row in rows.values() for action in row))

    def starts(self):
        return list(self.rows)[:1]

    def available(self, state):
        return self.rows.get(state, ())

    def outcomes(self, state, action):
        given = self.rows[state][action]
        return given if isinstance(given, list) else [(1.0, *given)]


def loop(reward):
    return Listed(lone={"stay": ("lone", reward)})


def walk(size, forward, rewards, **options):
    """Action a moves up with probability forward[a], and else down."""
    states = np.repeat(np.arange(size), len(forward))
    up = np.tile(forward, size)
    rows = np.tile(np.arange(len(states)), 2)
    columns = np.append(states + 1, states - 1).clip(0, size - 1)
    matrix = sparse.csr_array((np.append(up, 1 - up), (rows, columns)))
    return srl.from_arrays(matrix, np.broadcast_to(rewards, (size, len(forward))), **options)


@each_method
def test_taxi_honours_the_end_of_an_episode(method):
    assert srl.solve("Taxi-v4", 1.0, method=method).start_value == pytest.approx(7.93, abs=1e-9)
    assert srl.solve("Taxi-v4", 0.99, method=method).start_value == pytest.approx(
        6.327464, abs=2e-6
    )


@each_method
@pytest.mark.parametrize(("reward", "gamma", "value"), [(1, 0.999, 1000), (0, 0.999, 0), (1, 0, 1)])
def test_one_looping_state(method, reward, gamma, value):
    best = srl.solve(loop(reward), gamma, method=method, max_iterations=100)
    assert best.value("lone") == pytest.approx(value, abs=1e-6)


@each_method
def test_a_cap_raises_rather_than_return_early_values(method):
    with pytest.raises(srl.NotConvergedError, match="not converged after 1 iteration"):
        srl.solve("FrozenLake8x8-v1", 0.999, method=method, max_iterations=1)


@pytest.mark.parametrize("gamma", [0.9, 1.0])
def test_identical_actions_do_not_make_policy_iteration_cycle(gamma):
    same = [(0.3, "a", 0.1), (0.7, "end", 0.7, True)]
    best = srl.solve(
        Listed(a={"x": same, "y": same}), gamma, method="policy-iteration", max_iterations=2
    )
    assert best.value("a") == pytest.approx(0.52 / (1 - 0.3 * gamma))


@each_method
def test_a_state_that_cannot_end_is_named(method):
    pit = Listed(a={"go": [(0.5, "end", 0, True), (0.5, "pit")]}, pit={"go": ("pit", -1)})
    for domain, name in ((loop(-1), "lone"), (pit, "pit")):
        with pytest.raises(srl.StructRLError, match=f"state {name} cannot"):
            srl.solve(domain, 1.0, method=method)


@each_method
@pytest.mark.parametrize("gain", [1.0, 1e-7])
def test_a_cycle_that_pays_is_named(method, gain):
    farm = Listed(
        gate={"go": ("sow", -1)},
        sow={"go": ("reap", -1), "quit": ("end", 5, True)},
        reap={"go": ("sow", 1 + gain)},
    )
    with pytest.raises(srl.StructRLError, match="through state reap pays for ever"):
        srl.solve(farm, 1.0, method=method)


@each_method
def test_the_slippery_lake_gets_a_policy_that_reaches_the_goal(method):
    best = srl.solve("FrozenLake-v1", 1.0, method=method)
    assert abs(best.start_value - 14 / 17) <= best.error_bound + 1e-14
    assert not best.caveats
    earned = srl.evaluate("FrozenLake-v1", best, 1.0)
    assert earned.values == pytest.approx(best.values) and not earned.caveats


def test_a_large_lake_full_of_ties_is_solved():
    lake = srl.make_domain(gymnasium.make("FrozenLake-v1", desc=generate_random_map(50, 0.9, 1)))
    best = srl.solve(lake, 1.0, tolerance=1e-9)
    assert srl.evaluate(lake, best, 1.0).values == pytest.approx(best.values, abs=1e-6)
    assert (srl.solve(lake, 1 - 1e-9).values <= best.values + 1e-6).all()


@each_method
@pytest.mark.parametrize(("fee", "action"), [(0, "quit"), (1, "wait")])
def test_a_free_cycle_is_kept_only_if_it_beats_every_way_out(method, fee, action):
    best = srl.solve(Listed(a={"wait": ("a", 0), "quit": ("end", -fee, True)}), 1.0, method=method)
    assert (best.value("a"), best.action("a"), len(best.caveats)) == (0, action, fee)


@each_method
def test_a_cycle_whose_rewards_cancel_is_left(method):
    seesaw = Listed(a={"go": ("b", 0.1)}, b={"go": ("a", -0.1), "quit": ("end", 2, True)})
    best = srl.solve(seesaw, 1.0, method=method)
    assert (best.value("a"), best.action("b")) == (pytest.approx(2.1), "quit")
    assert "Tied actions" in best.caveats[0]


def test_a_grid_where_every_policy_arrives_in_the_end_gets_one_that_arrives_soon():
    cells = np.ones((50, 50), bool)
    grid = srl.GridWorld(
        cells, goal=(0, 0), slip=0.2, slip_to="others", step_reward=0, goal_reward=1
    )
    best = srl.solve(grid, 1.0)
    assert best.start_value == pytest.approx(1.0)
    assert srl.evaluate(grid, best, 1.0, horizon=400).start_value == pytest.approx(1.0)


def test_a_shortcut_that_rarely_works_does_not_spoil_the_start():
    rows = {
        f"s{i}": {"leap": [(0.01, f"s{i + 2}", -1), (0.99, "s0", -1)], "step": (f"s{i + 1}", -1)}
        for i in range(40)
    }
    assert srl.solve(Listed(**rows), 1.0).start_value == pytest.approx(-40)


def test_an_absorbing_state_that_pays_nothing_is_an_end():
    best = srl.solve(srl.from_arrays([[[0.5, 0.5]], [[0, 1]]], [[-1], [0]]), 1.0)
    assert best.values.tolist() == [-2, 0]


def test_the_gambler_on_a_long_chain_has_the_closed_form():
    size = 2001
    rewards = np.zeros((size, 2))
    rewards[-2] = 0.5, 0.4
    best = srl.solve(walk(size, [0.5, 0.4], rewards, terminal=[0, size - 1]), 1.0, tolerance=1e-9)
    assert np.abs(best.values[:-1] - np.arange(size - 1) / (size - 1)).max() <= best.error_bound


@pytest.mark.parametrize("method", ["auto", "policy-iteration"])
def test_the_bound_holds_past_the_rounding_of_a_backup(method):
    gamma = 1 - 1e-6
    swap = Listed(a={"go": ("b", 0.3)}, b={"go": ("a", 0.7)})
    best = srl.solve(swap, gamma, tolerance=1e-9, method=method)
    exact = (Fraction(0.3) + Fraction(gamma) * Fraction(0.7)) / (1 - Fraction(gamma) ** 2)
    assert abs(Fraction(best.value("a")) - exact) <= best.error_bound <= 1e-9
    long = srl.solve(walk(3000, [0.75], -1.0, terminal=[2999]), 1.0, tolerance=1e-11, method=method)
    assert abs(long.value(1000) + 3998) <= long.error_bound <= 1e-11


@pytest.mark.parametrize(("reward", "cause"), [(1e12, "larger tolerance"), (1e308, "overflow")])
def test_a_tolerance_beyond_floating_point_is_refused(reward, cause):
    with pytest.raises(srl.NotConvergedError, match=cause):
        srl.solve(loop(reward), 0.99)


def random_problem(size, width):
    rng = np.random.default_rng(0)
    rows = np.arange(0, 3 * size * width + 1, width)
    parts = np.full(rows[-1], 1 / width), rng.integers(size, size=rows[-1]), rows
    return srl.from_arrays(sparse.csr_array(parts, (3 * size, size)), rng.random((size, 3)))


LARGE = {
    "grid": (
        lambda: srl.GridWorld(np.ones((40, 40), bool), goal=(3, 5), slip=0.2),
        "outward-sweeps",
    ),
    "random": (lambda: random_problem(2000, 3), "modified-policy-iteration"),
    "deterministic": (lambda: random_problem(2000, 1), "policy-iteration"),
    "queue": (
        lambda: walk(2000, [0.6, 0.3], -0.01 * np.arange(2000)[:, None] - [0, 0.5]),
        "policy-iteration",
    ),
}


@pytest.mark.parametrize("family", LARGE)
def test_each_family_gets_its_method_and_the_values_of_plain_backups(family):
    build, method = LARGE[family]
    domain = build()
    best, truth = srl.solve(domain, 0.99), srl.solve(domain, 0.99, horizon=3500)
    assert best.method == method
    assert np.abs(best.values - truth.values).max() <= best.error_bound + truth.error_bound


def test_values_far_below_the_tolerance_still_point_to_the_reward():
    rewards = np.zeros((3000, 2))
    rewards[-2, 1] = 1.0
    best = srl.solve(walk(3000, [0.0, 1.0], rewards, terminal=[2999]), 0.95)
    assert best.choices[:-1].all()


@each_method
def test_durations_discount_and_rates_add_up(method):
    jobs = Listed(
        a={"fixed": ("b", 1, False, 3)},
        b={"random": ("a", 0, False, srl.Exponential(2.0), 4.0)},
    )
    after = 1 / (1 + 2 * np.log(2))
    expected = (1 + 0.125 * 4 * 2 * after) / (1 - 0.125 * after)
    assert srl.solve(jobs, 0.5, method=method).value("a") == pytest.approx(expected, abs=1e-6)


def test_missing_actions_are_never_chosen_and_a_state_without_any_has_none():
    best = srl.solve(Listed(a={"x": ("b", -5)}, b={"y": ("end", -7)}), 1.0)
    assert [best.action(state) for state in ("a", "b", "end")] == ["x", "y", None]
    assert best.values.tolist() == [-12, -7, 0]


def test_a_horizon_changes_the_action_as_the_end_nears():
    shop = Listed(poor={"spend": ("poor", 1), "invest": ("rich", 0)}, rich={"spend": ("rich", 3)})
    best = srl.solve(shop, 1.0, horizon=3)
    assert best.start_value == 6
    assert [best.action("poor", step) for step in range(3)] == ["invest", "invest", "spend"]
    with pytest.raises(srl.StructRLError, match="step must be at most 2"):
        best.action("poor", 3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"gamma": 1.5}, "gamma"),
        ({"tolerance": 0}, "tolerance"),
        ({"tolerence": 1}, "Did you mean 'tolerance'"),
        ({"method": "value-iter"}, "Did you mean 'value-iteration'"),
        ({"horizon": 0}, "horizon"),
        ({"horizon": 10**12}, "too long"),
        ({"horizon": 3, "method": "policy-iteration"}, "backward induction"),
        ({"max_iterations": 0}, "max_iterations"),
    ],
)
def test_bad_settings_are_named(options, cause):
    with pytest.raises(srl.StructRLError, match=cause):
        srl.solve(loop(1), **options)


def test_a_domain_without_a_table_brings_its_solver_and_its_caveats():
    class Own(srl.Domain):
        actions, enumerable = ("stay",), False

        def exact_solver(self):
            return lambda gamma, tolerance: srl.solve(loop(1), gamma, tolerance=tolerance)

        def caveats(self):
            return ["Weekends are left out."]

    best = srl.solve(Own(), 0.5)
    assert (best.start_value, best.caveats) == (2, ("Weekends are left out.",))


CHOICE = Listed(a={"stay": ("a", 1), "quit": ("b", 4)}, b={"quit": ("end", 0, True)})


@pytest.mark.parametrize(
    ("policy", "value"),
    [
        (lambda state: "quit", 4),
        ({"a": "stay", "b": "quit"}, 2),
        ({"a": {"stay": 0.5, "quit": 0.5}, "b": "quit"}, 10 / 3),
        (["stay", "quit", None], 2),
        (np.array([[0.5, 0.5], [0, 1], [0, 0]]), 10 / 3),
    ],
)
def test_every_form_of_policy_is_evaluated(policy, value):
    assert srl.evaluate(CHOICE, policy, 0.5).start_value == pytest.approx(value)


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        (lambda state: "stay", "action stay in state b, which is not available"),
        (lambda state: "quiet", "state a is wrong.*Did you mean 'quit'"),
        ({"a": "stay"}, "leaves out state b"),
        ({"a": {"stay": 0.5}, "b": "quit"}, "state a must be 0 or more and sum to 1"),
        ({"a": {"stay": np.nan}, "b": "quit"}, "state a must be 0 or more and sum to 1"),
        (["stay"], "one entry for each of the 3 states"),
    ],
)
def test_a_wrong_policy_is_refused_by_state(policy, cause):
    with pytest.raises(srl.StructRLError, match=cause):
        srl.evaluate(CHOICE, policy, 0.5)


def test_a_policy_that_never_ends_is_worth_its_cycle():
    south = srl.evaluate("Taxi-v4", lambda state: 0, 1.0)
    assert south.start_value == -np.inf and "never ends" in south.caveats[0]
    assert srl.evaluate("Taxi-v4", lambda state: 0, 1.0, horizon=200).start_value == pytest.approx(
        -200
    )
    assert srl.evaluate(CHOICE, {"a": "stay", "b": "quit"}, 1.0).values.tolist() == [np.inf, 0, 0]
    with pytest.raises(srl.StructRLError, match="no value in state a"):
        srl.evaluate(Listed(a={"go": ("b", 1)}, b={"go": ("a", -1)}), lambda state: "go", 1.0)


def test_an_agent_is_evaluated_by_its_policy():
    class Quitter:
        def policy(self):
            return lambda state: "quit"

    assert srl.evaluate(CHOICE, Quitter(), 0.5).start_value == 4


def test_the_best_return_heeds_the_time_limit():
    assert best_episode_return(srl.make_domain("Taxi-v4")) == pytest.approx(7.93)
    assert best_episode_return(srl.make_domain("FrozenLake-v1")) == pytest.approx(0.74419, abs=1e-5)
    assert best_episode_return(srl.make_domain("CliffWalking-v1")) == -13
    assert best_episode_return(CHOICE) is None
    assert best_episode_return(srl.make_domain("Blackjack-v1")) is None


def test_the_best_reward_per_step_allows_for_periods_and_several_classes():
    fork = Listed(
        fork={"go": [(0.5, "tick"), (0.5, "rest")]},
        tick={"go": ("tock", 4)},
        tock={"go": ("tick", 0)},
        rest={"go": ("rest", 1), "idle": ("rest", 0)},
    )
    assert best_reward_per_step(fork) == pytest.approx(1.5, abs=1e-5)
    assert best_reward_per_step(walk(2, [1.0], [[0], [1]], starts=[0], max_steps=4)) == 0.75
    assert best_reward_per_step(CHOICE) is None
