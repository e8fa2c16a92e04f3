"""Each loss and return on numbers worked out by arithmetic."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from pytest import approx

from structrl.agents.deep import clipped, feudal, fun, hiro, option_critic, returns, twins
from structrl.agents.deep.controls import Outputs
from structrl.agents.deep.networks import LSTM
from structrl.agents.deep.replay import Replay


def a(*values):
    return np.array(values, np.float32)


def column(*values):
    return np.array(values)[:, None]


def test_td3_bootstraps_from_the_lower_critic():
    target = twins.critic_target(a(1, 1), a(0.5, 0), a(4, 4), a(2, 6))
    assert np.asarray(target) == approx([2, 1])
    assert twins.critic_loss(a(3, 1), a(2, 3), target) == approx((1 + 4) / 2)
    assert twins.actor_loss(a(2, 4), a(10, 0)) == approx(0.01 * 50 - 3)


def test_target_noise_is_clipped_and_then_the_action():
    assert np.asarray(twins.smoothed(a(0, 0, 0.9), a(1, -9, 1))) == approx([0.2, -0.5, 1])


def test_clipping_removes_only_the_gain():
    loss = clipped.clipped_loss(np.log(a(1.5, 1.5, 0.5, 0.5)), a(2, -2, 2, -2), 0.2)
    assert np.asarray(loss) == approx([-2.4, 3, -1, 1.6])


@pytest.mark.parametrize(("discount", "expected"), [(0.5, [3.25, 5, 4]), (0, [2, 0, 4])])
def test_advantages_stop_at_either_end_and_bootstrap_through_truncation(discount, expected):
    # δ = 1 + .5·2 − 0 = 2; then 2 + discount·10 − 2; then 4 + .5·2 − 1 = 4.
    ended = np.array([False, True, False])
    found = returns.advantages(
        a(1, 2, 4), a(0.5, discount, 0.5), ended, a(0, 2, 1), a(2, 10, 2), 0.5
    )
    assert np.asarray(found) == approx(expected)


def test_n_step_sums_stop_at_the_end_of_an_episode_and_of_the_rollout():
    rewards, discounts = column(1.0, 2, 4, 8, 16), column(0.5, 0.5, 0.5, 0, 0.5)
    total, discount, last = returns.n_step(rewards, discounts, discounts == 0, 3)
    assert total.ravel().tolist() == [3, 6, 8, 8, 16]
    assert discount.ravel().tolist() == [0.125, 0, 0, 0, 0.5]
    assert last.ravel().tolist() == [2, 3, 3, 3, 4]


def test_a_goal_keeps_pointing_at_the_same_place():
    assert hiro.next_goal(a(0), a(3), a(1)).tolist() == [2]
    assert hiro.intrinsic_reward(a(0), a(3), a(1)) == -2
    assert hiro.intrinsic_reward(a(1, 1), a(3, 5), a(1, 2)) == -5


def test_relabelling_carries_each_candidate_along_the_stored_states():
    def likeliest(positions, counted):
        candidates, actions = column(0.5, 2, 5), column(1.0, 1, 0)
        goal = hiro.likeliest_goal(candidates, positions, actions, counted, lambda g: g.clip(-1, 1))
        return goal.tolist()

    assert likeliest(column(0.0, 1, 2), a(1, 1, 1)) == [2]
    assert likeliest(column(0.0, 0, 0), a(1, 1, 1)) == [0.5]  # as if goals were never moved on
    assert likeliest(column(0.0, 0, 0), a(1, 1, 0)) == [2]


def test_feudal_intrinsic_reward():
    states, goals = a((0, 0), (1, 0)), a((1, 0), (0, 1))
    assert fun.intrinsic_reward(a(1, 1), states, goals) == approx(0.853553)
    assert fun.intrinsic_reward(a(0, 0), 0 * states, goals) == 0


def test_the_managers_gradient_reaches_only_the_goal():
    gradient = jax.jit(jax.value_and_grad(fun.manager_loss, (0, 1, 2)))
    loss, (advantage, moved, goal) = gradient(2.0, a(3, 4), a(1, 0))
    assert loss == approx(-1.2)
    assert advantage == 0 and not moved.any()
    assert np.asarray(goal) == approx([0, -1.6], abs=1e-6)
    assert np.isfinite(gradient(2.0, a(0, 0), a(0, 0))[1][2]).all()


def test_a_dilated_step_moves_one_core():
    lstm, cores = LSTM(np.random.default_rng(0), 1, 2), np.arange(12, dtype="f").reshape(1, 3, 4)
    moved, pooled = jax.jit(feudal.dilated_step)(lstm, np.zeros((1, 8), "f"), cores)
    moved = np.asarray(moved)
    assert (moved[0, :2] == cores[0, 1:]).all() and (moved[0, 2] != cores[0, 0]).all()
    assert np.asarray(pooled[0]) == approx(moved[0, :, :2].mean(0))


def test_option_critic_target_and_termination():
    assert option_critic.state_value(a(1, 3), 0.5) == 2.5
    assert 0.9 * option_critic.value_on_arrival(1, 3, 0.5, 0) == approx(1.8)
    assert option_critic.value_on_arrival(1, 3, 0.5, 1) == 1.5
    slope = jax.grad(lambda z, cost: option_critic.termination_loss(jax.nn.sigmoid(z), 1, 3, cost))
    assert -slope(0.0, 0.0) == approx(0.5)
    assert -slope(0.0, 3.0) == approx(-0.25)


def test_actions_follow_their_probabilities_and_their_mask():
    logits, allowed = np.log(a(1, 5, 3, 5)), np.array([True, False, True, False])
    draws = np.arange(0, 1, 0.01, np.float32)[:, None] + 0.005
    chosen = Outputs(4).choose(np.tile(logits, (100, 1)), None, allowed, draws)
    assert np.bincount(chosen, minlength=4).tolist() == [25, 0, 75, 0]
    log_chance, entropy = Outputs(4).judge(logits, None, allowed, jnp.array(2))
    assert (log_chance, entropy) == approx((np.log(0.75), 0.562335))
    gaussian = Outputs(1, (0.0,), (4.0,))
    assert gaussian.judge(a(1), np.log(a(2)), None, a(3)) == approx((-2.112086, 2.112086))
    assert gaussian.applied(a((-3,), (0.5,))).ravel().tolist() == [0, 3]


def test_replay_keeps_the_latest_rows_and_samples_no_empty_one():
    replay = jax.device_put(Replay.empty(np.zeros((), np.float32), 4)).including(a(1, 2, 3))
    assert replay.sample(a(0, 0.5, 0.99999994)).tolist() == [1, 2, 3]
    assert sorted(replay.including(a(4, 5, 6)).rows.tolist()) == [3, 4, 5, 6]
